"""ST-CCNN, the spatial transformer comparing CNN, with its ablations.

As in the paper, two image streams share their weights, spatial transformers act on the shallow
stages of one of them, and a cross stream fuses both at every stage. The paper's trunks see what the
paper gives them: the two whole pictures, in colour. The compact trunk goes further: the pair arrives
registered, the cross stream starts from maps of local agreement, and the head also gets the geometry.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..core.records import TrunkName, Variant
from ..media.preview import open_preview
from ..registration.pair_view import GEOMETRY_WIDTH, MAP_CHANNELS, PairView
from .trunks import build_trunk, normalised_conv
from .weights import load_into, metadata_of

CLASSES = ("unrelated", "same-scene", "derivative")
_WHOLE_SIDE = 224
_SIMILARITY_AT = 4
_TRANSFORMED_STREAMS = {Variant.FULL: 1, Variant.NO_CROSS: 1, Variant.BOTH_TRANSFORMERS: 2}

Inputs = tuple[np.ndarray, np.ndarray, np.ndarray]


def network_inputs(trunk: TrunkName, view: PairView, previews: Sequence[bytes]) -> Inputs:
    """One pair's arguments for `STCCNN.forward`."""
    if trunk == TrunkName.COMPACT:
        return view.streams, view.maps, view.geometry
    return np.concatenate([whole_input(preview) for preview in previews]), view.maps[:0], view.geometry[:0]


def whole_input(preview: bytes) -> np.ndarray:
    """(3, 224, 224) uint8: one picture as the paper's trunks see it."""
    return np.asarray(open_preview(preview, "RGB").resize((_WHOLE_SIDE, _WHOLE_SIDE))).transpose(2, 0, 1)


