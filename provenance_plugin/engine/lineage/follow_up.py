"""Which further pairs to compare in a tree so large that shortlists only sample it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from ..core.geometry import area, common_area
from ..core.kinship import Placements, ancestors_of
from ..core.library import Pair, pair_of
from ..core.overlaps import overlap
from ..core.records import Digest, Verdict
from ..evidence.pair import OVERVIEW, directions_of
from ..retrieval.candidates import ENOUGH_MATCHES

_GENERATIONS = 4
_SIBLINGS = 6
_CONTAINED = 0.995  # of a child's frame, in its parent's; the rest allows for errors of registration
_WEIGHT_OF_CHILDREN = 0.2


def pairs_called_for(placements: Placements, verdicts: Mapping[Pair, Verdict]) -> Iterator[Pair]:
    """Ancestors come first, as they move files, and so change who their siblings are."""
    yield from sorted(pairs_with_ancestors(placements))
    yield from sorted(pairs_with_siblings(placements, verdicts))


def pairs_with_ancestors(placements: Placements) -> set[Pair]:
    """Siblings can crowd a file's parent off its shortlist, and it then hangs under one of them."""
    return {
        pair_of(child, ancestor)
        for child in _parents_in_large_trees(placements)
        for ancestor in (placements[child].root, *islice(ancestors_of(child, placements), _GENERATIONS))
    }


def pairs_with_siblings(placements: Placements, verdicts: Mapping[Pair, Verdict]) -> set[Pair]:
    """A file that has never met its parent hangs under its grandparent, with that parent as a sibling."""
    parents = _parents_in_large_trees(placements)
    child_counts = Counter(parents.values())
    broods: dict[Digest, dict[Digest, Verdict]] = defaultdict(dict)
    for child, parent in sorted(parents.items()):
        if (verdict := verdicts.get(pair_of(parent, child))) and verdict.evidence:
            broods[parent][child] = verdict
    return {pair for brood in broods.values() for pair in _likeliest_edges(brood, child_counts)}


def _parents_in_large_trees(placements: Placements) -> dict[Digest, Digest]:
    heads = {digest: place for digest, place in placements.items() if not place.stand_in}
    sizes = Counter(place.root for place in heads.values())
    return {
        digest: place.parent
        for digest, place in heads.items()
        if place.parent and sizes[place.root] > ENOUGH_MATCHES + 1
    }


def _likeliest_edges(brood: Mapping[Digest, Verdict], child_counts: Counter[Digest]) -> Iterator[Pair]:
    """`brood` has each child's verdict with their one parent, which shows what was done to that child.

    A child inherits its true parent's edits and fits in its frame, and files with children tend to have more.
    """
    children = list(brood)
    downward = [directions_of(verdict)[verdict.a == child] for child, verdict in brood.items()]
    frames = [overlap(alignment) for _, alignment in downward]
    edits = np.stack([evidence[OVERVIEW] for evidence, _ in downward]).astype(np.float32)
    edits = (edits - edits.mean(0)) / (edits.std(0) + 1e-3)
    edits /= np.linalg.norm(edits, axis=1, keepdims=True) + 1e-3
    head_start = _WEIGHT_OF_CHILDREN * np.log1p([child_counts[child] for child in children])
    for at, child in enumerate(children):
        ranked = np.argsort(-(edits @ edits[at] + head_start), kind="stable")
        possible = (other for other in ranked if other != at and _contains(frames[other], frames[at]))
        yield from (pair_of(child, children[other]) for other in islice(possible, _SIBLINGS))


def _contains(outer: np.ndarray, inner: np.ndarray) -> bool:
    return common_area(outer, inner) >= _CONTAINED * area(inner) > 0
