"""MobileNetV3-large (Howard et al., 2019), with its layers named as in the hub's checkpoint.

It is spelled out here because importing timm and torchvision would double our start-up time.
"""

from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from .weights import load_into

# For each block: kernel, expanded width, output width, stride, squeezed width (0 for none).
_STAGES = (
    ((3, 16, 16, 1, 0),),
    ((3, 64, 24, 2, 0), (3, 72, 24, 1, 0)),
    ((5, 72, 40, 2, 24), (5, 120, 40, 1, 32), (5, 120, 40, 1, 32)),
    ((3, 240, 80, 2, 0), (3, 200, 80, 1, 0), (3, 184, 80, 1, 0), (3, 184, 80, 1, 0)),
    ((3, 480, 112, 1, 120), (3, 672, 112, 1, 168)),
    ((5, 672, 160, 2, 168), (5, 960, 160, 1, 240), (5, 960, 160, 1, 240)),
)
STAGE_WIDTHS = (16, 24, 40, 80, 112, 160, 960)


class _SqueezeExcite(nn.Module):
    def __init__(self, width: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(width, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.conv_expand(F.relu(self.conv_reduce(x.mean((2, 3), keepdim=True)))))


class _Layers(nn.Sequential):
    """Named layers in order, with a shortcut around them if asked."""

    def __init__(self, shortcut: bool = False, **layers: nn.Module) -> None:
        super().__init__()
        self.shortcut = shortcut
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = super().forward(x)
        return y.add_(x) if self.shortcut else y

    def fold_batch_norms(self) -> None:
        layers = list(self.named_children())
        for (conv_name, conv), (norm_name, norm) in zip(layers, layers[1:], strict=False):  # noqa: RUF007
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(self, conv_name, fuse_conv_bn_eval(conv, norm))
                delattr(self, norm_name)


def fold_batch_norms(network: nn.Module) -> None:
    """For a trunk, or a part of one, that is not to learn."""
    for layers in [module for module in network.modules() if isinstance(module, _Layers)]:
        layers.fold_batch_norms()


def _conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


def _block(stage: int, inputs: int, shape: tuple[int, ...]) -> _Layers:
    kernel, expanded, outputs, stride, squeezed = shape
    activation = nn.ReLU if stage < 3 else nn.Hardswish
    shortcut = stride == 1 and inputs == outputs
    depthwise = _conv(expanded, expanded, kernel, stride, groups=expanded)
    if stage == 0:
        return _Layers(
            shortcut,
            conv_dw=depthwise,
            bn1=nn.BatchNorm2d(expanded),
            act1=activation(inplace=True),
            conv_pw=_conv(expanded, outputs),
            bn2=nn.BatchNorm2d(outputs),
        )
    return _Layers(
        shortcut,
        conv_pw=_conv(inputs, expanded),
        bn1=nn.BatchNorm2d(expanded),
        act1=activation(inplace=True),
        conv_dw=depthwise,
        bn2=nn.BatchNorm2d(expanded),
        act2=activation(inplace=True),
        se=_SqueezeExcite(expanded, squeezed) if squeezed else nn.Identity(),
        conv_pwl=_conv(expanded, outputs),
        bn3=nn.BatchNorm2d(outputs),
    )


def _without_classifier(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensors[name] for name in tensors if not name.startswith(("conv_head.", "classifier."))}


class MobileNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_stem = _conv(3, 16, 3, 2)
        self.bn1 = nn.BatchNorm2d(16)
        self.blocks = nn.ModuleList()
        width = 16
        for index, shapes in enumerate(_STAGES):
            stage = nn.Sequential()
            for shape in shapes:
                stage.append(_block(index, width, shape))
                width = shape[2]
            self.blocks.append(stage)
        last = _Layers(conv=_conv(width, 960), bn1=nn.BatchNorm2d(960), act=nn.Hardswish(inplace=True))
        self.blocks.append(nn.Sequential(last))

    @classmethod
    def pretrained(cls, path: Path) -> MobileNet:
        trunk = cls()
        load_into(trunk, path, _without_classifier)
        return trunk

    def forward(self, x: Tensor) -> list[Tensor]:
        """(B, 3, H, W), normalised as for ImageNet -> a feature map for each of STAGE_WIDTHS."""
        x = F.hardswish(self.bn1(self.conv_stem(x)), inplace=True)
        maps = []
        for stage in self.blocks:
            x = stage(x)
            maps.append(x)
        return maps
