"""The descriptor: statistics of a frozen trunk, projected so that copies land close together."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .mobilenet import STAGE_WIDTHS, MobileNet
from .standardised import Standardised

DIMENSIONS = 256
POOLED_WIDTH = 2 * sum(STAGE_WIDTHS[2:-1]) + STAGE_WIDTHS[-1]
_IMAGENET_LEVELS = ((123.7, 116.3, 103.5), (58.4, 57.1, 57.4))  # the mean and spread of each channel


def pool(trunk: MobileNet, pixels: Tensor) -> Tensor:
    """(B, H, W, 3) uint8 -> (B, POOLED_WIDTH)."""
    # Spelled out for a whole row, as broadcasting over three channels is slow.
    mean, spread = torch.tensor(_IMAGENET_LEVELS, device=pixels.device)[:, None].repeat(1, pixels.shape[2], 1)
    maps = trunk(pixels.float().sub_(mean).div_(spread).permute(0, 3, 1, 2))[2:]
    *middle, last = (features.float() for features in maps)  # their squares overflow half precision
    statistics = [last.clamp(min=1e-4).square().mean((2, 3)).pow(0.25)]
    for features in middle:
        average = features.mean((2, 3))
        statistics += [average, (features.square().mean((2, 3)) - average.square()).clamp(min=1e-6).pow(0.25)]
    return torch.cat(statistics, 1)


class Projection(Standardised):
    """A whitening that is solved for directly, plus a learned correction."""

    whitening: Tensor

    def __init__(self) -> None:
        super().__init__(POOLED_WIDTH)
        self.register_buffer("whitening", torch.zeros(POOLED_WIDTH, DIMENSIONS))
        last = nn.Linear(512, DIMENSIONS)
        nn.init.zeros_(last.weight)
        self.correction = nn.Sequential(nn.Dropout(0.2), nn.Linear(POOLED_WIDTH, 512), nn.GELU(), last)

    def forward(self, pooled: Tensor) -> Tensor:
        """(B, POOLED_WIDTH) -> (B, DIMENSIONS), of unit length."""
        standard = self.standard(pooled)
        return F.normalize((standard @ self.whitening + self.correction(standard)).float(), dim=-1)
