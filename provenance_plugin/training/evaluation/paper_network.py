"""The depth network and the graphs of the phylogeny paper's published code.

Its test graph is made from the order of the files, so none of this may reach the engine.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import trange

from ...engine.networks.depth import DEPTHS, SIDE

_DEGREE = 3
_HIDDEN = 16
_EPOCHS = 100


def triangular_graph(distances: np.ndarray) -> np.ndarray:
    """(N, N), between PRNU -> (N, N) of bool, in which no file points to an earlier one.

    A file points to itself and to all that follow it. The pixels only shorten that run, for an early file
    that has few near neighbours.
    """
    files = np.arange(len(distances))
    ranks = np.argsort(-(distances < distances.mean()).sum(1), kind="stable").argsort()
    last = np.where(ranks <= files + 1, files[-1], np.maximum(files[-1] - ranks, files))
    return (files[:, None] <= files) & (files <= last[:, None])


class DirectedChebNet(nn.Module):
    """Unlike the engine's, it takes a directed graph, and counts self-links in a file's degree."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = (
            nn.Parameter(
                torch.stack([nn.init.xavier_uniform_(torch.empty(size)) for _ in range(_DEGREE + 1)])
            )
            for size in ((SIDE * SIDE, _HIDDEN), (_HIDDEN, DEPTHS))
        )

    def forward(self, pixels: Tensor, graphs: Tensor) -> Tensor:
        """(trees, N, D), and (trees, N, N) with self-links -> (trees, N, DEPTHS) logits."""
        terms = _chebyshev_terms(graphs.float())

        def convolve(features: Tensor, weights: Tensor) -> Tensor:
            projected = torch.einsum("tjd,kdh->tkjh", F.dropout(features, 0.5, self.training), weights)
            return (terms @ projected).sum(1)

        return convolve(convolve(F.normalize(pixels, p=1, dim=2), self.first).relu(), self.second)


def _chebyshev_terms(graphs: Tensor) -> Tensor:
    """(trees, N, N) -> (trees, _DEGREE + 1, N, N). A file hears from the files that point to it."""
    scale, identity = graphs.sum(2).rsqrt(), torch.eye(graphs.shape[1]).expand_as(graphs)
    # That code divides the Laplacian by an estimate of its largest eigenvalue, which comes to about 1.
    scaled = 2 * (identity - scale[:, :, None] * graphs.mT * scale[:, None]) - identity
    terms = [identity, scaled]
    while len(terms) <= _DEGREE:
        terms.append(2 * scaled @ terms[-1] - terms[-2])
    return torch.stack(terms, 1)


def trained_on_true_graphs(pixels: Tensor, graphs: Tensor) -> DirectedChebNet:
    """In `graphs`, each file points to itself and to its descendants, so they spell out the depths."""
    network, depths = DirectedChebNet(), graphs.sum(1) - 1
    optimiser = torch.optim.Adam([network.second], lr=0.01)
    optimiser.add_param_group({"params": [network.first], "weight_decay": 5e-4})
    for _ in trange(_EPOCHS, desc="Training the paper's network", leave=False):
        optimiser.zero_grad()
        F.cross_entropy(network(pixels, graphs).flatten(0, 1), depths.flatten()).backward()
        optimiser.step()
    return network.eval()
