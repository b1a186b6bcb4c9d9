"""Gathers pictures into trees, and trees into families, by weighing all the verdicts between them."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations

import numpy as np

from ..core.geometry import project
from ..core.overlaps import UNIT_CORNERS
from ..core.records import (
    JOINS_A_FAMILY,
    JOINS_A_TREE,
    Component,
    CorrectionKind,
    CorrectionRule,
    Digest,
    Verdict,
)
from .odds import MOST_FOR, log_odds
from .spectral_order import spectral_order

Group = tuple[Digest, ...]  # sorted
Link = tuple[Digest, Digest, float]

# These weights are all in log-odds.
# A merge of large groups accuses many files, so each doubling of the smaller group needs this much more.
_PER_DOUBLING = 3.0
_MOST_AGAINST = 3.0  # a probability of 0.05: one wrong rejection must not keep a copy out of its tree
_AGAINST_IF_UNRELATED = 0.5  # between two copies, "unrelated" usually means only that registration failed
_AGAINST_IF_OTHER_INK = 5.0  # enough that a blank form cannot join two fillings of it
# Cousins lose their shared noise on the way, and must not outvote a parent and child who plainly have it.
# On held-out pairs, four copies in five reach this, and about one second shot in a hundred.
_PROVEN = 0.998
_FOR_IF_PROVEN = 2 * MOST_FOR
# Between the copies of two shots, every pair repeats one doubt, which must not add up to a certainty.
_SHARE_IF_UNCLEAR = 0.3
# Shots from one spot share most of their frames. A crop with no surer relative is more likely a worn copy.
_FOR_IF_REFRAMED = 1.5
_SURELY_RELATED = 0.98  # Framing tells a copy from a second shot, but not from a look-alike.
_ONE_FRAMING = 0.05  # of the frame's side, that a corner may move by
# Each of the following outweighs any number of the weights above it.
_DONOR = -1e6
_DECIDED = 1e12
_NEVER = -math.inf


def families_and_trees(
    digests: Sequence[Digest],
    verdicts: Sequence[Verdict],
    corrections: Sequence[CorrectionRule],
    components: Mapping[Digest, Sequence[Component]],
) -> tuple[list[Group], list[Group]]:
    """Families, and trees."""
    kinship = family_bonds(corrections, components)
    if any(correction.kind == CorrectionKind.UNRELATED for correction in corrections):
        # Part the families first, or a tree could grow across two that people have set apart.
        sides = group_into_families([(digest,) for digest in digests], verdicts, kinship)
        verdicts = list(chain(*by_group(sides, verdicts).values()))
    trees = group_into_trees(digests, verdicts, tree_bonds(corrections, components))
    return group_into_families(trees, verdicts, kinship), trees


def by_group[Pairwise: (Verdict, CorrectionRule)](
    groups: Sequence[Group], items: Iterable[Pairwise]
) -> dict[Digest, list[Pairwise]]:
    """The items that have both ends in one group, keyed by that group's first digest."""
    leader = {digest: group[0] for group in groups for digest in group}
    inside = defaultdict(list)
    for item in items:
        if item.a in leader and leader[item.a] == leader.get(item.b):
            inside[leader[item.a]].append(item)
    return inside


def group_into_trees(
    digests: Iterable[Digest], verdicts: Sequence[Verdict], bonds: Sequence[Link] = ()
) -> list[Group]:
    sure = (v for v in verdicts if v.derivative >= JOINS_A_TREE and not v.facts.capture_unclear)
    with_a_copy = {end for verdict in sure for end in (verdict.a, verdict.b)}

    def weight(verdict: Verdict) -> float:
        if verdict.facts.capture_unclear:
            odds, placed = log_odds(verdict.derivative), {verdict.a, verdict.b} & with_a_copy
            if len(placed) == 2 and odds > 0:
                return _SHARE_IF_UNCLEAR * odds
            is_related = verdict.derivative + verdict.same_scene > _SURELY_RELATED
            if not placed and is_related and odds > 0 and _is_reframed(verdict):
                return odds + _FOR_IF_REFRAMED
        if verdict.evidence and verdict.derivative > _PROVEN:
            return _FOR_IF_PROVEN
        if verdict.facts.different_ink:
            return max(log_odds(verdict.derivative), -_AGAINST_IF_OTHER_INK)
        return max(
            log_odds(verdict.derivative), -_MOST_AGAINST if verdict.related else -_AGAINST_IF_UNRELATED
        )

    links = [(verdict.a, verdict.b, weight(verdict)) for verdict in verdicts]
    merged = _agglomerate([(digest,) for digest in digests], [*bonds, *links], JOINS_A_TREE)
    tree_of = {digest: tree for tree in merged for digest in tree}
    inside: dict[Digest, list[Link]] = defaultdict(list)
    for a, b, odds in sorted([*bonds, *links]):
        if a in tree_of and tree_of[a] is tree_of.get(b):
            inside[tree_of[a][0]].append((a, b, odds))
    return sorted(part for tree in merged for part in _split(tree, inside[tree[0]]))


