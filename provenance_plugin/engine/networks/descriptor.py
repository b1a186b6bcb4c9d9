"""The descriptor: statistics of a fine-tuned trunk, projected so that copies land close together."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .mobilenet import STAGE_WIDTHS, MobileNet
from .standardised import Standardised
from .weights import Weights, load_into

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


class DescriptorNetwork(Standardised):
    """The trunk, then a whitening that training starts by solving for, plus a correction."""

    def __init__(self) -> None:
        super().__init__(POOLED_WIDTH)
        self.whitening = nn.Parameter(torch.zeros(POOLED_WIDTH, DIMENSIONS))
        last = nn.Linear(512, DIMENSIONS)
        nn.init.zeros_(last.weight)
        self.correction = nn.Sequential(nn.Dropout(0.2), nn.Linear(POOLED_WIDTH, 512), nn.GELU(), last)
        self.trunk: MobileNet

    @classmethod
    def load(cls, weights: Weights) -> DescriptorNetwork:
        network, path = cls(), weights.trained("descriptor")
        if weights.needs_hub_trunk():
            load_into(network, path)
            network.trunk = MobileNet.pretrained(weights.trunk())
        else:
            network.trunk = MobileNet()
            load_into(network, path)
        return network

    def forward(self, pixels: Tensor) -> Tensor:
        """(B, H, W, 3) uint8 -> (B, DIMENSIONS), of unit length."""
        standard = self.standard(pool(self.trunk, pixels))
        return F.normalize((standard @ self.whitening + self.correction(standard)).float(), dim=-1)
