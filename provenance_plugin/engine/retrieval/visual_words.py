"""Sorts keypoints into visual words, with a Hamming embedding within each (Jégou et al., 2008).

Words come in mirror pairs, so a mirrored picture is looked up without describing it again.
"""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ..registration.keypoints import Keypoints
from ..registration.patches import KEPT_IN_MIRROR, PATCH_WIDTH

WORDS = 4096
CODE_BYTES = 16
MIRROR = np.where(np.arange(PATCH_WIDTH) < KEPT_IN_MIRROR, 1, -1).astype(np.float32)
_PLACE_STEPS, _SCALE_STEPS, _ANGLE_STEPS = 0.5, 32, 256 / (2 * np.pi)  # to a pixel, an octave and a radian
# What an index keeps of a keypoint, in 22 bytes. The pose is its place, size and direction.
POSTING = np.dtype([("word", "<u2"), ("code", "u1", CODE_BYTES), ("pose", "<u4")])


class Vocabulary:
    def __init__(self, path: Path) -> None:
        tensors = load_file(path)
        centres = tensors["centres"].astype(np.float32)
        half_norms = np.square(centres).sum(1) / 2
        self._kept = np.vstack([centres.T[:KEPT_IN_MIRROR], -half_norms])
        self._flipped = np.ascontiguousarray(centres.T[KEPT_IN_MIRROR:])
        # The first half of the bits see only what a mirror keeps, and the second half what it negates.
        self._planes = tensors["planes"].astype(np.float32)
        self._centres_on_planes = (
            np.stack([centres, centres * MIRROR], 1).reshape(-1, PATCH_WIDTH) @ self._planes
        )

    def postings(self, keypoints: Keypoints, probes: int) -> np.ndarray:
        """(probes, N) of POSTING: each keypoint in its nearest word, then in its next nearest."""
        patches, postings = keypoints.patches.T, np.empty((probes, len(keypoints.places)), POSTING)
        each, on_planes = np.arange(len(patches)), patches @ self._planes
        # Of two mirror twins, the sign of one product tells the nearer. That halves the work.
        flipped = patches[:, KEPT_IN_MIRROR:] @ self._flipped
        closeness = np.c_[patches[:, :KEPT_IN_MIRROR], np.ones(len(patches), np.float32)] @ self._kept
        closeness += np.abs(flipped)
        for row in postings:
            twins = closeness.argmax(1)
            lean = flipped[each, twins]
            row["word"] = words = 2 * twins + (lean < 0)
            row["code"] = np.packbits(on_planes > self._centres_on_planes[words], 1)
            # The farther twin stays in the running once.
            closeness[each, twins] -= np.where(np.abs(lean) > 1e-20, 2 * np.abs(lean), np.inf)
            flipped[each, twins] = -np.sign(lean) * 1e-30
        postings["pose"] = _packed_poses(keypoints)
        return postings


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
    x, y, scale, angle = poses.astype("<u4").view(np.uint8).reshape(-1, 4).T.astype(np.float32)
    return (x + 1j * y) / _PLACE_STEPS, np.exp2(scale / _SCALE_STEPS) * np.exp(1j * angle / _ANGLE_STEPS)
