"""The stages that an `Engine` is given. Each takes a batch, so that it can run on a GPU or be replaced."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Protocol

from .core.kinship import Placements
from .core.library import Candidates, Library, Pair, PictureCache
from .core.records import Digest, Picture, Verdict
from .media.read import Reduced
from .registration.features import FeatureExtractor
from .registration.pair_view import PairView
from .retrieval.candidates import Shortlist


class Describer(Protocol):
    def pictures(self, batch: Sequence[Reduced]) -> list[Picture]:
        """The same pictures, each with its descriptor."""


class Retriever(Protocol):
    version: str  # of the postings that it has libraries store

    def shortlists(
        self, pictures: Sequence[Picture], library: Library, extractor: FeatureExtractor
    ) -> list[Shortlist]:
        """For each picture, the others that are worth comparing with it."""


class Registrar(Protocol):
    def register(
        self, candidates: Candidates, files: PictureCache, extractor: FeatureExtractor
    ) -> Iterator[Mapping[Pair, PairView | None]]:
        """Aligned views, a batch at a time. A pair that cannot be aligned gets None."""

    def forget(self, digest: Digest) -> None:
        """Drops whatever it remembers of a picture."""


class Verifier(Protocol):
    def identical(self, candidates: Candidates, files: PictureCache) -> list[Pair]:
        """The pairs with the very same pixels, which need no registration."""

    def verify(self, views: Mapping[Pair, PairView], files: PictureCache) -> list[Verdict]:
        """A verdict on each pair, with lineage evidence for those that are likely derivatives."""

    def warm_up(self) -> None:
        """Starts now what would otherwise delay the first pair."""

    def forget(self, digest: Digest) -> None:
        """Drops whatever it remembers of a picture."""


class FollowUp(Protocol):
    def pairs(
        self, pictures: Mapping[Digest, Picture], placements: Placements, verdicts: Mapping[Pair, Verdict]
    ) -> list[Pair]:
        """The pairs that these forests call for, best first. Some may have verdicts already."""


@dataclass(frozen=True)
class Stages:
    threads: Executor  # one for each core, shared by all the stages
    describer: Describer
    extractor: FeatureExtractor
    retriever: Retriever
    registrar: Registrar
    verifier: Verifier
    follow_up: FollowUp
