"""The small networks that check ST-CCNN's verdicts by what it does not see."""

from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn

from ..evidence.capture import CAPTURE_WIDTH
from ..evidence.ink import INK_WIDTH
from ..evidence.pair import EVIDENCE_WIDTH
from ..evidence.shared_region import REGION_WIDTH
from .standardised import Standardised

_MEMBERS = 4


class Sharing(IntEnum):
    """Why two pictures agree in a part."""

    NOTHING_OWN = 0  # a logo, caption, frame or form; or one thing in two photographs
    FROM_COARSER = 1  # the part was cut out of the coarser picture, and pasted into the finer
    FROM_FINER = 2
    EDITED = 3  # one is the other, with something replaced


class Check(Standardised):
    """The mean of a few perceptrons, which disagree, and so stay in doubt, on pairs unlike any they know."""

    def __init__(self, inputs: int, hidden: int, classes: int = 2) -> None:
        super().__init__(inputs)
        self.members = nn.ModuleList(
            nn.Sequential(
                *(nn.Dropout(0.15), nn.Linear(inputs, hidden), nn.SiLU()),
                *(nn.Linear(hidden, hidden // 2), nn.SiLU(), nn.Linear(hidden // 2, classes - 1)),
            )
            for _ in range(_MEMBERS)
        )

    def opinions(self, evidence: Tensor) -> Tensor:
        """(B, inputs) -> (B, members, classes - 1): the log-odds of each other class against the first."""
        standard = self.standard(evidence).clamp(-6, 6)
        return torch.stack([member(standard) for member in self.members], 1)

    def forward(self, evidence: Tensor) -> Tensor:
        return self.opinions(evidence).mean(1)

    @torch.inference_mode()
    def log_odds(self, evidence: np.ndarray) -> list[float]:
        """For one pair: of each class against the first, which has 0."""
        return [0.0, *self(torch.from_numpy(evidence).float()[None])[0].tolist()]

    def chances(self, evidence: np.ndarray) -> list[float]:
        return torch.tensor(self.log_odds(evidence), dtype=torch.float64).softmax(0).tolist()


def capture_check() -> Check:
    """Tells separate shots from copies of one."""
    return Check(2 * EVIDENCE_WIDTH + CAPTURE_WIDTH, 96)


def ink_check() -> Check:
    """Tells two fillings of one form from copies of one."""
    return Check(INK_WIDTH, 48)


def region_check() -> Check:
    return Check(REGION_WIDTH, 96, len(Sharing))
