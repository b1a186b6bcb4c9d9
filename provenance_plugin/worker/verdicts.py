"""Stores verdicts, and gives again those that another version gave."""

from collections.abc import Collection, Set

from django.db.models import Q

from ..engine.core.library import Candidate, Pair, PictureCache, pair_of
from ..engine.core.records import Digest, Verdict
from ..engine.retrieval.describer import vector_of
from ..engine.stages import Engine
from ..models import Asset, Content, Match, Picture, exclusively
from ..models.retention import is_held
from .library import DatabaseLibrary, holders_of

_RENEWED_AT_ONCE = 256  # pairs; about what a small batch of uploads brings
_VERDICT_FIELDS = [field.name for field in Match._meta.fields if field.name not in ("id", "a", "b")]


def store_verdicts(verdicts: Collection[Verdict], library: DatabaseLibrary, *, urgent: bool) -> None:
    """Inside `exclusively`. Passes over any on a picture that has gone."""
    rows = Picture.objects.filter(digest__in={digest for v in verdicts for digest in (v.a, v.b)})
    pictures: dict[Digest, Picture] = {picture.digest: picture for picture in rows.only("digest", "content")}
    verdicts = [verdict for verdict in verdicts if verdict.a in pictures and verdict.b in pictures]
    verdicts = _with_twins_of_lost_files(verdicts, library.previews_only)
    # An inherited verdict may name its pair the other way round.
    reverse = {(pictures[verdict.b].pk, pictures[verdict.a].pk) for verdict in verdicts}
    inherited = Match.objects.filter(a__in={a for a, _ in reverse}, from_previews=True).values_list(
        "pk", "a", "b"
    )
    if replaced := [key for key, *pair in inherited if tuple(pair) in reverse]:
        Match.objects.filter(pk__in=replaced).delete()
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


def _with_twins_of_lost_files(verdicts: list[Verdict], lost: Set[Digest]) -> list[Verdict]:
    """The engine needs both files to prove their pixels the same. With one lost, its record must do.

    A fingerprint comes from the preview, so the encoding must agree too: an 8-bit export is no twin.
    """
    ends = {end for v in verdicts if not lost.isdisjoint((v.a, v.b)) for end in (v.a, v.b)}
    contents = Content.objects.filter(digest__in=ends).defer("lineage")
    records = {
        content.digest: (content.fingerprint, content.encoding) for content in contents if content.fingerprint
    }
    return [
        Verdict(v.a, v.b, derivative=1, same_scene=0, identical=True)
        if not lost.isdisjoint((v.a, v.b)) and v.a in records and records[v.a] == records.get(v.b)
        else v
        for v in verdicts
    ]


def renew_verdicts(
    content_ids: Collection[int], engine: Engine, library: DatabaseLibrary, *, urgent: bool
) -> bool:
    """Verifies a batch of the outdated pairs that these contents' forests rest on. True if none is left.

    The lineage network can read only the evidence of its own version.
    """
    inside = Q(a__content__in=content_ids, b__content__in=content_ids)
    outdated = Match.objects.of_contents(content_ids).exclude(version=engine.version)
    columns = "pk", "a__digest", "b__digest", "a__content", "b__content"
    rows = list(outdated.filter(Q(related=True) | inside).values_list(*columns))
    if not rows:
        return True
    ends = Content.objects.filter(is_held(), pk__in={key for row in rows for key in row[3:]})
    held = set(ends.values_list("pk", flat=True))
    rows = [row for row in rows if held.issuperset(row[3:])]
    batch = {key: pair_of(a, b) for key, a, b, *_ in rows[:_RENEWED_AT_ONCE]}
    verdicts = library.despite_lost_files(lambda: _verify(batch.values(), engine, library))
    with exclusively():
        store_verdicts(verdicts, library, urgent=urgent)
        Match.objects.filter(pk__in=batch).exclude(version=engine.version).delete()  # These no longer align.
    return len(rows) <= _RENEWED_AT_ONCE


def _verify(pairs: Collection[Pair], engine: Engine, library: DatabaseLibrary) -> list[Verdict]:
    files = PictureCache(library)
    ends = {pair: (files[pair[0]].picture, files[pair[1]].picture) for pair in files.among(pairs)}
    candidates = {
        pair: Candidate(float(vector_of(a) @ vector_of(b)), is_nearest=True)
        for pair, (a, b) in ends.items()
        if not (a.is_cover or b.is_cover)
    }
    return list(engine.verify(candidates, files).values()) if candidates else []
