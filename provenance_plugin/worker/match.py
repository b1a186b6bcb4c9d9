"""Verifies pictures against their neighbours, and stores the verdicts."""

from collections.abc import Collection, Mapping, Sequence

from django.db.models import F

from ..engine.core.library import Candidate, Pair, PictureCache
from ..engine.core.records import Digest, Verdict
from ..engine.retrieval.describer import vector_of
from ..engine.stages import Engine
from ..models import Asset, Content, Match, Picture, afresh, exclusively
from ..queue.leases import Lease
from ..services.corrections import follow_pixels
from .library import DatabaseLibrary, holders_of

MATCHED_AT_ONCE = 48  # pictures
_VERDICT_FIELDS = [field.name for field in Match._meta.fields if field.name not in ("id", "a", "b")]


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
        # An earlier verdict stands until the new weights have looked from both its ends.
        outdated.filter(a__content__version=engine.version, b__content__version=engine.version).delete()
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
    files = PictureCache(library)
    pictures = [file.picture for file in files.some(list(digests)).values()]
    verdicts = engine.match(pictures, library) if pictures else []
    # A stale verdict may have come from the other end's shortlist, which nobody will go through again.
    stale = Match.objects.of_pictures(picture_ids).filter(version=Match.STALE, related=True)
    pairs = set(stale.values_list("a__digest", "b__digest")) - {(v.a, v.b) for v in verdicts}
    if candidates := _as_candidates(pairs, files):
        verdicts += engine.verify(candidates, files).values()
    return verdicts


def _as_candidates(pairs: Collection[Pair], files: PictureCache) -> Mapping[Pair, Candidate]:
    ends = {pair: (files[pair[0]].picture, files[pair[1]].picture) for pair in files.among(pairs)}
    return {
        pair: Candidate(float(vector_of(a) @ vector_of(b)), is_nearest=True)
        for pair, (a, b) in ends.items()
        if not (a.is_cover or b.is_cover)
    }


def store_verdicts(verdicts: Collection[Verdict], library: DatabaseLibrary, *, urgent: bool) -> None:
    """Inside `exclusively`. Passes over any on a picture that has gone."""
    rows = Picture.objects.filter(digest__in={digest for v in verdicts for digest in (v.a, v.b)})
    pictures: dict[Digest, Picture] = {picture.digest: picture for picture in rows.only("digest", "content")}
    verdicts = [verdict for verdict in verdicts if verdict.a in pictures and verdict.b in pictures]
    Match.objects.bulk_create(
        [
            Match.of(
                verdict,
                pictures[verdict.a].pk,
                pictures[verdict.b].pk,
                library.version,
                from_previews=not library.previews_only.isdisjoint((verdict.a, verdict.b)),
            )
            for verdict in verdicts
        ],
        update_conflicts=True,
        unique_fields=["a", "b"],
        update_fields=_VERDICT_FIELDS,
    )
    # A use belongs to the file that has the part, which a rebuild of the other file does not reach.
    related = [pictures[end] for verdict in verdicts if verdict.related for end in (verdict.a, verdict.b)]
    if users := {picture.content_id for picture in related if picture.pk < 0}:
        Content.objects.filter(pk__in=users).place_again(urgent=urgent)
    # A file may have come back while its preview stood in for it.
    if unopened := {pictures[digest].content_id for digest in library.previews_only & pictures.keys()}:
        holders_of(unopened).filter(state=Asset.State.READ).recheck(urgent=urgent)