def _is_reframed(verdict: Verdict) -> bool:
    moved = project(np.reshape(verdict.alignment, (3, 3)), UNIT_CORNERS)
    return bool(np.abs(moved - UNIT_CORNERS).max() > _ONE_FRAMING)


def _split(tree: Group, links: Sequence[Link]) -> list[Group]:
    """Files that join one at a time can fuse two trees that would never have merged whole."""
    if len(tree) < 4:
        return [tree]
    number = {digest: index for index, digest in enumerate(tree)}
    odds = np.zeros((len(tree), len(tree)))
    for a, b, weight in links:
        if a in number and b in number and a != b:
            odds[[number[a], number[b]], [number[b], number[a]]] += weight
    order = spectral_order(np.where(odds > 0, 1 + MOST_FOR - odds.clip(max=MOST_FOR), np.inf))
    # The weight across each cut of that order. Passing a file opens its links to later files, and closes
    # its links to earlier ones.
    ordered = odds[np.ix_(order, order)]
    across = np.cumsum(np.triu(ordered).sum(1) - np.tril(ordered).sum(1))
    surplus, cut = min(
        (across[size - 1] - _needed(JOINS_A_TREE, size, len(tree) - size), size)
        for size in range(2, len(tree) - 1)
    )
    if surplus > 0:
        return [tree]
    sides = (tuple(sorted(tree[index] for index in side)) for side in (order[:cut], order[cut:]))
    return [part for side in sides for part in _split(side, links)]


def _needed(least: float, *sizes: int) -> float:
    """The log-odds that join groups of these sizes, where a lone picture needs the probability `least`."""
    return log_odds(least) + _PER_DOUBLING * math.log2(min(sizes))


def group_into_families(
    trees: Sequence[Group], verdicts: Sequence[Verdict], bonds: Sequence[Link] = ()
) -> list[Group]:
    links = [(v.a, v.b, max(log_odds(v.derivative + v.same_scene), -_MOST_AGAINST)) for v in verdicts]
    return _agglomerate(trees, [*bonds, *links], JOINS_A_FAMILY)


def regroup(clusters: Sequence[Group], bonds: Sequence[Link]) -> list[Group]:
    """Another method's clusters, changed no more than the bonds require."""
    links = [(cluster[0], other, MOST_FOR) for cluster in clusters for other in cluster[1:]]
    return _agglomerate(
        [(digest,) for cluster in clusters for digest in cluster], [*bonds, *links], JOINS_A_TREE
    )


def tree_bonds(
    corrections: Sequence[CorrectionRule], components: Mapping[Digest, Sequence[Component]]
) -> list[Link]:
    originals = sorted(
        {correction.a for correction in corrections if correction.kind == CorrectionKind.ORIGINAL}
    )
    rivals = [(a, b, _NEVER) for a, b in combinations(originals, 2)]
    return rivals + _bonds(
        corrections, components, apart={CorrectionKind.UNRELATED, CorrectionKind.SEPARATE_SHOTS}
    )


def family_bonds(
    corrections: Sequence[CorrectionRule], components: Mapping[Digest, Sequence[Component]]
) -> list[Link]:
    return _bonds(corrections, components, apart={CorrectionKind.UNRELATED})


def _bonds(
    corrections: Sequence[CorrectionRule],
    components: Mapping[Digest, Sequence[Component]],
    apart: set[CorrectionKind],
) -> list[Link]:
    decided = [(c.a, c.b, _NEVER if c.kind in apart else _DECIDED) for c in corrections]
    return decided + [
        (part.donor, composite, _DONOR) for composite, parts in components.items() for part in parts
    ]


def _agglomerate(start: Sequence[Group], links: Iterable[Link], least: float) -> list[Group]:
    """Keep merging the two groups whose links add up to most, while that is enough."""
    groups = {group[0]: group for group in start}
    leader = {digest: group[0] for group in start for digest in group}
    totals: dict[Digest, dict[Digest, float]] = {name: defaultdict(float) for name in groups}
    for a, b, weight in sorted(links):
        if a in leader and b in leader and leader[a] != leader[b]:
            totals[leader[a]][leader[b]] += weight
            totals[leader[b]][leader[a]] += weight

    def offer(a: Digest, b: Digest) -> tuple[float, Digest, Digest]:
        return _needed(least, len(groups[a]), len(groups[b])) - totals[a][b], min(a, b), max(a, b)

    offers = sorted(offer(a, b) for a in totals for b in totals[a] if a < b)
    while offers and offers[0][0] < 0:
        _, kept, absorbed = best = heapq.heappop(offers)
        if kept not in groups or absorbed not in groups:
            continue
        # A group that has grown needs more, so its old offers are put back only once they come up.
        if (current := offer(kept, absorbed)) != best:
            heapq.heappush(offers, current)
            continue
        groups[kept] = tuple(sorted(groups[kept] + groups.pop(absorbed)))
        for other, weight in totals.pop(absorbed).items():
            del totals[other][absorbed]
            if other != kept:
                totals[kept][other] = totals[other][kept] = totals[kept][other] + weight
                heapq.heappush(offers, offer(kept, other))
    return sorted(groups.values())
