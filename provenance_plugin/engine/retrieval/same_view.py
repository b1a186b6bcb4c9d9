"""Picks the neighbour whose edges lie as a picture's do. So an infrared shot finds its visible one."""

from collections.abc import Mapping, Sequence
from heapq import nlargest
from itertools import chain

import numpy as np
from cachetools import LRUCache

from ..core.library import Library
from ..core.records import Digest, file_key
from ..registration.features import edges_in
from ..registration.pair_view import SAME_VIEW

_NEIGHBOURS_TRIED = 48  # Descriptors rank another band of one scene only roughly.
_REMEMBERED = 20_000  # pictures, at 2 kB each
_STEPS = 800  # of a byte to a unit; the values have a spread of 0.02


class SameViews:
    def __init__(self) -> None:
        self._edges: LRUCache[Digest, np.ndarray] = LRUCache(_REMEMBERED)

    def among(
        self,
        features: Mapping[Digest, bytes],
        neighbours: Mapping[Digest, Mapping[Digest, float]],
        library: Library,
    ) -> dict[Digest, Digest]:
        """A neighbour whose features are not stored yet is passed over. It will look for itself."""
        tried = {
            digest: [
                other
                for other in nlargest(_NEIGHBOURS_TRIED, neighbours[digest], neighbours[digest].__getitem__)
                if file_key(other) != file_key(digest)
            ]
            for digest in features
        }
        self._remember(features)
        edges = self._edges_of(sorted({*chain(*tried.values())}), library)
        found = {}
        for digest, others in tried.items():
            if known := [other for other in others if other in edges]:
                ours = edges_in(features[digest])
                correlations = np.stack([edges[other] for other in known]) @ ours / _STEPS
                if correlations.max() > SAME_VIEW:
                    found[digest] = known[correlations.argmax()]
        return found

    def _edges_of(self, digests: Sequence[Digest], library: Library) -> dict[Digest, np.ndarray]:
        edges = {digest: self._edges[digest] for digest in digests if digest in self._edges}
        return edges | self._remember(library.features([digest for digest in digests if digest not in edges]))

    def _remember(self, features: Mapping[Digest, bytes]) -> dict[Digest, np.ndarray]:
        new = {
            digest: (edges_in(packed) * _STEPS).clip(-127, 127).round().astype(np.int8)
            for digest, packed in features.items()
        }
        self._edges.update(new)
        return new
