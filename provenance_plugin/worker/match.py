"""Verifies contents against their neighbours, and stores the verdicts."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db.models import Q

from ..engine.core.errors import FileChanged
from ..engine.core.records import Verdict
from ..engine.stages import Engine
from ..models import Asset, Content, Match, afresh, exclusively
from ..queue.leases import Lease
from .library import DatabaseLibrary, ids_of

_VERDICT_FIELDS = [
    "version",
    "derivative",
    "same_scene",
    "identical",
    "related",
    "alignment",
    "evidence",
    "facts",
]


def match_contents(lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> None:
    held = library.fetch([content.digest for content in lease.rows])
    with noticing_changed_files():
        verdicts = engine.match([item.picture for item in held.values()], library)

    with exclusively():
        if not library.is_serving():
            return
        done = {content.digest: content.pk for content in lease.still_held()}
        theirs = Match.objects.filter(Q(a__in=done.values()) | Q(b__in=done.values()))
        outdated = theirs.exclude(version=engine.version)
        _place_relatives_again(outdated.filter(related=True).values_list("a", "b"))
        store_verdicts([v for v in verdicts if v.a in done or v.b in done], engine.version)
        lease.held().update(stage=Content.Stage.PLACING, version=engine.version, **afresh())
        # An earlier verdict stands until the new weights have looked from both its ends.
        outdated.filter(a__version=engine.version, b__version=engine.version).delete()


def store_verdicts(verdicts: Collection[Verdict], version: str) -> None:
    """Inside `exclusively`. Passes over any on a content that has gone."""
    ids = ids_of({digest for verdict in verdicts for digest in (verdict.a, verdict.b)})
    Match.objects.bulk_create(
        [Match.of(v, ids[v.a], ids[v.b], version) for v in verdicts if v.a in ids and v.b in ids],
        update_conflicts=True,
        unique_fields=["a", "b"],
        update_fields=_VERDICT_FIELDS,
    )


def _place_relatives_again(pairs: Collection[tuple[int, int]]) -> None:
    """A verdict that new weights overturn can split a family, and both sides must then be rebuilt."""
    Content.objects.filter(pk__in={end for pair in pairs for end in pair}).place_again(urgent=False)


@contextmanager
def noticing_changed_files() -> Iterator[None]:
    """A file can change behind our back, with no signal."""
    try:
        yield
    except FileChanged as change:
        with exclusively():
            Asset.objects.filter(content__digest=change.digest, state=Asset.State.READ).read_again(
                urgent=True
            )
        raise
