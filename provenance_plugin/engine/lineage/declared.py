"""Weighs what files declare about their parents: enough to settle a close call, and no more."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..core.declarations import resolve
from ..core.records import Digest, Picture
from .methods.base import TreeScores

_WEIGHT = 2.0  # in log-odds


def declared_parents(family: Sequence[Picture]) -> dict[Digest, list[Digest]]:
    """By child."""
    found = resolve({picture.digest: picture.file.declaration for picture in family})
    return {child: sources.parents for child, sources in found.items() if sources.parents}


def with_declarations(
    scores: TreeScores, tree: Sequence[Picture], declared: dict[Digest, list[Digest]]
) -> TreeScores:
    number = {picture.digest: index for index, picture in enumerate(tree)}
    sharing = Counter(picture.file.declaration for picture in tree)
    edges, roots = scores.edges.copy(), scores.roots.copy()
    for child, picture in enumerate(tree):
        if parents := [number[parent] for parent in declared.get(picture.digest, ()) if parent in number]:
            roots[child] -= _WEIGHT
            # A claim that several files share was inherited by all but one, and names only an ancestor.
            if sharing[picture.file.declaration] == 1:
                edges[parents, child] += _WEIGHT
    return replace(scores, edges=edges, roots=roots)
