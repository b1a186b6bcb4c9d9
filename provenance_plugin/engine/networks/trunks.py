"""The trunks that ST-CCNN can be built on: our compact one, and the paper's ResNet34 and VGG16."""

import copy
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from ..core.errors import MissingWeights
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
    """ResNet's basic block. The compact trunk has its own, so that it needs no timm."""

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
    stem, stages, widths, sides = _from_timm(name, pretrained)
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


def _from_timm(name: TrunkName, pretrained: Path | None) -> _Parts:
    try:
        import timm
    except ModuleNotFoundError as error:
        raise MissingWeights(f"The {name} trunk needs Provenance's [trunks] extra.") from error
    model: Any = timm.create_model(name)
    if pretrained:
        load_into(model, pretrained)
        model.train()
    if name == TrunkName.RESNET34:
        stem = nn.Sequential(model.conv1, model.bn1, model.act1, model.maxpool)
        stages = [model.layer1, model.layer2, model.layer3, model.layer4]
        return stem, stages, (64, 64, 128, 256, 512), (56, 56, 28)
    ends = [at + 1 for at, layer in enumerate(model.features) if isinstance(layer, nn.MaxPool2d)]
    blocks = [nn.Sequential(*model.features[start:stop]) for start, stop in pairwise([0, *ends])]
    return blocks[0], list(blocks[1:]), (64, 128, 256, 512, 512), (112, 56, 28)
