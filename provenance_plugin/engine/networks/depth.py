"""The phylogeny paper's three graph networks, each of which labels a tree's files with their depth."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..core.records import MethodName
from .graph_layers import ChebConv, GCNConv, HypergraphConv

SIDE = 96
DEPTHS = 5  # the deepest of the paper's training shapes
_PIXELS = SIDE * SIDE
_PRNU = _PIXELS - (SIDE // 16) ** 2  # the residual has nothing in the coarsest wavelet band
_NEIGHBOURS = 5


def squared_distances(rows: Tensor) -> Tensor:
    """(..., N, D) -> (..., N, N)."""
    return torch.cdist(rows, rows).square()


def near_pairs(distances: Tensor) -> Tensor:
    """(trees, N, N) -> whether two different files are nearer than the mean of their tree."""
    others = ~torch.eye(distances.shape[1], dtype=torch.bool, device=distances.device)
    return others & (distances < distances[:, others].mean(1)[:, None, None])


class DepthNetwork(nn.Module):
    """Two graph convolutions. A tree's graph comes from its pictures alone, in training as in use."""

    def __init__(
        self, convolution: Callable[[int, int], nn.Module], inputs: int = _PRNU, hidden: int = 16
    ) -> None:
        super().__init__()
        self.first, self.second = convolution(inputs, hidden), convolution(hidden, DEPTHS)

    def graph(self, pixels: Tensor, prnu: Tensor) -> tuple[Tensor, Tensor]:
        return prnu, near_pairs(squared_distances(prnu)).float()

    def forward(self, pixels: Tensor, prnu: Tensor) -> Tensor:
        """(trees, N, D) each -> (trees * N, DEPTHS) logits."""
        features, graph = self.graph(pixels, prnu)
        hidden = self.first(F.normalize(features, dim=2), graph).relu()
        return self.second(F.dropout(hidden, 0.5, self.training), graph).flatten(0, 1)


class HypergraphDepthNetwork(DepthNetwork):
    def __init__(self) -> None:
        super().__init__(HypergraphConv, _PIXELS + _PRNU, hidden=128)

    def graph(self, pixels: Tensor, prnu: Tensor) -> tuple[Tensor, Tensor]:
        """Each file's nearest neighbours form one hyperedge by pixels and another by PRNU."""
        incidence = [squared_distances(rows).argsort(1).argsort(1) < _NEIGHBOURS for rows in (pixels, prnu)]
        return torch.cat([pixels, prnu], 2), torch.cat(incidence, 2).float()


DEPTH_NETWORKS: dict[MethodName, Callable[[], DepthNetwork]] = {
    MethodName.PAPER: partial(DepthNetwork, ChebConv),
    MethodName.PAPER_GCN: partial(DepthNetwork, GCNConv),
    MethodName.PAPER_HGNN: HypergraphDepthNetwork,
}
