"""The whole library as the same `Analysis` that the command line makes of a folder."""

from .engine.records import Verdict
from .engine.result import Analysis
from .models import Asset, Content, Match, exclusively, placements_of


def library_analysis() -> Analysis:
    with exclusively():  # a rebuild between two of these reads would leave parents that are not listed
        assets = list(Asset.objects.values_list("name", "content", "reason"))
        contents = Content.objects.defer("descriptor").in_bulk()
        matches = list(Match.objects.values_list("a", "b", "derivative", "same_scene"))
    return Analysis(
        digests={name: contents[content].digest for name, content, _ in assets if content},
        placements=placements_of(contents.values()),
        verdicts=[
            Verdict(contents[a].digest, contents[b].digest, copy, scene) for a, b, copy, scene in matches
        ],
        skipped={name: reason for name, content, reason in assets if reason and not content},
    )
