"""Finds the pictures that share keypoints with another, however small the part that they share."""

from array import array
from collections import ChainMap, deque

import faiss
import numpy as np
from faiss.contrib import ivf_tools

from ..registration.keypoints import largest_agreement
from .visual_words import CODE_BYTES, POSTING, WORDS, mirrored, places_and_frames

_NEAREST = 6  # for each keypoint and word
# Looser than these, chance matches cost more time than the few more cut-outs are worth.
_MOST_DIFFERING_BITS = 42  # of 128
_PICTURES_TRIED = 16
_FEWEST_VOTES = 4
# A search takes longer the more pictures there are, so only the newest are kept, in a few shards.
_SHARD = 20_000
_SHARDS = 3
RECENT_PICTURES = _SHARD * _SHARDS


class KeypointIndex:
    """About 7 kB for each picture. Like the descriptors' index, it never removes one."""

    def __init__(self) -> None:
        self._quantiser = faiss.IndexBinaryFlat(
            8 * CODE_BYTES
        )  # FAISS requires one, though we assign the words
        self._quantiser.add(np.zeros((WORDS, CODE_BYTES), np.uint8))
        self._index = faiss.IndexBinaryIVF(self._quantiser, 8 * CODE_BYTES, WORDS)
        self._index.is_trained = True
        self._ids = array("q")

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, key: int, packed: bytes) -> None:
        """A label holds the picture's place among our ids, and the keypoint's pose."""
        postings = np.frombuffer(packed, POSTING)
        labels = len(self._ids) << 32 | postings["pose"].astype(np.int64)
        codes = np.ascontiguousarray(postings["code"])
        ivf_tools.add_preassigned(self._index, codes, postings["word"].astype(np.int64), labels)
        self._ids.append(key)

    def votes(self, packed: bytes) -> dict[int, int]:
        """By id, the most keypoints that agree on one rotation, scale and shift, plain or mirrored."""
        plain = np.frombuffer(packed, POSTING)
        queries = np.concatenate([plain, mirrored(plain)])
        codes, words = np.ascontiguousarray(queries["code"]), queries["word"].astype(np.int64)[:, None]
        distances, labels = ivf_tools.search_preassigned(self._index, codes, _NEAREST, words)
        rows, ranks = np.nonzero((labels >= 0) & (distances <= _MOST_DIFFERING_BITS))
        order = np.argsort(distances[rows, ranks], kind="stable")
        rows, labels = rows[order], labels[rows, ranks][order]
        is_mirrored = rows >= len(plain)
        (places, frames), (their_places, their_frames) = map(
            places_and_frames, (queries["pose"][rows], labels)
        )
        places, frames = (np.where(is_mirrored, -side.conj(), side) for side in (places, frames))
        turns = their_frames / frames

        groups = (labels >> 32) * 2 + is_mirrored
        votes: dict[int, int] = {}
        for group in _likeliest(groups, turns):
            at = np.flatnonzero(groups == group)[:64]
            at = at[largest_agreement(places[at], their_places[at], turns[at])]
            # SIFT reports a corner once for each of its directions.
            count, key = min(len({*places[at]}), len({*their_places[at]})), self._ids[group // 2]
            if count >= max(_FEWEST_VOTES, votes.get(key, 0)):
                votes[key] = count
        return votes


class RecentKeypoints:
    """The newest `RECENT_PICTURES` at most, and any others that are pinned."""

    def __init__(self) -> None:
        self.pinned = KeypointIndex()
        self._shards = deque([KeypointIndex()], _SHARDS)

    def add(self, key: int, packed: bytes) -> None:
        if len(self._shards[-1]) == _SHARD:
            self._shards.append(KeypointIndex())
        self._shards[-1].add(key, packed)

    def votes(self, packed: bytes) -> dict[int, int]:
        return dict(ChainMap(*(index.votes(packed) for index in (*self._shards, self.pinned) if len(index))))


def _likeliest(groups: np.ndarray, turns: np.ndarray) -> list[int]:
    """Those with most matches of about one rotation and scale. Two grids catch those on the other's lines."""
    cells = [
        (groups << 9)
        + (grid << 8)
        + (np.floor(np.log2(np.abs(turns)) + grid / 2).astype(int) % 16 << 4)
        + np.floor(np.angle(turns) * 4 / np.pi + grid / 2).astype(int) % 8
        for grid in (0, 1)
    ]
    found, counts = np.unique(np.concatenate(cells), return_counts=True)
    order = np.argsort(-counts, kind="stable")[: (counts >= _FEWEST_VOTES).sum()]
    return list(dict.fromkeys((found[order] >> 9).tolist()))[:_PICTURES_TRIED]
