"""The graph network that reads a whole tree's pair evidence at once.

One pair can seldom tell a parent from a grandparent, but rivals for one child can be ranked, so
each edge is judged against the others that meet it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..core.records import EDIT_KINDS
from ..evidence.pair import EVIDENCE_WIDTH
from .standardised import Standardised

DEPTHS = 5  # the last stands for all deeper ones
_WIDTH = 96
_ROUNDS = 3
_MEMBERS = 3
SCORE_LIMIT = 14.0


class Scores(NamedTuple):
    """Edge and root scores add up to the log-odds of a tree."""

    edges: Tensor  # (E,)
    roots: Tensor  # (N,)
    lineal: Tensor  # (E,) logits that either end descends from the other, as siblings do not
    depths: Tensor  # (N, DEPTHS) logits
    edits: Tensor  # (E, len(EDIT_KINDS)) logits


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def _reverse(edges: Tensor) -> Tensor:
    return edges.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)


def _by_file(edges: Tensor, ends: Tensor, files: int, how: str) -> Tensor:
    """(E, C) -> (files, C)."""
    rows = ends[:, None].expand_as(edges)
    return edges.new_zeros(files, edges.shape[1]).scatter_reduce(0, rows, edges, how, include_self=False)


class _Round(nn.Module):
    """Each file sums up its rival parents and children; then each edge sees both its ends."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.to_message = nn.Linear(2 * _WIDTH, _WIDTH)
        self.to_node = _mlp(3 * _WIDTH, _WIDTH, _WIDTH)
        self.to_edge = _mlp(4 * _WIDTH, 2 * _WIDTH, _WIDTH)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        normal = self.norm(edges)
        both_ways = torch.cat([normal, _reverse(normal)], 1)
        messages = nn.functional.silu(self.to_message(both_ways))
        heard = (_by_file(messages, ends[1], len(nodes), how) for how in ("mean", "amax"))
        nodes = nodes + self.to_node(torch.cat([nodes, *heard], 1))
        return nodes, edges + self.to_edge(torch.cat([both_ways, nodes[ends[0]], nodes[ends[1]]], 1))


class Member(Standardised):
    def __init__(self) -> None:
        super().__init__(EVIDENCE_WIDTH)
        self.encode = nn.Sequential(nn.Dropout(0.05), _mlp(3 * EVIDENCE_WIDTH, 2 * _WIDTH, _WIDTH))
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.read_edge = nn.Sequential(nn.LayerNorm(_WIDTH), _mlp(_WIDTH, _WIDTH, 2 + len(EDIT_KINDS)))
        self.read_node = nn.Sequential(nn.LayerNorm(_WIDTH), _mlp(_WIDTH, _WIDTH, 1 + DEPTHS))

    def forward(self, evidence: Tensor, ends: Tensor, files: int) -> Scores:
        """(E, EVIDENCE_WIDTH), and (2, E) of parent and child. Edge 2k + 1 is edge 2k reversed."""
        own = self.standard(evidence).clamp(-6, 6)
        behind_best_rival = own - _by_file(own, ends[1], files, "amin")[ends[1]]
        # The true parent often wins by a hair, which the square root magnifies.
        edges = self.encode(torch.cat([own, _reverse(own), behind_best_rival.sqrt()], 1))
        nodes = edges.new_zeros(files, _WIDTH)
        for one_round in self.rounds:
            nodes, edges = one_round(nodes, edges, ends)
        by_edge, by_node = self.read_edge(edges).float(), self.read_node(nodes).float()
        lineal = by_edge[:, 1] + _reverse(by_edge[:, 1])
        return Scores(_bound(by_edge[:, 0]), _bound(by_node[:, 0]), lineal, by_node[:, 1:], by_edge[:, 2:])


def _bound(scores: Tensor) -> Tensor:
    """Keeps the matrix-tree determinant well conditioned."""
    return SCORE_LIMIT * torch.tanh(3 * scores / SCORE_LIMIT)


class LineageNetwork(nn.Module):
    """The mean of a few members. Each alone errs on different close calls, and they cost little to run."""

    temperature: Tensor  # fitted after training, so that confidences are calibrated

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("temperature", torch.ones(()))
        self.members = nn.ModuleList(Member() for _ in range(_MEMBERS))

    def opinions(self, evidence: Tensor, ends: Tensor, files: int) -> list[Scores]:
        return [member(evidence, ends, files) for member in self.members]

    def forward(self, evidence: Tensor, ends: Tensor, files: int) -> Scores:
        return self.agreed(self.opinions(evidence, ends, files))

    def agreed(self, opinions: list[Scores]) -> Scores:
        edges, roots, lineal, *rest = (torch.stack(scores).mean(0) for scores in zip(*opinions, strict=True))
        return Scores(edges / self.temperature, roots / self.temperature, lineal / self.temperature, *rest)
