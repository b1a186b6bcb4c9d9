"""Graph convolutions on dense matrices, which suit trees of a few files.

Each takes features (trees, N, D) and a graph of 0 and 1. torch-geometric has the same layers, under the same
parameter names, but does not import beside the latest torch.
"""

import torch
from torch import Tensor, nn


def _linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.xavier_uniform_(layer.weight)
    return layer


def _symmetric_norm(adjacency: Tensor) -> Tensor:
    scale = adjacency.sum(2).clamp(min=1).rsqrt()
    return scale[:, :, None] * adjacency * scale[:, None]


class ChebConv(nn.Module):
    """Defferrard et al., 2016, of degree 2. The graph is (trees, N, N), with no self-links."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lins = nn.ModuleList(_linear(inputs, outputs) for _ in range(3))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, features: Tensor, graph: Tensor) -> Tensor:
        laplacian = -_symmetric_norm(graph)  # scaled so that its eigenvalues lie in -1..1
        zeroth, first, second = (layer(features) for layer in self.lins)
        return zeroth - second + laplacian @ (first + 2 * laplacian @ second) + self.bias


class GCNConv(nn.Module):
    """Kipf and Welling, 2017. The graph is (trees, N, N), with no self-links."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin, self.bias = _linear(inputs, outputs), nn.Parameter(torch.zeros(outputs))

    def forward(self, features: Tensor, graph: Tensor) -> Tensor:
        return self.mixing(graph) @ self.lin(features) + self.bias

    def mixing(self, graph: Tensor) -> Tensor:
        return _symmetric_norm(graph + torch.eye(graph.shape[1], device=graph.device))


class HypergraphConv(GCNConv):
    """Bai et al., 2021. The graph is (trees, N, hyperedges)."""

    def mixing(self, graph: Tensor) -> Tensor:
        """Each hyperedge takes the mean of its files, and each file the mean of its hyperedges."""
        to_files, to_edges = (graph / graph.sum(axis, keepdim=True).clamp(min=1) for axis in (2, 1))
        return to_files @ to_edges.mT
