"""Which further pairs to compare in a tree so large that shortlists only sample it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import chain

import networkx as nx
import numpy as np
import torch
from cachetools import LRUCache

from ..core.geometry import inverse
from ..core.kinship import Placements
from ..core.library import Pair, pair_of
from ..core.records import Digest, Picture, Verdict
from ..evidence.sketch import Sketch, Sketches, draw_sketches
from ..networks.ranker import ParentRanker
from ..networks.weights import Weights, load_into
from ..retrieval.candidates import LARGEST_SMALL_TREE
from ..runtime.cores import shared_out
from ..runtime.subprocesses import Caller
from .odds import head_start

RIVALS = 8  # at most, for each file's parent
# A rival is measured if its chance is this share, or more, of that of the parent that the file has now.
_WORTH_MEASURING = 0.03
_FILES_AT_ONCE = 64
_REMEMBERED_SKETCHES = 2000  # about 80 MB


class LikeliestParents:
    def __init__(self, weights: Weights, threads: Executor, in_subprocess: Caller) -> None:
        self._threads, self._in_subprocess, self._ranker = threads, in_subprocess, ParentRanker()
        load_into(self._ranker, weights.trained("ranker"))
        self._recent: LRUCache[Pair, Sketch] = LRUCache(_REMEMBERED_SKETCHES)  # by root and file

    def pairs(
        self, pictures: Mapping[Digest, Picture], placements: Placements, verdicts: Mapping[Pair, Verdict]
    ) -> list[Pair]:
        """Each file with its likeliest parents. The best come first, as they change who the next are."""
        offers: list[tuple[float, Pair]] = []
        for alignments in _large_families(placements, verdicts):
            files = [pictures[digest] for digest in alignments]
            sketches = Sketches(files, self._sketches(files, alignments))
            offers += self._offers(list(alignments), sketches, placements)
        return [pair for _, pair in sorted(offers)]

    def _sketches(self, files: Sequence[Picture], alignments: Mapping[Digest, np.ndarray]) -> list[Sketch]:
        root = files[0]

        def draw(some: Sequence[Picture]) -> list[Sketch]:
            previews, to_each = [file.preview for file in some], [alignments[file.digest] for file in some]
            return self._in_subprocess(draw_sketches, root.preview, previews, to_each)

        keys = [(root.digest, file.digest) for file in files]
        found = {key: self._recent[key] for key in keys if key in self._recent}
        lacking = {key: file for key, file in zip(keys, files, strict=True) if key not in found}
        drawn = self._threads.map(draw, shared_out(list(lacking.values()), _FILES_AT_ONCE))
        found |= dict(zip(lacking, chain(*drawn), strict=True))
        self._recent.update(found)
        return [found[key] for key in keys]

    def _offers(
        self, tree: list[Digest], sketches: Sketches, placements: Placements
    ) -> Iterator[tuple[float, Pair]]:
        """Pairs, each with its surprisal."""
        number = {digest: at for at, digest in enumerate(tree)}
        parents = np.array([number.get(placements[digest].parent or "", -1) for digest in tree])
        children_of = np.bincount(parents[parents >= 0], minlength=len(tree))

        @torch.inference_mode()
        def offers_for(some: Sequence[int]) -> list[tuple[float, Pair]]:
            children, offers = np.array(some), []
            scores = self._ranker(*map(torch.from_numpy, (sketches.evidence(children), children))).numpy()
            for child, own in zip(children, scores, strict=True):
                other_children = children_of - (np.arange(len(tree)) == parents[child])
                logits = own + head_start(other_children)
                surprisals = np.logaddexp.reduce(logits) - logits
                limit = (
                    surprisals[parents[child]] - np.log(_WORTH_MEASURING) if parents[child] >= 0 else np.inf
                )
                offers += [
                    (surprisals[other], pair_of(tree[child], tree[other]))
                    for other in np.argsort(surprisals, kind="stable")[:RIVALS]
                    if surprisals[other] < limit
                ]
            return offers

        return chain(*self._threads.map(offers_for, shared_out(range(len(tree)), _FILES_AT_ONCE)))


def _large_families(
    placements: Placements, verdicts: Mapping[Pair, Verdict]
) -> Iterator[dict[Digest, np.ndarray]]:
    """For each, the alignment from the root of its largest tree to each file. The root comes first."""
    heads = {digest: place for digest, place in sorted(placements.items()) if not place.stand_in}
    sizes = Counter(place.root for place in heads.values())
    # The whole family takes part, as a branch that has met only its cousins can pass for another shot.
    roots = {
        heads[root].family: root for root, size in reversed(sizes.most_common()) if size > LARGEST_SMALL_TREE
    }
    links = nx.Graph(
        (a, b)
        for (a, b), verdict in sorted(verdicts.items())
        if verdict.related and verdict.alignment and a in heads and b in heads
        if heads[a].family == heads[b].family and heads[a].family in roots
    )
    for root in filter(links.has_node, roots.values()):
        alignments = {root: np.eye(3)}
        for known, new in nx.bfs_edges(links, root):
            verdict = verdicts[pair_of(known, new)]
            step = np.reshape(verdict.alignment, (3, 3))
            alignments[new] = (step if verdict.a == known else inverse(step)) @ alignments[known]
        yield alignments
