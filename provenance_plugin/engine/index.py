"""Nearest descriptors, by FAISS."""

from collections.abc import Sequence

import faiss
import numpy as np

from .networks.descriptor import DIMENSIONS

_DEPTH = 128
_LEAST_SIMILARITY = 0.2


class DescriptorIndex:
    """An exact index. Each id is to be added once."""

    def __init__(self) -> None:
        self._index = faiss.IndexIDMap(faiss.IndexFlatIP(DIMENSIONS))

    def add(self, ids: Sequence[int], descriptors: Sequence[bytes]) -> None:
        self._index.add_with_ids(_vectors(descriptors), np.array(ids, np.int64))

    def remove(self, ids: Sequence[int]) -> None:
        self._index.remove_ids(faiss.IDSelectorBatch(np.array(ids, np.int64)))

    def search(self, descriptors: Sequence[bytes]) -> list[dict[int, float]]:
        """For each descriptor, the id and similarity of those that resemble it at all, itself included."""
        similarities, ids = self._index.search(_vectors(descriptors), _DEPTH)
        return [
            {key: score for key, score in zip(row, scores, strict=True) if score >= _LEAST_SIMILARITY}
            for row, scores in zip(ids.tolist(), similarities.tolist(), strict=True)
        ]


def _vectors(descriptors: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(descriptors), np.float16).reshape(-1, DIMENSIONS).astype(np.float32)
