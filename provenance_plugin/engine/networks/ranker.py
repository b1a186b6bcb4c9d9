"""Ranks the files of a large tree as parents of one of them, before any of those pairs is measured."""

import torch
from torch import Tensor, nn

from ..evidence.sketch import SKETCH_WIDTH
from .standardised import Standardised


class ParentRanker(Standardised):
    def __init__(self) -> None:
        super().__init__(SKETCH_WIDTH)
        self.score = nn.Sequential(
            nn.Linear(SKETCH_WIDTH, 64), nn.ReLU(), nn.Linear(64, 24), nn.ReLU(), nn.Linear(24, 1)
        )

    def forward(self, evidence: Tensor, children: Tensor) -> Tensor:
        """(C, N, SKETCH_WIDTH), and each child's own place among the N -> (C, N) logits."""
        logits = self.score(self.standard(evidence).clamp(-6, 6))[..., 0]
        return logits.scatter(1, children[:, None], -torch.inf)
