"""Verifies new contents against their neighbours, and stores the verdicts."""

from ..engine.errors import FileChanged
from ..engine.stages import Engine
from ..models import Asset, Content, Match, afresh, exclusively
from .leases import Lease
from .library import DatabaseLibrary


def match_contents(lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> None:
    held = library.fetch([content.digest for content in lease.rows if content.version == engine.version])
    try:
        verdicts = engine.match([item.picture for item in held.values()], library)
    except FileChanged as change:  # behind our back, with no signal
        with exclusively():
            Asset.objects.filter(content__digest=change.digest).exclude(state=Asset.State.PENDING).read_again(
                urgent=True
            )
        raise

    with exclusively():
        ids = library.ids({digest for verdict in verdicts for digest in (verdict.a, verdict.b)})
        matches = [
            Match.of(verdict, ids[verdict.a], ids[verdict.b])
            for verdict in verdicts
            if {verdict.a, verdict.b} <= ids.keys()
        ]
        Match.objects.bulk_create(matches, ignore_conflicts=True)
        lease.held().update(stage=Content.Stage.PLACING, **afresh())
