"""Finds where the database, the index and the storage disagree, as after a restore from backups."""

import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO
from operator import methodcaller
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from ..engine.media.files import digest_of
from ..models import Asset, Case, Content, Descriptor, Family, Generation, SnapshotPart, Standing, exclusively
from ..models.chunks import CHUNK, in_chunks
from ..sources import locate
from .scan import differences, queue

_place_again = methodcaller("place_again", urgent=False)


Problem = tuple[
    str, QuerySet[Any], Callable[[Any], object]
]  # its name, the rows that have it, and their cure


def repair(*, dry_run: bool, hashes: bool) -> Iterator[tuple[str, int]]:
    """Each kind of problem, and how often it was found."""
    differing = 0
    for label, _, object_ids in differences():
        differing += len(object_ids)
        queue(label, [] if dry_run else object_ids)
    yield "files that are new, changed or gone", differing

    for name, rows, cure in _problems(hashes):
        ids = list(rows.values_list("pk", flat=True))
        yield name, len(ids)
        for start in range(0, 0 if dry_run else len(ids), CHUNK):
            with exclusively():  # asked again, as a worker may have settled some meanwhile
                still = list(rows.filter(pk__in=ids[start : start + CHUNK]).values_list("pk", flat=True))
                cure(rows.model.objects.filter(pk__in=still))
    if not dry_run:  # flags follow from the forests, and a rebuild brings them into step
        with exclusively():
            _place_again(Content.objects.filter(assets__case__in=Case.objects.filter(closed_at=None)))


def _problems(hashes: bool) -> Iterator[Problem]:
    if hashes:
        altered = Asset.objects.filter(pk__in=list(_altered_assets()))
        yield (
            "files whose bytes are not those that were analysed",
            altered,
            methodcaller("read_again", urgent=False),
        )
    described = Descriptor.objects.filter(content=OuterRef("pk"), generation__serving=True)
    incomplete = Content.objects.filter(~Exists(described)) | Content.objects.filter(preview=None)
    yield "pictures that lack a descriptor or a preview", incomplete, _read_anew

    done, holders = (
        Content.objects.filter(stage=Content.Stage.DONE),
        Asset.objects.filter(content=OuterRef("pk")),
    )
    unplaced = done.filter(Exists(holders.filter(standing=Standing.PENDING)))
    yield "pictures that no asset holds", done.filter(~Exists(holders)), _place_again
    yield "pictures that were never placed", unplaced, _place_again
    yield "pictures whose parent is gone", done.filter(pk__in=list(_orphans())), _place_again
    yield "empty families", Family.objects.filter(contents=None), methodcaller("delete")

    for generation in Generation.objects.defer("weights"):
        if generation.serving and generation.wanted_version:
            behind = done.filter(pk__lte=generation.matched_to).exclude(version=generation.wanted_version)
            yield "pictures that an upgrade passed over", behind, methodcaller("match_again", urgent=False)
        if _snapshot_is_damaged(generation.pk):
            yield "parts of damaged snapshots", generation.snapshotpart_set.all(), methodcaller("delete")


def _read_anew(contents: Any) -> None:
    """Corrections name the bytes, so they hold for the new content too."""
    Content.objects.filter(family__in=contents.values("family")).place_again(urgent=False)
    holders = Asset.objects.filter(content__in=contents)
    holders.read_again(urgent=False)
    holders.update(content=None, standing=Standing.PENDING)
    contents.delete()


def _altered_assets() -> Iterator[int]:
    for assets in in_chunks(
        Asset.objects.filter(state=Asset.State.READ).exclude(content=None).select_related("content")
    ):
        files = locate(assets)
        for asset in assets:
            if asset.content and (file := files.get(asset.pk)) and file.exists():
                with file.open() as opened:
                    if digest_of(opened) != asset.content.digest:
                        yield asset.pk


def _orphans() -> Iterator[int]:
    for contents in in_chunks(Content.objects.filter(lineage__isnull=False).only("digest", "lineage")):
        places = {content.pk: content.placement() for content in contents}
        links = {key: place.parent or place.stand_in for key, place in places.items()}
        held = set(Content.objects.filter(digest__in=links.values()).values_list("digest", flat=True))
        yield from (key for key, digest in links.items() if digest and digest not in held)


def _snapshot_is_damaged(generation: str) -> bool:
    snapshot = SnapshotPart.objects.joined(generation)
    try:
        return bool(snapshot and zipfile.ZipFile(BytesIO(snapshot)).testzip())
    except (zipfile.BadZipFile, ValueError):
        return True
