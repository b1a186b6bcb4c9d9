"""From edge scores to one tree, and to the probability of each edge over all possible trees."""

from contextlib import suppress

import networkx as nx
import numpy as np
import torch
from torch import Tensor

_LARGE_TREE = 40
_LIKELY = 1e-4


def log_partition(edges: Tensor, roots: Tensor) -> Tensor:
    """Log of the summed weight of all single-rooted trees, by the matrix-tree theorem (Koo et al., 2007).

    `edges` is (..., N, N) scores, parent by child, with -inf for no edge; `roots` is (..., N).
    """
    edges, roots = edges.double(), roots.double()
    # Every tree gives each file one parent or makes it the root, so each column can be rescaled.
    peaks = torch.maximum(edges.amax(-2), roots).detach()
    weights = (edges - peaks.unsqueeze(-2)).exp()
    laplacian = torch.diag_embed(weights.sum(-2)) - weights
    laplacian = torch.cat([(roots - peaks).exp().unsqueeze(-2), laplacian[..., 1:, :]], -2)
    return torch.slogdet(laplacian).logabsdet + peaks.sum(-1)


def marginals(edges: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each edge, (..., N, N), and of each root, (..., N)."""
    with torch.enable_grad():
        scores = [torch.tensor(side, dtype=torch.float64, requires_grad=True) for side in (edges, roots)]
        of_edges, of_roots = torch.autograd.grad(log_partition(*scores).sum(), scores)
    return of_edges.numpy().clip(0, 1), of_roots.numpy().clip(0, 1)


def best_parents(edges: np.ndarray, roots: np.ndarray) -> list[int | None]:
    """Each file's parent in the single-rooted tree of highest score; in a large tree, of likeliest edges."""
    if len(roots) == 2 and np.isfinite(max(trees := roots + edges[[0, 1], [1, 0]])):
        return [None, 0] if trees[0] >= trees[1] else [1, None]  # Most trees are pairs, and networkx is slow.
    if len(roots) > _LARGE_TREE:
        # networkx copies the graph for each cycle that it contracts. Once the root is settled, the likeliest
        # edges form hardly any.
        chances, root_chances = marginals(edges, roots)
        is_root = np.arange(len(roots)) == root_chances.argmax()
        with suppress(nx.NetworkXException):  # the likely edges alone do not span the tree
            likely = np.where((chances > _LIKELY) & ~is_root, chances, -np.inf)
            return _optimum_branching(likely, np.where(is_root, 0, -np.inf))
    return _optimum_branching(edges, roots)


def _optimum_branching(edges: np.ndarray, roots: np.ndarray) -> list[int | None]:
    possible = np.isfinite(edges)
    # A second root must cost more than any choice of edges could gain.
    toll = len(roots) * (np.ptp(np.r_[edges[possible], roots[np.isfinite(roots)]]) + 1)
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(
        (-1, int(child), float(roots[child] - toll)) for child in np.flatnonzero(np.isfinite(roots))
    )
    graph.add_weighted_edges_from((int(a), int(b), float(edges[a, b])) for a, b in np.argwhere(possible))
    parents = {child: parent for parent, child in nx.maximum_spanning_arborescence(graph).edges}
    return [None if parents[child] < 0 else parents[child] for child in range(len(roots))]
