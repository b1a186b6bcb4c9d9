"""Turns the verdicts on cut-outs into uses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations

from ..core.library import pair_of
from ..core.records import Component, Digest, Picture, Verdict
from ..retrieval.describer import vector_of

_SURE = 0.85  # A use joins nothing, so it needs a little less than a tree does.
_ALIKE = 0.6  # Two pictures this similar may be versions that were never compared.
_INSIDE = 0.9  # of the area of the host's box


def uses_of_cut_outs(
    pictures: Mapping[Digest, Picture], verdicts: Sequence[Verdict]
) -> dict[Digest, list[Component]]:
    """By composite. A page is no donor, as what it shows is found among its parts."""
    laid_out = {picture.file.digest for picture in pictures.values() if picture.is_part}
    uses: dict[Digest, list[Component]] = defaultdict(list)
    partial_copies = defaultdict(list)
    for verdict in sorted(verdicts, key=lambda verdict: (verdict.a, verdict.b)):
        facts = verdict.facts
        ends = [(verdict.b, verdict.a), (verdict.a, verdict.b)]
        for (other, own), box, is_donor in zip(
            ends, facts.shared_regions, (not facts.a_is_donor, facts.a_is_donor), strict=False
        ):
            if facts.cut_out >= _SURE and is_donor and other not in laid_out:
                uses[own].append(Component(other, box, facts.cut_out))
            elif verdict.derivative > 0.5:
                partial_copies[own].append(Component(other, box, verdict.derivative))

    # Each picture with its plain copies and other shots. Two that have one in common are versions themselves.
    circles = {digest: {digest} for digest in pictures}
    for verdict in verdicts:
        if verdict.related and not verdict.facts.shared_regions:
            circles[verdict.a].add(verdict.b)
            circles[verdict.b].add(verdict.a)
    related = {(verdict.a, verdict.b) for verdict in verdicts if verdict.related}
    for composite, parts in partial_copies.items():
        # A large cut-out that stayed in its place passes for a copy, and would join its donor to the host.
        donors = {
            part.donor: part
            for part, host in permutations(parts, 2)
            if _area(part) < _INSIDE * _area(host) and pair_of(part.donor, host.donor) not in related
            if circles[part.donor].isdisjoint(circles[host.donor])
            if vector_of(pictures[part.donor]) @ vector_of(pictures[host.donor]) < _ALIKE
        }
        if donors:
            uses[composite] += donors.values()
    return uses


def _area(part: Component) -> float:
    left, top, right, bottom = part.region
    return (right - left) * (bottom - top)
