"""Tells two frames from a fixed camera from two copies of one frame, by their noise.

In a preview they look the same. At full resolution, copies share their sensor noise and frames do not.
"""

import torch
from torch import Tensor, nn

from ..evidence.pair import EVIDENCE_WIDTH
from .standardised import Standardised


class SeparateShots(Standardised):
    def __init__(self) -> None:
        super().__init__(EVIDENCE_WIDTH)
        self.each_way = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(EVIDENCE_WIDTH, 96), nn.SiLU(), nn.Linear(96, 48)
        )
        self.decide = nn.Sequential(nn.Linear(96, 48), nn.SiLU(), nn.Linear(48, 1))

    def forward(self, evidence: Tensor) -> Tensor:
        """(B, 2, EVIDENCE_WIDTH) -> (B,) logits that the two are separate captures, whichever is first."""
        ways = self.each_way(self.standard(evidence).clamp(-6, 6))
        return self.decide(torch.cat([ways.amin(1), ways.amax(1)], 1))[:, 0]
