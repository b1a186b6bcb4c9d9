"""The whole library as the same `Analysis` that the command line makes of a folder."""

from .engine.records import Verdict
from .engine.result import Analysis
from .models import Asset, Content, Match, placements_of


def library_analysis() -> Analysis:
    """Takes no lock, which could hold up uploads. The forests come from one query, and so are whole."""
    rows = list(Content.objects.values_list("pk", "digest", "lineage"))
    digests = {key: digest for key, digest, _ in rows}
    assets = list(Asset.objects.values_list("name", "content", "reason"))
    return Analysis(
        digests={name: digests[content] for name, content, _ in assets if content in digests},
        placements=placements_of((digest, lineage) for _, digest, lineage in rows),
        verdicts=[
            Verdict(digests[a], digests[b], derivative, same_scene)
            for a, b, derivative, same_scene in Match.objects.values_list(
                "a", "b", "derivative", "same_scene"
            )
            if a in digests and b in digests
        ],
        skipped={name: reason for name, content, reason in assets if reason and not content},
    )
