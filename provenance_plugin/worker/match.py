"""Verifies pictures against their neighbours, and stores the verdicts."""

from collections.abc import Collection, Sequence

from django.db.models import F

from ..engine.core.records import Verdict
from ..engine.stages import Engine
from ..models import Content, Match, Picture, afresh, exclusively
from ..queue.leases import Lease
from ..services.corrections import follow_pixels
from .library import DatabaseLibrary
from .verdicts import store_verdicts

MATCHED_AT_ONCE = 48  # pictures


def match_contents(lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> None:
    """The contents share a batch equally. One with more pictures than its share stays queued."""
    share = max(1, MATCHED_AT_ONCE // len(lease.rows))
    waiting = _unmatched_pictures(lease.rows, share + 1)
    ids = [key for keys in waiting.values() for key in keys[:share]]
    verdicts = library.despite_lost_files(lambda: _match(ids, engine, library))

    with exclusively():
        if not library.is_serving():
            return
        held = [content.pk for content in lease.still_held()]
        urgent = any(content.urgent for content in lease.rows)
        matched = [key for content_id in held for key in waiting[content_id][:share]]
        outdated = Match.objects.of_pictures(matched).exclude(version=engine.version)
        # A verdict that new weights overturn can split a family, and both sides must then be rebuilt.
        ends = outdated.filter(related=True).values_list("a__content", "b__content")
        Content.objects.filter(pk__in={end for pair in ends for end in pair}).place_again(urgent=False)
        store_verdicts(verdicts, library, urgent=urgent)

        Content.objects.filter(pk__in=held).update(version=engine.version)
        # A verdict that joins two files stands until it is given again, at the latest before their rebuild.
        outdated.filter(related=False).delete()
        for key in held:
            if len(waiting[key]) > share:
                progress = {"stage": Content.Stage.MATCHING_PARTS, "matched_to": waiting[key][share - 1]}
                lease.held().filter(pk=key).update(**progress, **afresh())
        lease.held().update(stage=Content.Stage.PLACING, requests=F("requests") + 1, **afresh())
        follow_pixels(held)


def _unmatched_pictures(contents: Sequence[Content], most: int) -> dict[int, list[int]]:
    """The ids of each content's next pictures. They fall, so the whole picture comes first."""
    waiting = {content.pk: [content.pk] if content.matched_to is None else [] for content in contents}
    with_parts = set(Picture.objects.parts().filter(content__in=waiting).values_list("content", flat=True))
    for content in contents:
        if content.pk in with_parts:
            parts = content.pictures.filter(pk__lt=min(0, content.matched_to or 0)).order_by("-pk")
            waiting[content.pk] += parts.values_list("pk", flat=True)[:most]
    return waiting


def _match(picture_ids: Collection[int], engine: Engine, library: DatabaseLibrary) -> list[Verdict]:
    digests = Picture.objects.filter(pk__in=picture_ids, is_cover=False).values_list("digest", flat=True)
    pictures = [file.picture for file in library.fetch(list(digests)).values()]
    return engine.match(pictures, library) if pictures else []
