"""Which pairs to compare: how far down a list of neighbours to look."""

from collections import deque
from collections.abc import Mapping

from ..core.library import Candidate, Candidates, Pair, pair_of
from ..core.records import JOINS_A_TREE, Digest, Verdict, file_key

# Portraits resemble each other more than landscapes do, so no one similarity marks a copy. A copy stands out
# from the picture's other neighbours, for which the one at this rank speaks.
_BACKGROUND_RANK, _STANDS_OUT = 24, 0.15
# Where all are alike, the nearest is still tried, and so are the others if the picture has relatives.
_ALIKE = 0.55
_ONE_LAYOUT = 0.75  # Other fillings of a form can be nearer than its copy is.
_PATIENCE, _LONG_PATIENCE = 3, 10  # neighbours that may turn out unrelated before we stop
ENOUGH_MATCHES = 16
LARGEST_SMALL_TREE = ENOUGH_MATCHES + 1  # In a larger one, not every pair is compared.
# Among so many versions, a file's nearest are mostly its siblings. Two copies, or a few other shots, put it
# in its family, and the follow-up then finds its parent.
_IN_A_CROWD, _ENOUGH_IN_A_CROWD = 0.6, 3
_LEAP = 0.1  # in similarity, between the samples of a large family


class Shortlist:
    """Only misses use up patience, so many copies of one picture cannot crowd out its other relatives."""

    def __init__(
        self, digest: Digest, neighbours: Mapping[Digest, float], first: Mapping[Digest, Candidate]
    ) -> None:
        """`neighbours` gives similarities. Those that other evidence puts `first` are always tried."""
        self._digest, self._first = digest, dict(first)
        ranked = sorted(
            (-round(similarity, 4), other)
            for other, similarity in neighbours.items()
            if file_key(other) != file_key(digest)
        )
        self._waiting = deque((-negated, other) for negated, other in ranked if other not in first)
        self._nearest = ranked[0][1] if ranked else None
        if self._nearest and self._nearest in first:
            self._first[self._nearest] = first[self._nearest]._replace(is_nearest=True)
        # A video's frames count once.
        by_file = {file_key(other): (-negated, other) for negated, other in reversed(ranked)}
        beyond = sorted(by_file.values(), reverse=True)[_BACKGROUND_RANK - 1 :]
        self._background = beyond[0][0] if beyond else 0
        # If that neighbour matches too, the crowd is of versions, and not of look-alikes.
        self._probe = pair_of(digest, beyond[0][1]) if self._background > _IN_A_CROWD else None
        self._enough = _ENOUGH_IN_A_CROWD if self._probe else ENOUGH_MATCHES
        self._has_probed = False
        self._matches = self._copies = self._misses = 0
        self._ceiling = 2.0
        self._opening = self._take_nearest() if self._probe else {}

    def _take_nearest(self) -> Candidates:
        assert self._nearest
        found = self._first.pop(self._nearest, None) or Candidate(self._waiting.popleft()[0], is_nearest=True)
        return {pair_of(self._digest, self._nearest): found}

    def next_pairs(self) -> Candidates:
        """In a crowd, the nearest and the probe go alone, as they may spare all the rest."""
        opening, self._opening = self._opening, {}
        if opening:
            return opening
        wanted = self._enough - self._matches
        if self._probe and not self._has_probed and (self._copies or wanted <= 0):
            self._has_probed = True
            return {self._probe: Candidate(self._background, is_nearest=False)}
        if self._enough == _ENOUGH_IN_A_CROWD and wanted <= 0:
            self._ceiling = min(self._ceiling, self._background - _LEAP)
        pairs = {pair_of(self._digest, other): candidate for other, candidate in self._first.items()}
        self._first.clear()
        while self._waiting and not 0 < wanted <= len(pairs):
            if self._misses + len(pairs) >= self._patience_for(*self._waiting[0]):
                break
            similarity, other = self._waiting.popleft()
            if similarity > self._ceiling:
                continue
            if wanted <= 0:
                # More of the same adds nothing, so sample the rest of a large family by distance.
                self._ceiling = similarity - _LEAP
            pairs[pair_of(self._digest, other)] = Candidate(similarity, is_nearest=other == self._nearest)
        return pairs

    def _patience_for(self, similarity: float, other: Digest) -> int:
        stands_out = similarity > self._background + _STANDS_OUT
        is_nearest = other == self._nearest
        least = _ALIKE if self._matches or is_nearest else _ONE_LAYOUT
        if similarity > least or (is_nearest and stands_out):
            return _LONG_PATIENCE
        return _PATIENCE * stands_out

    def record(self, pair: Pair, verdict: Verdict | None) -> None:
        related = bool(verdict and verdict.related)
        is_copy = bool(verdict and verdict.derivative >= JOINS_A_TREE)
        self._matches += related
        self._copies += is_copy
        self._misses += not related
        if pair == self._probe and not related:
            self._enough = ENOUGH_MATCHES
        elif pair == self._probe and is_copy and self._copies > 1:
            self._matches = max(self._matches, self._enough)
            self._first = {other: one for other, one in self._first.items() if one.similarity < _IN_A_CROWD}
