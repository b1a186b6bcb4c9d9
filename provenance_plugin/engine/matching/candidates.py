"""Which pairs to compare: how far down a list of neighbours to look and, later, how far up a tree."""

from collections import Counter, deque
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from ..kinship import Placements, ancestors_of
from ..library import Pair
from ..records import Digest

_PATIENCE = 16  # neighbours that may turn out unrelated before we stop
_ENOUGH_MATCHES = 16
_LEAP = 0.1
_GENERATIONS = 4


class Candidate(NamedTuple):
    similarity: float
    is_nearest: bool  # one of the two has no closer neighbour, so the pair is worth more effort


Candidates = Mapping[Pair, Candidate]


class Shortlist:
    """Only misses use up patience, so many copies of one picture cannot crowd out its other relatives."""

    def __init__(self, digest: Digest, neighbours: Mapping[Digest, float]) -> None:
        self._digest = digest
        ranked = sorted(
            (-round(similarity, 4), other) for other, similarity in neighbours.items() if other != digest
        )
        self._waiting = deque((-negated, other) for negated, other in ranked)
        self._nearest = ranked[0][1] if ranked else None
        self._patience = _PATIENCE
        self._matches = 0
        self._ceiling = 2.0

    def next_pairs(self) -> Candidates:
        pairs: dict[Pair, Candidate] = {}
        wanted = _ENOUGH_MATCHES - self._matches
        while self._waiting and len(pairs) < (min(wanted, self._patience) if wanted > 0 else self._patience):
            similarity, other = self._waiting.popleft()
            if similarity > self._ceiling:
                continue
            if self._matches >= _ENOUGH_MATCHES:
                # More of the same adds nothing, so sample the rest of a large family by distance.
                self._ceiling = similarity - _LEAP
            pair = min(self._digest, other), max(self._digest, other)
            pairs[pair] = Candidate(similarity, is_nearest=other == self._nearest)
        return pairs

    def record(self, related: bool) -> None:
        self._matches += related
        self._patience -= not related


def pairs_with_ancestors(placements: Placements) -> set[Pair]:
    """Each file with its root and nearest ancestors, in the trees so large that shortlists only sample them.

    There, siblings can crowd a file's parent off its shortlist, and it then hangs under one of them.
    """
    heads = {digest: place for digest, place in placements.items() if not place.stand_in}
    sizes = Counter(place.root for place in heads.values())
    return {
        (min(digest, ancestor), max(digest, ancestor))
        for digest, place in heads.items()
        if place.parent and sizes[place.root] > _ENOUGH_MATCHES + 1
        for ancestor in (place.root, *islice(ancestors_of(digest, placements), _GENERATIONS))
    }
