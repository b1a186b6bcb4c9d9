"""Makes MobileNet several times quicker to train on a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from ..engine.networks.mobilenet import MobileNet, fold_batch_norms

_FROZEN_STAGES = 2  # They see only edges and colours, and would take half of the time.


@contextmanager
def quick_to_train(trunk: MobileNet) -> Iterator[None]:
    """Its first stages stay as they are, and so do the depthwise filters, whose gradients are slow."""
    stem, stages = (trunk.conv_stem, trunk.bn1), trunk.blocks[:_FROZEN_STAGES]
    trunk.conv_stem, trunk.bn1 = fuse_conv_bn_eval(*stem), nn.Identity()  # type: ignore[assignment]
    trunk.conv_stem.requires_grad_(False)
    for at, stage in enumerate(stages):
        trunk.blocks[at] = deepcopy(stage)
        fold_batch_norms(trunk.blocks[at])
        trunk.blocks[at].requires_grad_(False)
    freeze_depthwise(trunk.blocks[_FROZEN_STAGES:])
    for layer in trunk.modules():
        if isinstance(layer, nn.Conv2d) and layer.kernel_size == (1, 1):
            layer.forward = partial(_pointwise, layer)  # type: ignore[method-assign]
    yield
    trunk.conv_stem, trunk.bn1 = stem
    for at, stage in enumerate(stages):
        trunk.blocks[at] = stage


def _pointwise(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    """As a plain product, whose gradient is quicker than a convolution's."""
    return F.linear(maps.permute(0, 2, 3, 1), layer.weight.flatten(1), layer.bias).permute(0, 3, 1, 2)


def freeze_depthwise(network: nn.Module) -> None:
    """Those filters hold a fiftieth of the weights. The layers around them still learn."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.requires_grad_(False)
            layer.forward = partial(_depthwise, layer)  # type: ignore[method-assign]


def _depthwise(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    return _FrozenDepthwise.apply(maps, layer.weight.to(maps.dtype), layer.stride[0])


class _FrozenDepthwise(torch.autograd.Function):
    """The gradient of a convolution is a convolution by the filter turned round, and that is fast."""

    @staticmethod
    def forward(context: Any, maps: Tensor, filters: Tensor, stride: int) -> Tensor:
        context.filters, context.stride, context.shape = filters, stride, maps.shape
        return F.conv2d(maps, filters, None, stride, filters.shape[-1] // 2, groups=len(filters))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        filters, stride, (spread,) = context.filters, context.stride, gradients
        if stride > 1:
            batch, channels, height, width = context.shape
            spread = spread.new_zeros(batch, height, width, channels).permute(0, 3, 1, 2)  # channels last
            spread[..., ::stride, ::stride] = gradients[0]
        turned = filters.flip(2, 3).to(spread.dtype)
        return F.conv2d(spread, turned, None, 1, filters.shape[-1] // 2, groups=len(filters)), None, None
