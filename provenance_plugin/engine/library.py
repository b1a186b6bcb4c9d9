"""What the engine asks of the place where pictures are kept: a folder, or a database and its storage."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Protocol

from .records import Digest, Picture, Verdict

Opener = Callable[[], BinaryIO]  # called from any thread
Pair = tuple[Digest, Digest]  # the lesser first


@dataclass(frozen=True)
class Held:
    picture: Picture
    open: Opener


class Library(Protocol):
    def neighbours(self, pictures: Sequence[Picture]) -> list[dict[Digest, float]]:
        """For each picture, the similarity of those near it in the index."""

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, Held]:
        """Leaves out any that are no longer held."""

    def verdicts(self, pairs: Collection[Pair]) -> Mapping[Pair, Verdict]:
        """Those that earlier calls have given."""
