"""Finds where the database, the index and the storage disagree, as after a restore from backups."""

import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO
from operator import methodcaller
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from ..engine.core.versions import READER_VERSION
from ..engine.media.files import digest_of
from ..models import (
    Asset,
    Case,
    Content,
    Descriptor,
    Family,
    FlagUpdate,
    Generation,
    Picture,
    SnapshotPart,
    Standing,
)
from ..models.chunks import change_in_chunks, in_chunks
from ..models.library import ContentQuerySet
from ..models.retention import is_kept
from ..sources import locate
from .scan import differences

_place_again = methodcaller("place_again", urgent=False)

# A problem's name, the rows that have it, and their cure.
Problem = tuple[str, QuerySet[Any], Callable[[Any], object]]


def repair(*, dry_run: bool, hashes: bool) -> Iterator[tuple[str, int]]:
    """Each kind of problem, and how often it was found."""
    differing = 0
    for difference in differences():
        differing += len(difference)
        if not dry_run:
            difference.queue()
    yield _("files that are new, changed or gone"), differing

    for name, rows, cure in _problems(hashes):
        yield name, rows.count()
        if not dry_run:
            change_in_chunks(rows, cure)
    if not dry_run:  # Flags follow from the forests, so they are simply brought into step.
        open_cases = Case.objects.filter(closed_at=None)
        change_in_chunks(
            open_cases, lambda cases: FlagUpdate.objects.request(cases.values_list("pk", flat=True))
        )


def _problems(hashes: bool) -> Iterator[Problem]:
    read_again = methodcaller("read_again", urgent=False)
    if hashes:
        altered = Asset.objects.filter(pk__in=list(_altered_assets()))
        yield _("files whose bytes are not those that were analysed"), altered, read_again
    pictures = Picture.objects.filter(content=OuterRef("pk"))
    described = Descriptor.objects.filter(picture=OuterRef("pk"), generation__serving=True)
    damaged = pictures.filter(Q(preview=None) | (Q(is_cover=False) & ~Exists(described)))
    incomplete = Content.objects.filter(Exists(damaged) | ~Exists(pictures.filter(pk__gt=0)))
    yield _("pictures that lack a descriptor or a preview"), incomplete, _read_anew

    done = Content.objects.filter(stage=Content.Stage.DONE)
    unplaced = done.filter(Exists(Asset.objects.filter(content=OuterRef("pk"), standing=Standing.PENDING)))
    yield _("pictures that no asset holds"), done.exclude(is_kept()), _place_again
    yield _("pictures that were never placed"), unplaced, _place_again
    yield _("pictures whose parent is gone"), done.filter(pk__in=list(_orphans())), _place_again
    yield _("empty families"), Family.objects.filter(contents=None), methodcaller("delete")

    for generation in Generation.objects.all():
        if generation.serving and generation.wanted_version:
            behind = done.filter(pk__lte=generation.matched_to).exclude(version=generation.wanted_version)
            yield _("pictures that an upgrade passed over"), behind, methodcaller("match_again", urgent=False)
        if generation.serving and generation.wanted_reader == READER_VERSION:
            unread = Asset.objects.filter(pk__gt=generation.unread_to, state=Asset.State.READ)
            yield _("files that an upgrade did not read"), unread.exclude(reader=READER_VERSION), read_again
        if _snapshot_is_damaged(generation.pk):
            yield _("parts of damaged snapshots"), generation.snapshotpart_set.all(), methodcaller("delete")


def _read_anew(contents: ContentQuerySet) -> None:
    """Reading one holder's file again fills in whatever is lacking."""
    contents.update(reader="")
    Asset.objects.first_holders(contents).read_again(urgent=False)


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
    except zipfile.BadZipFile, ValueError:
        return True
