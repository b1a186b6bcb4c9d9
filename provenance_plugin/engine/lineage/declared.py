"""Weighs what files declare about their parents: enough to settle a close call, and no more."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..records import Digest, Picture
from .methods.base import TreeScores

_WEIGHT = 2.0  # in log-odds


def declared_parents(family: Sequence[Picture]) -> dict[Digest, list[Digest]]:
    """By child. There can be several, as most editors copy a file's ids into whatever they make of it."""
    holders = defaultdict(list)
    for picture in family:
        for name in picture.declaration.ids:
            holders[name].append(picture.digest)
    found = {}
    for picture in family:
        if held := [name for name in picture.declaration.parent_ids if name in holders]:
            found[picture.digest] = holders[held[0]]
    return found


def with_declarations(
    scores: TreeScores, tree: Sequence[Picture], declared: dict[Digest, list[Digest]]
) -> TreeScores:
    number = {picture.digest: index for index, picture in enumerate(tree)}
    sharing = Counter(picture.declaration for picture in tree)
    edges, roots = scores.edges.copy(), scores.roots.copy()
    for child, picture in enumerate(tree):
        if parents := [number[parent] for parent in declared.get(picture.digest, ()) if parent in number]:
            roots[child] -= _WEIGHT
            # A claim that several files share was inherited by all but one, and names only an ancestor.
            if sharing[picture.declaration] == 1:
                edges[parents, child] += _WEIGHT
    return replace(scores, edges=edges, roots=roots)
