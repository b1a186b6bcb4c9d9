"""Sorts keypoints into visual words, with a Hamming embedding within each (Jégou et al., 2008).

Words come in mirror pairs, so a mirrored picture is looked up without describing it again.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from ..registration.keypoints import Keypoints
from ..registration.patches import KEPT_IN_MIRROR, PATCH_WIDTH
from ..runtime.device import CPU

WORDS = 4096
CODE_BYTES = 16
_CPU_CHUNK, _GPU_CHUNK = 128, 16_384  # keypoints; a core's stay in its cache, and a GPU's fit in 270 MB
_COLUMNS = 64  # of the table in which a keypoint's closeness to each pair of words is searched
MIRROR = np.where(np.arange(PATCH_WIDTH) < KEPT_IN_MIRROR, 1, -1).astype(np.float32)
_PLACE_STEPS, _SCALE_STEPS, _ANGLE_STEPS = 0.5, 32, 256 / (2 * np.pi)  # to a pixel, an octave and a radian
# What an index keeps of a keypoint, in 22 bytes. The pose is its place, size and direction.
POSTING = np.dtype([("word", "<u2"), ("code", "u1", CODE_BYTES), ("pose", "<u4")])
# What each value of a pose's two halves stands for.
_HIGH, _LOW = np.divmod(np.arange(1 << 16, dtype=np.float32), 256)
_PLACES = (_LOW + 1j * _HIGH) / _PLACE_STEPS
_FRAMES = np.exp2(_LOW / _SCALE_STEPS) * np.exp(1j * _HIGH / _ANGLE_STEPS)


class Vocabulary:
    def __init__(self, path: Path, device: torch.device = CPU) -> None:
        tensors = load_file(path)
        centres, planes = (tensors[name].float().to(device) for name in ("centres", "planes"))
        self._kept, self._flipped = (side.contiguous() for side in centres.T.tensor_split([KEPT_IN_MIRROR]))
        self._half_norms = centres.square().sum(1) / 2
        # The first half of the bits see only what a mirror keeps, and the second half what it negates.
        self._planes = planes
        twins = torch.stack([centres, centres * torch.from_numpy(MIRROR).to(device)], 1)
        self._centres_on_planes = twins.flatten(0, 1) @ planes
        self._chunk = _CPU_CHUNK if device == CPU else _GPU_CHUNK

    @torch.inference_mode()
    def postings(self, pictures: Sequence[Keypoints], probes: int) -> list[np.ndarray]:
        """For each, (probes, N) of POSTING: each keypoint in its nearest word, then in its next nearest.

        A GPU works in full precision too, as its postings share an index with those of CPU workers.
        """
        patches = torch.cat([torch.from_numpy(one.patches.T) for one in pictures]).to(self._planes)
        words = self._nearest_words(patches, probes)
        offsets = F.embedding(words, self._centres_on_planes).sub_(patches @ self._planes)
        postings = np.empty(words.shape, POSTING)
        postings["word"], postings["code"] = (
            words.cpu().numpy(),
            np.packbits(offsets.signbit().cpu().numpy(), -1),
        )
        postings["pose"] = np.concatenate([_packed_poses(one) for one in pictures])
        return np.split(postings, np.cumsum([len(one.places) for one in pictures])[:-1], 1)

    def _nearest_words(self, patches: Tensor, probes: int) -> Tensor:
        """(N, PATCH_WIDTH) -> (probes, N)."""
        found = [self._nearest_twins(chunk, probes) for chunk in patches.split(self._chunk)]
        twins, nearer, lean = map(torch.cat, zip(*found, strict=True))
        # The farther of two twins can still beat the nearer of the next two.
        words = torch.hstack([2 * twins + (lean < 0), 2 * twins + (lean >= 0)])
        closeness = torch.hstack([nearer, nearer - 2 * lean.abs()])
        return words.gather(1, closeness.argsort(descending=True, stable=True)[:, :probes]).T

    def _nearest_twins(self, patches: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Which pairs of words are nearest, how close the nearer twin is, and a lean whose sign names it."""
        # Of two mirror twins, the sign of one product tells the nearer. That halves the work.
        lean = patches[:, KEPT_IN_MIRROR:] @ self._flipped
        closeness = lean.abs().sub_(self._half_norms).addmm_(patches[:, :KEPT_IN_MIRROR], self._kept)
        # The best few lie in the best few columns, and finding those first is far quicker than `topk`.
        columns = closeness.unflatten(1, (-1, _COLUMNS)).amax(1).topk(count, sorted=False).indices
        rows = torch.arange(0, closeness.shape[1], _COLUMNS, device=patches.device)
        hopeful = (columns[:, :, None] + rows).flatten(1)
        best = closeness.gather(1, hopeful).topk(count)
        twins = hopeful.gather(1, best.indices)
        return twins, best.values, lean.gather(1, twins)


def mirrored(postings: np.ndarray) -> np.ndarray:
    """The poses stay as they are."""
    turned = postings.copy()
    turned["word"] ^= 1
    turned["code"][..., CODE_BYTES // 2 :] ^= 0xFF
    return turned


def _packed_poses(keypoints: Keypoints) -> np.ndarray:
    steps = [
        (keypoints.places.real * _PLACE_STEPS).clip(0, 255),
        (keypoints.places.imag * _PLACE_STEPS).clip(0, 255),
        (np.log2(np.abs(keypoints.frames)) * _SCALE_STEPS).clip(0, 255),
        np.angle(keypoints.frames) * _ANGLE_STEPS % 255.5,
    ]
    return np.stack(steps, 1).round().astype(np.uint8).view("<u4")[:, 0]


def places_and_frames(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `Keypoints` has them."""
    places, frames = poses.astype("<u4").view("<u2").reshape(-1, 2).T
    return _PLACES.take(places), _FRAMES.take(frames)
