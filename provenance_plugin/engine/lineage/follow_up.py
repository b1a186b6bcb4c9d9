"""Which further pairs to compare in a tree so large that shortlists only sample it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import networkx as nx
import numpy as np

from ..core.geometry import inverse
from ..core.kinship import Placements
from ..core.library import Pair, pair_of
from ..core.records import Digest, Picture, Verdict
from ..retrieval.candidates import ENOUGH_MATCHES
from .edit_distance import Sketches

RIVALS = 8  # for each file's parent
_WEIGHT_OF_CHILDREN = 0.3  # Files that have children tend to have more.
_CHILDREN_AT_ONCE = 256


def pairs_called_for(
    pictures: Mapping[Digest, Picture], placements: Placements, verdicts: Mapping[Pair, Verdict]
) -> list[Pair]:
    """Each file with its likeliest parents. The best of all come first, as they change who the next are."""
    heads = {digest: place for digest, place in sorted(placements.items()) if not place.stand_in}
    sizes = Counter(place.root for place in heads.values())
    # The whole family takes part, as a branch that has met only its cousins can pass for another shot.
    roots = {
        heads[root].family: root for root, size in reversed(sizes.most_common()) if size > ENOUGH_MATCHES + 1
    }
    children: dict[Digest, list[Digest]] = defaultdict(list)
    for digest, place in heads.items():
        if place.parent:
            children[place.parent].append(digest)
    links = nx.Graph(
        (a, b)
        for (a, b), verdict in sorted(verdicts.items())
        if verdict.related and verdict.alignment and a in heads and b in heads
        if heads[a].family == heads[b].family and heads[a].family in roots
    )
    offers: list[tuple[int, Pair]] = []
    for root in filter(links.has_node, roots.values()):
        alignments = {root: np.eye(3)}
        for known, new in nx.bfs_edges(links, root):
            verdict = verdicts[pair_of(known, new)]
            step = np.reshape(verdict.alignment, (3, 3))
            alignments[new] = (step if verdict.a == known else inverse(step)) @ alignments[known]
        sketches = Sketches([pictures[digest] for digest in alignments], list(alignments.values()))
        offers += _likeliest_parents(list(alignments), sketches, placements, children)
    return [pair for _, pair in sorted(offers)]


def _likeliest_parents(
    tree: list[Digest], sketches: Sketches, placements: Placements, children: Mapping[Digest, list[Digest]]
) -> Iterator[tuple[int, Pair]]:
    """Pairs, each with its rank. The first of `tree` is the root, which is never ruled out."""
    number = {digest: at for at, digest in enumerate(tree)}
    head_start = _WEIGHT_OF_CHILDREN * np.log1p([len(children.get(digest, ())) for digest in tree])
    for start in range(0, len(tree), _CHILDREN_AT_ONCE):
        rows = sketches.edits_to(slice(start, start + _CHILDREN_AT_ONCE))
        for child, edits in zip(tree[start:], rows, strict=False):
            parent = placements[child].parent
            is_possible = edits <= (edits[number[parent]] if parent in number else np.inf)
            is_possible[[number[own] for own in (child, *children.get(child, ())) if own in number]] = False
            ranked = np.argsort(edits - head_start, kind="stable")
            for rank, other in enumerate(ranked[is_possible[ranked] | (ranked == 0)][:RIVALS]):
                if tree[other] != child:
                    yield rank, pair_of(child, tree[other])
