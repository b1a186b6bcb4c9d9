"""What a correction will do to a stored forest, worked out without the networks so that a page can show it.

The sides of a separation and the links that a person sets are those that the rebuild will have. A link that
has to change besides is a guess, and carries no edits or confidence.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..core.kinship import Placements
from ..core.records import CorrectionKind, CorrectionRule, Digest, Verdict
from .corrections import SEPARATIONS
from .grafts import grafted, line_of
from .separations import separate


def forecast(
    placements: Placements,
    verdicts: Sequence[Verdict],
    earlier: Sequence[CorrectionRule],
    new: Sequence[CorrectionRule],
) -> Placements:
    """All of them name only the files that stand for their twins. `new` is consistent with `earlier`."""
    separations = [rule for rule in new if rule.kind in SEPARATIONS]
    placements, _ = separate(placements, verdicts, separations, [*earlier, *new])
    for rule in new:
        if rule.kind == CorrectionKind.ORIGINAL:
            placements = _set_by_a_person(_uprooted(placements, rule.a), rule.a)
        elif rule.kind == CorrectionKind.PARENT:
            placements = _set_by_a_person(_under(placements, rule.a, rule.b), rule.b)
        elif rule.kind == CorrectionKind.TOGETHER:
            placements = _in_one_tree(placements, rule.a, rule.b)
        if rule.kind != CorrectionKind.UNRELATED:
            placements = _in_one_family(placements, rule.a, rule.b)
    return placements


def _uprooted(placements: Placements, digest: Digest) -> Placements:
    """With this file as the root of its tree."""
    return grafted(placements, {placements[digest].root: digest} | {digest: None})


def _under(placements: Placements, parent: Digest, child: Digest) -> Placements:
    if placements[parent].root != placements[child].root:
        placements = _uprooted(placements, child)
    elif child in line_of(parent, placements):
        placements = grafted(placements, {parent: placements[child].parent})
    return grafted(placements, {child: parent})


def _in_one_tree(placements: Placements, a: Digest, b: Digest) -> Placements:
    """A tree whose original was named keeps its root. Otherwise the larger one does."""
    if placements[a].root == placements[b].root:
        return placements
    sizes = Counter(place.root for place in placements.values())

    def rank(digest: Digest) -> tuple[bool, int]:
        root = placements[digest].root
        return placements[root].decided, sizes[root]

    host, guest = sorted((a, b), key=rank, reverse=True)
    return grafted(placements, {placements[guest].root: host})


def _in_one_family(placements: Placements, a: Digest, b: Digest) -> Placements:
    kept, absorbed = placements[a].family, placements[b].family
    return {
        digest: replace(place, family=kept) if place.family == absorbed else place
        for digest, place in placements.items()
    }


def _set_by_a_person(placements: Placements, digest: Digest) -> Placements:
    return {**placements, digest: replace(placements[digest], decided=True, confidence=None, caveat=None)}
