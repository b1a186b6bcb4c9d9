"""Finds the files that the ids in other files' metadata refer to."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from .records import Declaration, Digest


@dataclass(frozen=True)
class Declared:
    parents: list[Digest]  # can be several, as most editors copy a file's ids into whatever they make of it
    parts: list[Digest]


def resolve(declarations: Mapping[Digest, Declaration]) -> dict[Digest, Declared]:
    """For those files that refer to any of the others."""
    holders = defaultdict(list)
    for digest, declaration in sorted(declarations.items()):
        for name in declaration.ids:
            holders[name].append(digest)
    found = {}
    for digest, declaration in declarations.items():
        parents = next((holders[name] for name in declaration.parent_ids if name in holders), [])
        parts = sorted({holder for name in declaration.part_ids for holder in holders.get(name, ())})
        if parents or parts:
            found[digest] = Declared(parents, parts)
    return found
