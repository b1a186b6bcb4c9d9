"""Moves branches of a finished forest, without weighing any evidence again."""

from collections.abc import Mapping
from dataclasses import replace

from ..core.kinship import Placements, ancestors_of
from ..core.records import Digest, Placement


def line_of(digest: Digest, placements: Placements) -> list[Digest]:
    """The file, and then its ancestors from the parent up."""
    return [digest, *ancestors_of(digest, placements)]


def grafted(placements: Placements, parents: Mapping[Digest, Digest | None]) -> dict[Digest, Placement]:
    """With these files under new parents. They lose what was measured about their former links."""
    moved = {
        digest: Placement(place.family, place.root, parents[digest])
        if parents.get(digest, place.parent) != place.parent
        else place
        for digest, place in placements.items()
    }
    with_children = {place.parent for place in moved.values()}
    return {
        digest: replace(place, root=line_of(digest, moved)[-1], has_children=digest in with_children)
        for digest, place in moved.items()
    }