def without_similarity(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """A verifier from format version 1 also read the descriptors' similarity. It now counts as average."""
    if len(tensors.get("geometry.0.bias", ())) != GEOMETRY_WIDTH + 1:
        return tensors
    kept = torch.arange(GEOMETRY_WIDTH + 1) != _SIMILARITY_AT
    average = tensors["geometry.1.weight"][:, _SIMILARITY_AT] * tensors["geometry.0.bias"][_SIMILARITY_AT]
    narrowed = {
        name: value[..., kept]
        for name, value in tensors.items()
        if name.startswith("geometry.") and value.shape[-1:] == kept.shape
    }
    return tensors | narrowed | {"geometry.1.bias": tensors["geometry.1.bias"] + average}


class SpatialTransformer(nn.Module):
    """Regresses an affine map from a feature map, and resamples the feature map by it."""

    def __init__(self, width: int, side: int, registered: bool) -> None:
        super().__init__()
        # Registration has done the large moves, and leaves little for a small network to find.
        self._reach = 0.15 if registered else 1.0
        first, second, wide, narrow = (8, 16, 32, 16) if registered else (2 * width, 2 * width, 128, 32)
        regress = nn.Linear(narrow, 6)
        nn.init.zeros_(regress.weight)  # so that training starts from the identity
        nn.init.zeros_(regress.bias)
        self.localise = nn.Sequential(
            *(nn.Conv2d(width, first, 3, 2, 1), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(first, second, 3, 1, 1), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU(), nn.Flatten()),
            *(nn.Linear(second * ((side + 4) // 8) ** 2, wide), nn.ReLU()),
            *(nn.Linear(wide, narrow), nn.ReLU(), regress),
        )

    def forward(self, x: Tensor) -> Tensor:
        """(B, C, H, W) -> the same."""
        theta = torch.eye(2, 3, device=x.device) + self._reach * self.localise(x).float().tanh().view(
            -1, 2, 3
        )
        grid = F.affine_grid(theta, list(x.shape), align_corners=False)
        return _channels_last(
            F.grid_sample(x.float(), grid, padding_mode="border", align_corners=False).to(x.dtype)
        )


class STCCNN(nn.Module):
    temperature: Tensor  # fitted after training, so that the outputs are calibrated

    def __init__(self, trunk: TrunkName, variant: Variant, pretrained: Path | None = None) -> None:
        super().__init__()
        self.trunk, self.variant = trunk, variant
        registered, parts = trunk == TrunkName.COMPACT, build_trunk(trunk, pretrained)
        self.stem, self.image_stages, self.widths = parts.stem, nn.ModuleList(parts.stages), parts.widths
        if variant == Variant.TWO_CHANNEL:
            self.stem[0].weight = nn.Parameter(self.stem[0].get_parameter("weight").repeat(1, 2, 1, 1) / 2)
        self.transformers = nn.ModuleList(
            SpatialTransformer(width, side, registered)
            for width, side in zip(parts.widths, parts.sides, strict=False)
            if variant in _TRANSFORMED_STREAMS
        )
        self.cross_stages = nn.ModuleList()
        crossed = 0
        if variant not in (Variant.NO_CROSS, Variant.TWO_CHANNEL):
            crossed = MAP_CHANNELS * registered
            for width, stage, (inputs, outputs) in zip(
                parts.widths, parts.cross_stages, parts.cross_widths, strict=False
            ):
                self.cross_stages.append(
                    nn.Sequential(normalised_conv(2 * width + crossed, inputs, 1), nn.ReLU(), stage)
                )
                crossed = outputs
        streams = 1 if variant == Variant.TWO_CHANNEL else 2
        fused = 2 * parts.widths[-1]
        self.fuse = nn.Sequential(normalised_conv(streams * parts.widths[-1] + crossed, fused, 1), nn.ReLU())
        self.geometry = (
            nn.Sequential(nn.BatchNorm1d(GEOMETRY_WIDTH), nn.Linear(GEOMETRY_WIDTH, 64), nn.ReLU())
            if registered
            else None
        )
        head = fused * (variant != Variant.GEOMETRY_ONLY) + 64 * registered
        self.classify = nn.Sequential(
            nn.Linear(head, 96), nn.ReLU(), nn.Dropout(0.1), nn.Linear(96, len(CLASSES))
        )
        self.register_buffer("temperature", torch.ones(()))

    @classmethod
    def load(cls, path: Path) -> STCCNN:
        trunk, variant = metadata_of(path).get("architecture", "compact full").split()
        network = cls(TrunkName(trunk), Variant(variant))
        load_into(network, path, without_similarity)
        return network

    def forward(self, streams: Tensor, maps: Tensor, geometry: Tensor) -> Tensor:
        """(B, 2C, S, S) uint8, (B, MAP_CHANNELS, 24, 24), (B, GEOMETRY_WIDTH) -> logits for CLASSES."""
        features = [] if self.variant == Variant.GEOMETRY_ONLY else [self._compare(streams, maps)]
        if self.geometry:
            features.append(self.geometry(geometry))
        return self.classify(torch.cat(features, 1)).float() / self.temperature

    def _compare(self, streams: Tensor, maps: Tensor) -> Tensor:
        pixels = (streams.float() - 128) / (40 if self.geometry else 58)
        pixels = pixels if self.geometry else _channels_last(pixels)
        if self.variant == Variant.TWO_CHANNEL:
            return self.fuse(nn.Sequential(self.stem, *self.image_stages)(pixels)).mean((2, 3))
        left, right = _channels_last(self.stem(torch.cat(pixels.chunk(2, 1)))).chunk(2)
        cross = [_channels_last(maps.to(left.dtype))] if self.geometry and self.cross_stages else []
        for stage, image_stage in enumerate(self.image_stages):
            if stage < len(self.transformers):
                right = self.transformers[stage](right)
                left = self.transformers[stage](left) if _TRANSFORMED_STREAMS[self.variant] == 2 else left
            if self.cross_stages:
                cross = [self.cross_stages[stage](torch.cat([left, right, *cross], 1))]
            left, right = image_stage(torch.cat([left, right])).chunk(2)
        return self.fuse(torch.cat([left, right, *cross], 1)).mean((2, 3))


def _channels_last(maps: Tensor) -> Tensor:
    return maps.contiguous(memory_format=torch.channels_last)
