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
# What each value of a pose's two halves stands for.
_HIGH, _LOW = np.divmod(np.arange(1 << 16, dtype=np.float32), 256)
_PLACES = (_LOW + 1j * _HIGH) / _PLACE_STEPS
_FRAMES = np.exp2(_LOW / _SCALE_STEPS) * np.exp(1j * _HIGH / _ANGLE_STEPS)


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
        postings["word"] = self._nearest_words(patches, probes)
        postings["code"] = np.packbits(patches @ self._planes > self._centres_on_planes[postings["word"]], -1)
        postings["pose"] = _packed_poses(keypoints)
        return postings

    def _nearest_words(self, patches: np.ndarray, probes: int) -> np.ndarray:
        # Of two mirror twins, the sign of one product tells the nearer. That halves the work.
        flipped = patches[:, KEPT_IN_MIRROR:] @ self._flipped
        closeness = np.c_[patches[:, :KEPT_IN_MIRROR], np.ones(len(patches), np.float32)] @ self._kept
        closeness += np.abs(flipped)
        each, twins = np.arange(len(patches)), np.empty((probes, len(patches)), np.intp)
        nearer = np.empty(twins.shape, np.float32)
        for probe in range(probes):
            twins[probe] = best = closeness.argmax(1)
            nearer[probe], closeness[each, best] = closeness[each, best], -np.inf
        # The farther of two twins can still beat the nearer of the next two.
        lean = flipped[each, twins]
        words = np.vstack([2 * twins + (lean < 0), 2 * twins + (lean >= 0)])
        order = np.argsort(-np.vstack([nearer, nearer - 2 * np.abs(lean)]), 0, kind="stable")
        return words[order[:probes], each]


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
