"""Reads how two files of one forest stand to each other."""

from collections.abc import Iterator, Mapping
from enum import StrEnum

from .records import Digest, Placement

Placements = Mapping[Digest, Placement]


class Kinship(StrEnum):
    IDENTICAL = "identical"
    DERIVATIVE = "derivative"
    ANCESTOR = "ancestor"
    SIBLING = "sibling"  # on another branch of the tree
    COMPOSITE = "composite"
    SAME_SCENE = "same-scene"


def head_of(digest: Digest, placements: Placements) -> Digest:
    """The file whose lineage holds for this one: itself, unless it is one of several with the same pixels."""
    return placements[digest].stand_in or digest


def ancestors_of(digest: Digest, placements: Placements) -> Iterator[Digest]:
    """From the parent up."""
    digest = head_of(digest, placements)
    while (parent := placements[digest].parent) and parent in placements:
        yield parent
        digest = parent


def kinship(work: Digest, other: Digest, placements: Placements) -> Kinship | None:
    """What `other` is to `work`."""
    work, other = head_of(work, placements), head_of(other, placements)
    ours, theirs = placements[work], placements[other]
    if work == other:
        return Kinship.IDENTICAL
    if ours.root == theirs.root:
        if work in ancestors_of(other, placements):
            return Kinship.DERIVATIVE
        return Kinship.ANCESTOR if other in ancestors_of(work, placements) else Kinship.SIBLING
    if any(
        part.donor in placements and placements[part.donor].root == ours.root for part in theirs.components
    ):
        return Kinship.COMPOSITE
    return Kinship.SAME_SCENE if ours.family == theirs.family else None


def chain_between(start: Digest, end: Digest, placements: Placements) -> list[Digest]:
    """Up from `start` to their nearest shared ancestor, and down to `end`. Empty if there is none."""
    up, down = ([head_of(digest, placements), *ancestors_of(digest, placements)] for digest in (start, end))
    fork = next((digest for digest in up if digest in down), None)
    return [*up[: up.index(fork)], *down[down.index(fork) :: -1]] if fork else []
