from collections.abc import Sequence

import networkx as nx
import numpy as np

from ...core.records import Picture
from ...evidence.pair import dissimilarity
from .base import Evidence, Method, TreeScores


class OrientedKruskal(Method):
    """The baseline: take edges from the least dissimilar up, wherever they keep the result a forest."""

    def score(self, tree: Sequence[Picture], evidence: Evidence) -> TreeScores:
        parents: list[int | None] = [None] * len(tree)
        joined = nx.utils.UnionFind()
        # A file becomes less likely to be the root the earlier it is given a parent.
        root_ranks = np.zeros(len(tree))
        for parent, child in sorted(evidence, key=lambda edge: dissimilarity(evidence[edge])):
            if parents[child] is None and joined[parent] != joined[child]:
                root_ranks[child] = parents.count(None) - 1
                parents[child] = parent
                joined.union(parent, child)
        return TreeScores.of_tree(parents, root_ranks, evidence)
