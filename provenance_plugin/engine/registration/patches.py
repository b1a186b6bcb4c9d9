"""Describes the patch around each keypoint, and compares patches through mirroring and negatives.

A SIFT descriptor is 4 x 4 cells of 8 directions. We keep its slowest waves over those three axes: they hold
most of its variance in under half the numbers, and mirroring or negating only changes their signs.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

_OVER_CELLS = cv2.dct(np.eye(4), flags=cv2.DCT_ROWS).T
_DIRECTIONS = np.arange(8) * np.pi / 4
# For 0 to 3 turns round the directions, how many half-waves over the cells still tell patches apart.
_MOST_HALF_WAVES = (1, 4, 3, 1)


class _Wave(NamedTuple):
    flips_in_mirror: bool
    flips_in_negative: bool
    weights: np.ndarray


def _waves() -> Iterator[_Wave]:
    for turns, is_sine, rows, columns in product(range(4), (False, True), range(4), range(4)):
        if rows + columns <= _MOST_HALF_WAVES[turns] and (turns or not is_sine):
            around = (np.sin if is_sine else np.cos)(turns * _DIRECTIONS)
            weights = np.kron(
                np.kron(_OVER_CELLS[rows], _OVER_CELLS[columns]), around / np.linalg.norm(around)
            )
            yield _Wave((rows + is_sine) % 2 == 1, (rows + columns) % 2 == 1, weights)


_WAVES = sorted(_waves(), key=lambda wave: wave.flips_in_mirror)
_BASIS = np.array([wave.weights for wave in _WAVES], np.float32)
KEPT_IN_MIRROR = sum(not wave.flips_in_mirror for wave in _WAVES)
_NEGATIVE = np.array([[-1 if wave.flips_in_negative else 1] for wave in _WAVES], np.float32)
PATCH_WIDTH = len(_WAVES)


def describe_patches(pixels: np.ndarray, found: Sequence[cv2.KeyPoint], blur: float) -> np.ndarray:
    """(PATCH_WIDTH, N), from RootSIFT. `blur` is the detector's. Changes each keypoint's octave."""
    # An octave higher at half the blur, the patch is the same, in a quarter of the samples.
    for point in found:
        point.octave = point.octave & ~0xFF | (point.octave + 1) & 0xFF  # the other bytes hold its layer
    descriptors = cv2.SIFT.create(sigma=blur / 2).compute(pixels, found)[1]
    return of_unit_length(_BASIS @ np.sqrt(descriptors).T)


def of_unit_length(patches: np.ndarray) -> np.ndarray:
    return np.asarray(patches / np.sqrt(np.einsum("dn,dn->n", patches, patches) + 1e-6))


def similarities(a: np.ndarray, b: np.ndarray, try_negative: bool) -> Iterator[tuple[bool, bool, np.ndarray]]:
    """Whether `a` is mirrored, whether it is negative, and the cosines between the two sets of patches."""
    for negative in (False, True)[: 1 + try_negative]:
        ours = a * _NEGATIVE if negative else a
        kept = ours[:KEPT_IN_MIRROR].T @ b[:KEPT_IN_MIRROR]
        flipped = ours[KEPT_IN_MIRROR:].T @ b[KEPT_IN_MIRROR:]
        yield False, negative, kept + flipped
        yield True, negative, np.subtract(kept, flipped, out=kept)
