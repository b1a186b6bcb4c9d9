"""What people have decided. Corrections are inputs to every rebuild, which cannot overrule them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import networkx as nx

from ..core.errors import Contradiction
from ..core.records import CorrectionKind, CorrectionRule, Digest


def check_consistent(corrections: Sequence[CorrectionRule]) -> None:
    """Raises `Contradiction`, with the reason, unless some forest meets them all."""

    def pairs(*kinds: CorrectionKind) -> list[tuple[Digest, Digest]]:
        return [(correction.a, correction.b) for correction in corrections if correction.kind in kinds]

    if any(
        correction.a == correction.b and correction.kind != CorrectionKind.ORIGINAL
        for correction in corrections
    ):
        raise Contradiction("The two files are identical.")
    descent = nx.DiGraph(pairs(CorrectionKind.PARENT))
    originals = {original for original, _ in pairs(CorrectionKind.ORIGINAL)}
    if any(parents > 1 for _, parents in descent.in_degree):
        raise Contradiction("A file would have two parents.")
    if not nx.is_directed_acyclic_graph(descent):
        raise Contradiction("A file would be its own ancestor.")
    if any(child in originals for _, child in descent.edges):
        raise Contradiction("An original would have a parent.")

    in_one_tree = pairs(CorrectionKind.PARENT, CorrectionKind.TOGETHER)
    trees, families = _joined(in_one_tree), _joined(in_one_tree + pairs(CorrectionKind.SEPARATE_SHOTS))
    if len({trees[original] for original in originals}) < len(originals):
        raise Contradiction("One tree would have two originals.")
    if any(trees[a] == trees[b] for a, b in pairs(CorrectionKind.SEPARATE_SHOTS)):
        raise Contradiction("Two files would be separate shots and also copies of one.")
    if any(families[a] == families[b] for a, b in pairs(CorrectionKind.UNRELATED)):
        raise Contradiction("Two files would be unrelated and also in one family.")


def consistent_subset(corrections: Sequence[CorrectionRule]) -> list[CorrectionRule]:
    """Corrections can come to clash when their files prove identical. The earlier one then stands."""
    try:
        check_consistent(corrections)
    except Contradiction:
        kept: list[CorrectionRule] = []
        for correction in corrections:
            with suppress(Contradiction):
                check_consistent([*kept, correction])
                kept.append(correction)
        return kept
    return list(corrections)


def _joined(pairs: Iterable[tuple[Digest, Digest]]) -> nx.utils.UnionFind:
    sets = nx.utils.UnionFind()
    for pair in pairs:
        sets.union(*pair)
    return sets
