"""Finds the pictures that share keypoints with another, however small the part that they share."""

from array import array
from collections import ChainMap, deque
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import chain

import faiss
import numpy as np
from faiss.contrib import ivf_tools

from ..registration.keypoints import largest_agreement
from ..runtime.cores import shared_out
from .visual_words import CODE_BYTES, POSTING, WORDS, mirrored, places_and_frames

_NEAREST = 6  # for each keypoint and word
_ASKED_AT_ONCE = 128  # pictures
# Looser than this, chance matches cost more time than the few more cut-outs are worth.
_MOST_DIFFERING_BITS = 40  # of 128
_BITS_OF_NO_WEIGHT = 42  # A match has a vote for each bit that it is nearer than this; a copy's has about 25.
_PICTURES_TRIED = 16
_FEWEST_MATCHES = 3
# Strangers' votes rise with the size of the index. At this rate, a training photograph meets about one
# stranger in ten searches, whatever that size.
_LEAST_VOTES, _VOTES_FOR_A_DOUBLING, _SMALL_INDEX = 14, 9, 250
# A search takes longer the more pictures there are, so only the newest are kept, in a few shards.
_SHARD = 20_000
_SHARDS = 3
RECENT_PICTURES = _SHARD * _SHARDS


class KeypointIndex:
    """About 7 kB for each picture. Like the descriptors' index, it never removes one."""

    def __init__(self) -> None:
        # FAISS requires a quantiser, though we assign the words.
        self._quantiser = faiss.IndexBinaryFlat(8 * CODE_BYTES)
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

    def votes(self, postings: Sequence[bytes]) -> list[dict[int, int]]:
        """For each picture, by id, the votes of the keypoints that agree, plain or mirrored."""
        plain = [np.frombuffer(packed, POSTING) for packed in postings]
        each = [np.concatenate([rows, mirrored(rows)]) for rows in plain]
        ends = np.cumsum([len(queries) for queries in each])[:-1]
        distances, labels = (np.split(side, ends) for side in self._nearest(np.concatenate(each)))
        return list(map(self._tally, each, distances, labels, strict=True))

    def _nearest(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In the order of their words, each list is read from memory once, which is twice as quick."""
        order = np.argsort(queries["word"], kind="stable")
        codes, words = queries["code"].take(order, 0), queries["word"].take(order).astype(np.int64)[:, None]
        distances, labels = ivf_tools.search_preassigned(self._index, codes, _NEAREST, words)
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return distances.take(back, 0), labels.take(back, 0)

    def _tally(self, queries: np.ndarray, distances: np.ndarray, labels: np.ndarray) -> dict[int, int]:
        near = np.flatnonzero((labels >= 0) & (distances <= _MOST_DIFFERING_BITS))
        near = near[np.argsort(distances.take(near).astype(np.uint8), kind="stable")]
        rows, labels, weights = near // _NEAREST, labels.take(near), _BITS_OF_NO_WEIGHT - distances.take(near)
        is_mirrored = rows >= len(queries) // 2
        (places, frames), (their_places, their_frames) = map(
            places_and_frames, (queries["pose"][rows], labels)
        )
        places, frames = (np.where(is_mirrored, -side.conj(), side) for side in (places, frames))
        turns = their_frames / frames

        groups = (labels >> 32) * 2 + is_mirrored
        least = max(_LEAST_VOTES, _VOTES_FOR_A_DOUBLING * np.log2(len(self) / _SMALL_INDEX))
        votes: dict[int, int] = {}
        for group in _likeliest(groups, turns):
            at, key = np.flatnonzero(groups == group)[:64], self._ids[group // 2]
            for narrowed in (largest_agreement, _rigid):  # Most strangers never reach the dearer test.
                if len(at) < _FEWEST_MATCHES or weights[at].sum() < least:
                    break
                at = at[narrowed(places[at], their_places[at], turns[at])]
            else:
                if (count := int(weights[at].sum())) >= max(least, votes.get(key, 0)):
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

    def votes(self, postings: Sequence[bytes], threads: Executor) -> list[dict[int, int]]:
        def of_batch(batch: Sequence[bytes]) -> list[dict[int, int]]:
            by_index = [index.votes(batch) for index in (*self._shards, self.pinned) if len(index)]
            return [dict(ChainMap(*(found[at] for found in by_index))) for at in range(len(batch))]

        return list(chain(*threads.map(of_batch, shared_out(postings, _ASKED_AT_ONCE))))


def _rigid(ours: np.ndarray, theirs: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The indices of the matches that one rotation, scale and shift explains to a few pixels.

    Two faces, or two chairs, agree roughly. Only what was copied agrees this well.
    """
    at = np.arange(len(ours))
    for places in (ours, theirs):  # SIFT reports a corner once for each of its directions.
        at = at[np.sort(np.unique(places[at], return_index=True)[1])]
    if len(at) < _FEWEST_MATCHES:
        return at[:0]
    fitted = np.ones(len(at), bool)
    for _ in range(3):
        source, target = (side[at] - side[at][fitted].mean() for side in (ours, theirs))
        turn = np.vdot(source[fitted], target[fitted]) / np.vdot(source[fitted], source[fitted])
        misses = np.abs(turn * source - target)
        fitted = misses <= max(3, np.sort(misses)[len(at) // 2])
    return at[(misses < 2.5 + 0.04 * np.abs(target)) & (np.abs(turns[at] - turn) < 0.3 * abs(turn))]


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
    order = np.argsort(-counts, kind="stable")[: (counts >= _FEWEST_MATCHES).sum()]
    return list(dict.fromkeys((found[order] >> 9).tolist()))[:_PICTURES_TRIED]
