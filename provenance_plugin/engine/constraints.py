"""What people have decided. Decisions are inputs to every rebuild, which cannot overrule them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import networkx as nx

from .errors import Contradiction
from .records import Constraint, ConstraintKind, Digest


def check_consistent(constraints: Sequence[Constraint]) -> None:
    """Raises `Contradiction`, with the reason, unless some forest meets them all."""

    def pairs(*kinds: ConstraintKind) -> list[tuple[Digest, Digest]]:
        return [(constraint.a, constraint.b) for constraint in constraints if constraint.kind in kinds]

    if any(
        constraint.a == constraint.b and constraint.kind != ConstraintKind.ORIGINAL
        for constraint in constraints
    ):
        raise Contradiction("The two files are identical.")
    descent = nx.DiGraph(pairs(ConstraintKind.PARENT))
    originals = {original for original, _ in pairs(ConstraintKind.ORIGINAL)}
    if any(parents > 1 for _, parents in descent.in_degree):
        raise Contradiction("A file would have two parents.")
    if not nx.is_directed_acyclic_graph(descent):
        raise Contradiction("A file would be its own ancestor.")
    if any(child in originals for _, child in descent.edges):
        raise Contradiction("An original would have a parent.")

    in_one_tree = pairs(ConstraintKind.PARENT, ConstraintKind.TOGETHER)
    trees, families = _joined(in_one_tree), _joined(in_one_tree + pairs(ConstraintKind.SEPARATE_SHOTS))
    if len({trees[original] for original in originals}) < len(originals):
        raise Contradiction("One tree would have two originals.")
    if any(trees[a] == trees[b] for a, b in pairs(ConstraintKind.SEPARATE_SHOTS)):
        raise Contradiction("Two files would be separate shots and also copies of one.")
    if any(families[a] == families[b] for a, b in pairs(ConstraintKind.UNRELATED)):
        raise Contradiction("Two files would be unrelated and also in one family.")


def consistent_subset(constraints: Sequence[Constraint]) -> list[Constraint]:
    """Decisions can come to clash when their files prove identical. The earlier one then stands."""
    try:
        check_consistent(constraints)
    except Contradiction:
        kept: list[Constraint] = []
        for constraint in constraints:
            with suppress(Contradiction):
                check_consistent([*kept, constraint])
                kept.append(constraint)
        return kept
    return list(constraints)


def _joined(pairs: Iterable[tuple[Digest, Digest]]) -> nx.utils.UnionFind:
    sets = nx.utils.UnionFind()
    for pair in pairs:
        sets.union(*pair)
    return sets
