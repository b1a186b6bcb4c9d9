"""Keeps a picture from being compared with every frame of a video that resembles it."""

from collections import Counter

from ..core.library import Candidates
from ..core.records import Picture, file_key
from .candidates import Shortlist

_TRIES_FOR_A_PART = 3  # in each other file: a frame or page, its neighbour, and a region of either


class OtherFiles:
    """A shortlist, thinned. A whole picture may meet any number of parts, as each can be a use of it."""

    def __init__(self, picture: Picture, shortlist: Shortlist) -> None:
        self._picture, self._shortlist = picture, shortlist
        self._tries: Counter[str] = Counter()
        self.record = shortlist.record

    def next_pairs(self) -> Candidates:
        own = self._picture.digest
        while offered := self._shortlist.next_pairs():
            if pairs := {
                pair: offered[pair] for pair in offered if self._admits(file_key(pair[pair[0] == own]))
            }:
                return pairs
        return {}

    def _admits(self, file: str) -> bool:
        self._tries[file] += 1
        return not self._picture.is_part or self._tries[file] <= _TRIES_FOR_A_PART
