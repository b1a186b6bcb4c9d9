"""Turns the verdicts on cut-outs into uses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from ..core.geometry import area, project
from ..core.library import pair_of
from ..core.overlaps import overlap
from ..core.records import JOINS_A_TREE, Component, Digest, Picture, Verdict
from ..media.preview import open_preview
from ..retrieval.describer import vector_of
from .composites import agreement_within, copies_of_each

_ALIKE = 0.6  # Two pictures this similar may be versions that were never compared.
_IF_PASTED = 8  # times the odds, where just one of the two is known to have had that part added
_OTHER = 0.4  # Detail that correlates less than this is of something else.
_ONLY_A_PART = 0.85  # of the overlap; a worn copy agrees over more of it
_INSIDE = 0.9  # of the area of the host's box


def uses_of_cut_outs(
    pictures: Mapping[Digest, Picture], verdicts: Sequence[Verdict]
) -> dict[Digest, list[Component]]:
    """By composite. A page is no donor, as what it shows is found among its parts."""
    laid_out = {picture.file.digest for picture in pictures.values() if picture.is_part}
    uses: dict[Digest, list[Component]] = defaultdict(list)
    partial_copies = defaultdict(list)
    copies = copies_of_each(verdicts)

    def was_pasted(own: Digest, box: Sequence[float]) -> bool:
        """Whether another version of the picture shows something else in that place."""
        centre, image = np.reshape(box, (2, 2)).mean(0)[None], open_preview(pictures[own].preview, "L")
        return any(
            agreement_within(box, image, pictures[other], to_other) < _OTHER
            for other, to_other, _ in copies.get(own, ())
            if (np.abs(project(to_other, centre) - 0.5) < 0.5).all()
        )

    frames = {(own, other): area(overlap(to_other)) for own in copies for other, to_other, _ in copies[own]}
    for verdict in sorted(verdicts, key=lambda verdict: (verdict.a, verdict.b)):
        facts, ends = verdict.facts, (verdict.a, verdict.b)
        if facts.cut_out:
            # The network goes by seams, which a careful editor hides.
            in_a, in_b = map(was_pasted, ends, facts.shared_regions, strict=True)
            at = int(facts.a_is_donor if in_a == in_b else in_b)
            weight = facts.cut_out * (1 if in_a == in_b else _IF_PASTED)
            score = weight / (weight + 1 - facts.cut_out)
            if score >= JOINS_A_TREE and ends[1 - at] not in laid_out:
                uses[ends[at]].append(Component(ends[1 - at], facts.shared_regions[at], score))
        elif verdict.derivative > 0.5:
            for at, box in enumerate(facts.shared_regions):
                partial_copies[ends[at]].append(Component(ends[1 - at], box, verdict.derivative))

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
            if _area(part) < _ONLY_A_PART * frames[composite, part.donor]
            if circles[part.donor].isdisjoint(circles[host.donor])
            if vector_of(pictures[part.donor]) @ vector_of(pictures[host.donor]) < _ALIKE
        }
        if donors:
            uses[composite] += donors.values()
    return uses


def _area(part: Component) -> float:
    left, top, right, bottom = part.region
    return (right - left) * (bottom - top)
