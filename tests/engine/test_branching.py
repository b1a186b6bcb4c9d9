from itertools import product

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.lineage.arborescence import best_parents, marginals


def every_tree(edges, roots):
    files = range(len(roots))
    for parents in product([None, *files], repeat=len(roots)):
        graph = nx.DiGraph((parent, child) for child, parent in enumerate(parents) if parent is not None)
        if parents.count(None) == 1 and nx.is_directed_acyclic_graph(graph):
            yield (
                parents,
                sum(
                    roots[child] if parent is None else edges[parent, child]
                    for child, parent in enumerate(parents)
                ),
            )


@given(st.integers(2, 4), st.integers(0, 1000))
def test_decoding_and_confidence_agree_with_trying_every_tree(files, seed):
    rng = np.random.default_rng(seed)
    edges, roots = rng.normal(0, 4, (files, files)), rng.normal(0, 4, files)
    np.fill_diagonal(edges, -np.inf)
    if files > 2:
        edges[0, 2] = edges[2, 0] = -np.inf
    trees = dict(every_tree(edges, roots))

    assert tuple(best_parents(edges, roots)) == max(trees, key=trees.get)
    expected = np.zeros((files + 1, files))
    for parents, score in trees.items():
        for child, parent in enumerate(parents):
            expected[-1 if parent is None else parent, child] += np.exp(score)
    np.testing.assert_allclose(np.vstack(marginals(edges, roots)), expected / expected[-1].sum(), atol=1e-6)


def test_a_large_tree_is_recovered_from_noisy_scores():
    rng = np.random.default_rng(0)
    parents = [None, *(int(rng.integers(child)) for child in range(1, 80))]
    edges, roots = rng.normal(-4, 1, (80, 80)), np.r_[5, rng.normal(-4, 1, 79)]
    edges[parents[1:], range(1, 80)] = 5
    np.fill_diagonal(edges, -np.inf)
    assert best_parents(edges, roots) == parents
