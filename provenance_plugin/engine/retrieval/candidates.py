"""Which pairs to compare: how far down a list of neighbours to look."""

from collections import deque
from collections.abc import Mapping

from ..core.library import Candidate, Candidates, pair_of
from ..core.records import Digest

_PATIENCE = 16  # neighbours that may turn out unrelated before we stop
ENOUGH_MATCHES = 16
# Among so many versions, a file's nearest are mostly its siblings. A few matches put it in its tree, and
# the follow-up then finds its parent.
_CROWD, _IN_A_CROWD, _ENOUGH_IN_A_CROWD = 24, 0.6, 3
_LEAP = 0.1  # in similarity, between the samples of a large family


class Shortlist:
    """Only misses use up patience, so many copies of one picture cannot crowd out its other relatives."""

    def __init__(
        self, digest: Digest, neighbours: Mapping[Digest, float], voted: Mapping[Digest, float]
    ) -> None:
        """Both give similarities. Those that keypoints have `voted` for are tried first, whatever theirs."""
        self._voted = dict(voted)
        self._digest = digest
        ranked = sorted(
            (-round(similarity, 4), other) for other, similarity in neighbours.items() if other != digest
        )
        self._waiting = deque((-negated, other) for negated, other in ranked if other not in voted)
        self._nearest = ranked[0][1] if ranked else None
        self._patience = _PATIENCE
        is_crowded = len(ranked) > _CROWD and -ranked[_CROWD][0] > _IN_A_CROWD
        self._enough = _ENOUGH_IN_A_CROWD if is_crowded else ENOUGH_MATCHES
        self._matches = 0
        self._ceiling = 2.0

    def next_pairs(self) -> Candidates:
        pairs = {
            pair_of(self._digest, other): Candidate(similarity, is_nearest=True, is_voted=True)
            for other, similarity in self._voted.items()
        }
        self._voted.clear()
        wanted = self._enough - self._matches
        while self._waiting and len(pairs) < (min(wanted, self._patience) if wanted > 0 else self._patience):
            similarity, other = self._waiting.popleft()
            if similarity > self._ceiling:
                continue
            if self._matches >= self._enough:
                # More of the same adds nothing, so sample the rest of a large family by distance.
                self._ceiling = similarity - _LEAP
            pairs[pair_of(self._digest, other)] = Candidate(similarity, is_nearest=other == self._nearest)
        return pairs

    def record(self, related: bool) -> None:
        self._matches += related
        self._patience -= not related
