"""ST-CCNN, the spatial transformer comparing CNN, on a compact trunk.

As in the paper, two image streams share their weights, spatial transformers act on the shallow
stages of one of them, and a cross stream fuses both at every stage. Beyond the paper, the pair
arrives registered, the cross stream starts from maps of local agreement, and there are three classes.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..matching.pair_view import GEOMETRY_WIDTH, MAP_CHANNELS, MAP_SIDE

CLASSES = ("unrelated", "same-scene", "derivative")
_IMAGE_WIDTHS = (16, 16, 24, 32, 48)  # the stem, then four stages
_CROSS_WIDTHS = (MAP_CHANNELS, 24, 40, 64, 80)
_STRIDES = (1, 2, 2, 2)
_TRANSFORMED_STAGES = 3


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_conv(inputs, outputs, 3, stride), nn.ReLU(), _conv(outputs, outputs, 3))
        self.shortcut = (
            nn.Identity() if stride == 1 and inputs == outputs else _conv(inputs, outputs, 1, stride)
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.body(x) + self.shortcut(x))


class SpatialTransformer(nn.Module):
    """Regresses an affine map from a feature map, and resamples the feature map by it."""

    def __init__(self, width: int, side: int) -> None:
        super().__init__()
        regress = nn.Linear(16, 6)
        nn.init.zeros_(regress.weight)  # so that training starts from the identity
        nn.init.zeros_(regress.bias)
        self.localise = nn.Sequential(
            *(nn.Conv2d(width, 8, 3, 2, 1), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(8, 16, 3, 1, 1), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()),
            nn.Flatten(),
            *(nn.Linear(16 * ((side + 4) // 8) ** 2, 32), nn.ReLU(), nn.Linear(32, 16), nn.ReLU(), regress),
        )

    def forward(self, x: Tensor) -> Tensor:
        """(B, C, H, W) -> the same."""
        # Registration has done the large moves; what is left is bounded, which keeps training stable.
        theta = torch.eye(2, 3, device=x.device) + 0.15 * self.localise(x).float().tanh().view(-1, 2, 3)
        grid = F.affine_grid(theta, list(x.shape), align_corners=False)
        return F.grid_sample(x.float(), grid, padding_mode="border", align_corners=False).to(x.dtype)


class STCCNN(nn.Module):
    temperature: Tensor  # fitted after training, so that the outputs are calibrated

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_conv(1, _IMAGE_WIDTHS[0], 7, 4), nn.ReLU())
        self.transformers = nn.ModuleList()
        self.image_stages = nn.ModuleList()
        self.cross_stages = nn.ModuleList()
        side = MAP_SIDE
        for stage, stride in enumerate(_STRIDES):
            image, cross = _IMAGE_WIDTHS[stage], _CROSS_WIDTHS[stage + 1]
            self.transformers.append(
                SpatialTransformer(image, side) if stage < _TRANSFORMED_STAGES else nn.Identity()
            )
            self.image_stages.append(_Residual(image, _IMAGE_WIDTHS[stage + 1], stride))
            fuse = _conv(2 * image + _CROSS_WIDTHS[stage], cross, 1)
            self.cross_stages.append(nn.Sequential(fuse, nn.ReLU(), _Residual(cross, cross, stride)))
            side //= stride
        self.fuse = nn.Sequential(_conv(2 * _IMAGE_WIDTHS[-1] + _CROSS_WIDTHS[-1], 96, 1), nn.ReLU())
        self.geometry = nn.Sequential(
            nn.BatchNorm1d(GEOMETRY_WIDTH), nn.Linear(GEOMETRY_WIDTH, 64), nn.ReLU()
        )
        self.classify = nn.Sequential(
            nn.Linear(96 + 64, 96), nn.ReLU(), nn.Dropout(0.1), nn.Linear(96, len(CLASSES))
        )
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, streams: Tensor, maps: Tensor, geometry: Tensor) -> Tensor:
        """A batch of `PairView`s: (B, 2, 96, 96) uint8, (B, MAP_CHANNELS, 24, 24), (B, GEOMETRY_WIDTH).

        Returns (B, 3) logits for CLASSES.
        """
        both = (torch.cat([streams[:, :1], streams[:, 1:]]).float() - 128) / 40
        both = self.stem(both).contiguous(memory_format=torch.channels_last)
        cross = maps.to(both.dtype).contiguous(memory_format=torch.channels_last)
        for transform, image_stage, cross_stage in zip(
            self.transformers, self.image_stages, self.cross_stages, strict=True
        ):
            left, right = both.chunk(2)
            right = transform(right).contiguous(memory_format=torch.channels_last)
            cross = cross_stage(torch.cat([left, right, cross], 1))
            both = image_stage(torch.cat([left, right]))
        pooled = self.fuse(torch.cat([*both.chunk(2), cross], 1)).mean((2, 3))
        logits: Tensor = self.classify(torch.cat([pooled, self.geometry(geometry)], 1))
        return logits.float() / self.temperature
