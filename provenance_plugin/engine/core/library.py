"""What the engine asks of the place where pictures are kept: a folder, or a database and its storage."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, Protocol

from .records import Digest, Picture, Verdict

Opener = Callable[[], BinaryIO]  # called from any thread
Pair = tuple[Digest, Digest]  # the lesser first


def pair_of(one: Digest, other: Digest) -> Pair:
    return min(one, other), max(one, other)


class Candidate(NamedTuple):
    similarity: float
    is_nearest: bool  # one of the two has no closer neighbour, so the pair is worth more effort
    is_voted: bool = False  # the keypoint index has found that they share a part


Candidates = Mapping[Pair, Candidate]


@dataclass(frozen=True)
class PictureFile:
    picture: Picture
    open: Opener | None  # None if the file is missing or gone, so that only the preview can be compared


class Library(Protocol):
    def neighbours(self, pictures: Sequence[Picture]) -> list[dict[Digest, float]]:
        """For each picture, the similarity of those near it in the index."""

    def votes(self, postings: Sequence[bytes]) -> list[dict[Digest, int]]:
        """For each picture's postings, the votes of its keypoints for each picture that they agree with."""

    def store_postings(self, postings: Mapping[Digest, bytes]) -> None:
        """Adds pictures to the keypoint index. Passes over any that it does not hold, or has indexed."""

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, PictureFile]:
        """Leaves out any that are no longer held."""

    def verdicts(self, pairs: Collection[Pair]) -> Mapping[Pair, Verdict]:
        """Those that earlier calls have given."""

    def features(self, digests: Collection[Digest]) -> Mapping[Digest, bytes]:
        """Those that it has kept."""

    def store_features(self, features: Mapping[Digest, bytes]) -> None:
        """Passes over any of a picture that it does not hold."""


class PictureCache(dict[Digest, PictureFile]):
    """The pictures that a library has been asked for so far. Most candidates are dismissed without theirs."""

    def __init__(self, library: Library, *visitors: PictureFile) -> None:
        super().__init__((visitor.picture.digest, visitor) for visitor in visitors)
        self.library = library

    def some(self, digests: Collection[Digest]) -> dict[Digest, PictureFile]:
        if missing := [digest for digest in digests if digest not in self]:
            self.update(self.library.fetch(missing))
        return {digest: self[digest] for digest in digests if digest in self}

    def among(self, pairs: Iterable[Pair]) -> list[Pair]:
        """Fetches their ends, and gives the pairs of which both are still held."""
        pairs = list(pairs)
        found = self.some({end for pair in pairs for end in pair})
        return [(a, b) for a, b in pairs if a in found and b in found]
