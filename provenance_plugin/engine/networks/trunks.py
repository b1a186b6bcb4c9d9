"""The trunks that ST-CCNN can be built on: our compact one, and the paper's ResNet34 and VGG16."""

import copy
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F

from ..core.records import TrunkName
from ..registration.pair_view import MAP_SIDE
from .weights import load_into

HUB_REPOSITORIES = {TrunkName.RESNET34: "timm/resnet34.a1_in1k", TrunkName.VGG16: "timm/vgg16.tv_in1k"}


@dataclass(frozen=True)
class Trunk:
    """A stem and four stages for the image streams, and four more stages for the cross stream."""

    stem: nn.Sequential  # begins with a convolution
    stages: list[nn.Module]
    widths: tuple[int, ...]  # after the stem, then after each stage
    sides: tuple[int, ...]  # of the feature maps that enter the first three stages
    cross_stages: list[nn.Module]
    cross_widths: list[tuple[int, int]]  # into and out of each


def normalised_conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):
    """ResNet's basic block, with its layers named as in the hub's checkpoint."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = normalised_conv(inputs, outputs, 3, stride)
        self.conv2, self.bn2 = normalised_conv(outputs, outputs, 3)
        self.downsample = (
            nn.Identity()
            if stride == 1 and inputs == outputs
            else normalised_conv(inputs, outputs, 1, stride)
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


def build_trunk(name: TrunkName, pretrained: Path | None) -> Trunk:
    if name == TrunkName.COMPACT:
        return _compact()
    stem, stages, widths, sides = _resnet34(pretrained) if name == TrunkName.RESNET34 else _vgg16(pretrained)
    return Trunk(stem, stages, widths, sides, copy.deepcopy(stages), list(pairwise(widths)))


def _compact() -> Trunk:
    widths, cross_widths, strides = (16, 16, 24, 32, 48), (24, 40, 64, 80), (1, 2, 2, 2)
    return Trunk(
        stem=nn.Sequential(*normalised_conv(1, widths[0], 7, 4), nn.ReLU()),
        stages=[_Residual(*ends, stride) for ends, stride in zip(pairwise(widths), strides, strict=True)],
        widths=widths,
        sides=(MAP_SIDE, MAP_SIDE, MAP_SIDE // 2),
        cross_stages=[
            _Residual(width, width, stride) for width, stride in zip(cross_widths, strides, strict=True)
        ],
        cross_widths=[(width, width) for width in cross_widths],
    )


_Parts = tuple[nn.Sequential, list[nn.Module], tuple[int, ...], tuple[int, ...]]


def _resnet34(pretrained: Path | None) -> _Parts:
    widths = (64, 64, 128, 256, 512)
    convolution, norm = normalised_conv(3, widths[0], 7, 2)
    stages: list[nn.Module] = [
        nn.Sequential(
            _Residual(inputs, outputs, outputs // inputs),
            *(_Residual(outputs, outputs, 1) for _ in range(blocks - 1)),
        )
        for (inputs, outputs), blocks in zip(pairwise(widths), (3, 4, 6, 3), strict=True)
    ]
    if pretrained:
        layers = {f"layer{number}": stage for number, stage in enumerate(stages, 1)}
        load_into(nn.ModuleDict({"conv1": convolution, "bn1": norm, **layers}), pretrained, ignoring=("fc.",))
    return nn.Sequential(convolution, norm, nn.ReLU(), nn.MaxPool2d(3, 2, 1)), stages, widths, (56, 56, 28)


def _vgg16(pretrained: Path | None) -> _Parts:
    widths = (64, 128, 256, 512, 512)
    blocks = []
    for (inputs, outputs), convolutions in zip(pairwise((3, *widths)), (2, 2, 3, 3, 3), strict=True):
        block = nn.Sequential()
        for index in range(convolutions):
            block.extend([nn.Conv2d(outputs if index else inputs, outputs, 3, padding=1), nn.ReLU()])
        blocks.append(block.append(nn.MaxPool2d(2)))
    if pretrained:
        features = nn.Sequential(*(layer for block in blocks for layer in block))
        load_into(nn.ModuleDict({"features": features}), pretrained, ignoring=("pre_logits.", "head."))
    return blocks[0], list(blocks[1:]), widths, (112, 56, 28)
