"""Decides which files go to which side when a person parts two of them.

Forbidding the one pair is not enough. Every other copy matches both, and would side with either by chance.
So the forest is first grown without the correction, a branch of it is cut off, and the verdicts that cross
the cut are set aside.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import networkx as nx

from ..core.kinship import Placements
from ..core.records import CorrectionKind, CorrectionRule, Digest, Verdict
from .corrections import SEPARATIONS, bound_by
from .grafts import grafted, line_of
from .odds import log_odds

Rebuild = Callable[[Sequence[Verdict], Sequence[CorrectionRule]], Placements]


def apply_separations(
    verdicts: Sequence[Verdict], corrections: Sequence[CorrectionRule], rebuild: Rebuild
) -> list[Verdict]:
    """The verdicts that still count. `corrections` are consistent, and oldest first.

    Each cut is made in the forest that the person saw, which later corrections had not shaped yet.
    """
    joins: list[CorrectionRule] = []
    for are_separations, run in groupby(corrections, lambda rule: rule.kind in SEPARATIONS):
        if are_separations:
            _, verdicts = separate(rebuild(verdicts, joins), verdicts, list(run), corrections)
        else:
            joins += run
    return list(verdicts)


def separate(
    placements: Placements,
    verdicts: Sequence[Verdict],
    separations: Sequence[CorrectionRule],
    corrections: Sequence[CorrectionRule],
) -> tuple[Placements, Sequence[Verdict]]:
    """The forest and the verdicts after `separations`. Files that `corrections` join stay together."""
    for _, group in groupby(separations, lambda rule: (rule.kind, rule.a) if rule.a_moves else rule):
        if cut := _Cutter(placements, verdicts, list(group), corrections).best_cut():
            verdicts = cut.remaining(verdicts)
            placements = cut.parted(placements, verdicts)
    return placements, verdicts


@dataclass(frozen=True)
class _Cut:
    kind: CorrectionKind
    leaving: set[Digest]
    staying: set[Digest]

    def crosses(self, verdict: Verdict) -> bool:
        a, b = verdict.a, verdict.b
        return (a in self.leaving and b in self.staying) or (b in self.leaving and a in self.staying)

    def remaining(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        if self.kind == CorrectionKind.UNRELATED:
            return [verdict for verdict in verdicts if not self.crosses(verdict)]
        return [
            replace(verdict, derivative=0, same_scene=verdict.derivative + verdict.same_scene, evidence=b"")
            if self.crosses(verdict)
            else verdict
            for verdict in verdicts
        ]

    def parted(self, placements: Placements, remaining: Sequence[Verdict]) -> Placements:
        parents = {
            digest: next((above for above in line_of(digest, placements)[1:] if above in side), None)
            for side in (self.leaving, self.staying)
            for digest in side
        }
        parted = grafted(placements, parents)
        # Branches that have lost their common ancestor stay one tree where they match each other.
        branches = nx.Graph(
            (parted[v.a].root, parted[v.b].root)
            for v in remaining
            if v.derivative > 0.5 and {v.a, v.b} <= parents.keys()
            if placements[v.a].root == placements[v.b].root
        )
        for first, *rest in map(sorted, nx.connected_components(branches)):
            parted = grafted(parted, dict.fromkeys(rest, first))
        if self.kind == CorrectionKind.UNRELATED:
            for side in (self.leaving, self.staying):
                family = min(side)
                parted |= {digest: replace(parted[digest], family=family) for digest in side}
        return parted


class _Cutter:
    """Parts one file from one or more others."""

    def __init__(
        self,
        placements: Placements,
        verdicts: Sequence[Verdict],
        rules: Sequence[CorrectionRule],
        corrections: Sequence[CorrectionRule],
    ) -> None:
        self.placements, self.rule = placements, rules[0]
        group = "family" if self.rule.kind == CorrectionKind.UNRELATED else "root"
        ours = getattr(placements[self.rule.a], group)
        self.members = {digest for digest, place in placements.items() if getattr(place, group) == ours}
        self.others = {rule.b for rule in rules} & self.members
        self.links = [v for v in verdicts if v.related and {v.a, v.b} <= self.members]
        self.bound = bound_by(corrections, self.rule.kind)

    def best_cut(self) -> _Cut | None:
        """None if they are apart already."""
        if not self.others:
            return None
        if self.rule.a_moves:
            return self._cut({self.rule.a}, self.others)
        cuts = filter(None, self._possible_cuts(self.rule.a, self.rule.b))
        return min(
            cuts, key=lambda cut: (sum(map(_weight, filter(cut.crosses, self.links))), len(cut.leaving))
        )

    def _possible_cuts(self, a: Digest, b: Digest) -> Iterator[_Cut | None]:
        """At each link of the chain between the two. A file never leaves without what was made from it."""
        for end, other in ((b, a), (a, b)):
            shared = line_of(other, self.placements)
            for top in line_of(end, self.placements):
                if top not in shared:
                    yield self._cut({end, top}, {other})
        if self.placements[a].root != self.placements[b].root:
            yield self._cut(self._roots_on_the_side_of(a, b), {b})

    def _roots_on_the_side_of(self, a: Digest, b: Digest) -> set[Digest]:
        """The minimum cut between two trees of a family."""
        between: dict[frozenset[Digest], int] = Counter()
        for link in self.links:
            between[frozenset(self.placements[end].root for end in (link.a, link.b))] += _weight(link)
        ends = self.placements[a].root, self.placements[b].root
        graph = nx.empty_graph(ends)
        graph.add_edges_from((*pair, {"capacity": total}) for pair, total in between.items() if len(pair) > 1)
        return nx.minimum_cut(graph, *ends)[1][0]

    def _cut(self, moving: Collection[Digest], staying: Collection[Digest]) -> _Cut | None:
        """Every other file follows its nearest ancestor among these. None if a correction joins the sides."""
        moving, staying = self._with_bound(moving), self._with_bound(staying)
        if moving & staying:
            return None
        contested = {self.placements[digest].root for digest in staying}
        moving |= {self.placements[digest].root for digest in moving} - contested
        named = moving | staying
        sides = defaultdict(set)
        for digest in self.members:
            nearest = next((above for above in line_of(digest, self.placements) if above in named), None)
            sides[nearest in moving].add(digest)
        return _Cut(self.rule.kind, leaving=sides[True], staying=sides[False])

    def _with_bound(self, digests: Collection[Digest]) -> set[Digest]:
        groups = {self.bound[digest] for digest in digests}
        return {digest for digest in self.members if self.bound[digest] in groups}


def _weight(verdict: Verdict) -> int:
    """In hundredths of log-odds, as the minimum cut is exact only for integers."""
    return round(100 * log_odds(verdict.derivative + verdict.same_scene))
