"""Which corrections can hold together. They are inputs to every rebuild, which cannot overrule them."""

from collections.abc import Sequence

import networkx as nx

from ..core.errors import Contradiction
from ..core.records import CorrectionKind, CorrectionRule, Digest
from ..core.wording import Translate, gettext_noop

SEPARATIONS = (CorrectionKind.SEPARATE_SHOTS, CorrectionKind.UNRELATED)


def check_consistent(corrections: Sequence[CorrectionRule], translate: Translate = str) -> None:
    """Raises `Contradiction`, with the reason, unless some forest meets them all."""
    if reason := _contradiction_in(corrections):
        raise Contradiction(translate(reason))


def _contradiction_in(corrections: Sequence[CorrectionRule]) -> str | None:
    def pairs(kind: CorrectionKind) -> list[tuple[Digest, Digest]]:
        return [(correction.a, correction.b) for correction in corrections if correction.kind == kind]

    if any(rule.a == rule.b and rule.kind != CorrectionKind.ORIGINAL for rule in corrections):
        return gettext_noop("The two files are identical.")
    descent = nx.DiGraph(pairs(CorrectionKind.PARENT))
    originals = {original for original, _ in pairs(CorrectionKind.ORIGINAL)}
    if any(parents > 1 for _, parents in descent.in_degree):
        return gettext_noop("A file would have two parents.")
    if not nx.is_directed_acyclic_graph(descent):
        return gettext_noop("A file would be its own ancestor.")
    if any(child in originals for _, child in descent.edges):
        return gettext_noop("An original would have a parent.")

    trees, families = (bound_by(corrections, kind) for kind in SEPARATIONS)
    if len({trees[original] for original in originals}) < len(originals):
        return gettext_noop("One tree would have two originals.")
    if any(trees[a] == trees[b] for a, b in pairs(CorrectionKind.SEPARATE_SHOTS)):
        return gettext_noop("Two files would be separate shots and also copies of one.")
    if any(families[a] == families[b] for a, b in pairs(CorrectionKind.UNRELATED)):
        return gettext_noop("Two files would be unrelated and also in one family.")
    return None


def consistent_subset(corrections: Sequence[CorrectionRule]) -> list[CorrectionRule]:
    """Corrections can come to clash when files prove identical, or a deleted file returns.

    The later one then stands. They are given, and returned, oldest first.
    """
    if not _contradiction_in(corrections):
        return list(corrections)
    kept: list[CorrectionRule] = []
    for correction in reversed(corrections):
        if not _contradiction_in([correction, *kept]):
            kept.insert(0, correction)
    return kept


def bound_by(corrections: Sequence[CorrectionRule], separation: CorrectionKind) -> nx.utils.UnionFind:
    """The sets of files that people have joined, and that a separation of this kind therefore cannot part."""
    joining = {CorrectionKind.PARENT, CorrectionKind.TOGETHER}
    if separation == CorrectionKind.UNRELATED:
        joining.add(CorrectionKind.SEPARATE_SHOTS)
    sets = nx.utils.UnionFind()
    for correction in corrections:
        if correction.kind in joining:
            sets.union(correction.a, correction.b)
    return sets
