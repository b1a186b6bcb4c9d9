"""Nearest descriptors, by FAISS or on a GPU."""

import io
import zipfile
from array import array
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import faiss
import numpy as np
import torch

from ..core.records import Digest
from ..networks.descriptor import DIMENSIONS
from ..runtime.device import CPU
from .tensor_index import TensorIndex

EXACT_UP_TO = 50_000
# Four bits for every two dimensions, all scanned. Inverted lists would lose the disguised copies, which
# are hardly nearer to their originals than strangers are.
_COMPRESSED = f"PQ{DIMENSIONS // 2}x4fs"
_COMPRESSION_ERROR = 0.1
_DEPTH = 128
_GREATEST_DEPTH = 2048
_LEAST_SIMILARITY = 0.2

Lookup = Callable[[Collection[int]], Mapping[int, tuple[Digest, bytes]]]


class DamagedSnapshot(Exception):
    pass


class DescriptorIndex:
    """Exact while it is small, or on a GPU; then compressed. Ids are to be added in rising order."""

    def __init__(self, device: torch.device = CPU) -> None:
        self._on_gpu = device != CPU
        self._index: Any = TensorIndex(DIMENSIONS, device) if self._on_gpu else faiss.IndexFlatIP(DIMENSIONS)
        self._ids = array("q")
        self._gone: set[int] = set()  # neither kind of large index can remove
        self.compressed = False

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def newest(self) -> int:
        return self._ids[-1] if self._ids else 0

    def count_after(self, key: int) -> int:
        return len(self._ids) - bisect_right(self._ids, key)

    def add(self, ids: Sequence[int], descriptors: Sequence[bytes]) -> None:
        self._index.add(vectors_of(descriptors))
        self._ids.extend(ids)
        if len(self) > EXACT_UP_TO and not (self.compressed or self._on_gpu):
            vectors = self._index.reconstruct_n(0, len(self))
            self._index = faiss.index_factory(DIMENSIONS, _COMPRESSED, faiss.METRIC_INNER_PRODUCT)
            self._index.train(vectors)
            self._index.add(vectors)
            self.compressed = True

    def search(self, descriptors: Sequence[bytes], lookup: Lookup) -> list[dict[Digest, float]]:
        """For each descriptor, the exact similarity of those that resemble it at all, itself included.

        `lookup` gives the digest and descriptor of each id that is still held, so a deletion counts at once.
        """
        queries = vectors_of(descriptors)
        while True:
            rows = self._nearest(queries)
            wanted = {key for row in rows for key in row}
            held = lookup(wanted)
            if len(held) == len(wanted):
                return [
                    _scored(query, [held[key] for key in row])
                    for query, row in zip(queries, rows, strict=True)
                ]
            self._gone |= wanted - held.keys()

    def _nearest(self, queries: np.ndarray) -> list[list[int]]:
        least = _LEAST_SIMILARITY - _COMPRESSION_ERROR * self.compressed
        depth = _DEPTH
        while True:
            scores, places = self._index.search(queries, depth)
            near = [
                [self._ids[place] for place in row[enough]]
                for row, enough in zip(places, scores >= least, strict=True)
            ]
            rows = [[key for key in row if key not in self._gone][:_DEPTH] for row in near]
            crowded = any(
                len(found) == depth and len(row) < _DEPTH for found, row in zip(near, rows, strict=True)
            )
            if not crowded or depth >= _GREATEST_DEPTH:
                return rows
            depth *= 2

    def snapshot(self) -> bytes:
        """Of a compressed index."""
        buffer = io.BytesIO()
        np.savez(buffer, index=faiss.serialize_index(self._index), ids=np.asarray(self._ids))
        return buffer.getvalue()

    def restore(self, snapshot: bytes) -> None:
        """Into an empty index. One on a GPU stays empty, as it needs the descriptors themselves."""
        if self._on_gpu:
            return
        try:
            with np.load(io.BytesIO(snapshot)) as arrays:  # a zip file, which checks its own sums
                index, ids = faiss.deserialize_index(arrays["index"]), array("q", arrays["ids"].tobytes())
        except (zipfile.BadZipFile, ValueError, EOFError, KeyError, OSError, RuntimeError) as error:
            raise DamagedSnapshot(error) from error
        self._index, self._ids, self.compressed = index, ids, True


def _scored(query: np.ndarray, candidates: Sequence[tuple[Digest, bytes]]) -> dict[Digest, float]:
    scores = (vectors_of([descriptor for _, descriptor in candidates]) @ query).tolist()
    return {
        digest: score
        for (digest, _), score in zip(candidates, scores, strict=True)
        if score >= _LEAST_SIMILARITY
    }


def vectors_of(descriptors: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(descriptors), np.float16).reshape(-1, DIMENSIONS).astype(np.float32)
