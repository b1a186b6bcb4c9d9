"""Registers two pictures by SIFT keypoints, through mirroring, negatives, rotation and perspective."""

from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import fit_homography, in_units, project, scaling
from ..core.records import Size
from .patches import PATCH_WIDTH, describe_patches, similarities

_BLUR = 1.4
_MOST_HYPOTHESES = 120
_FEWEST_INLIERS = 4


class Detail(Enum):
    """Coarse keypoints cost less than half as much, and register all but the smallest crops."""

    COARSE = 200, 300, 0.004
    FINE = 288, 500, 0.008

    def __init__(self, side: int, most_keypoints: int, least_contrast: float) -> None:
        self.side, self.most_keypoints, self.least_contrast = side, most_keypoints, least_contrast

    def size_for(self, size: Size) -> Size:
        """Every picture is searched at about one size, which enlarges thumbnails and crops."""
        zoom = min(self.side / np.sqrt(size[0] * size[1] * 1.3), 2 * self.side / max(size))
        return max(8, round(size[0] * zoom)), max(8, round(size[1] * zoom))


@dataclass(frozen=True)
class Keypoints:
    size: Size
    places: np.ndarray  # (N,) complex, x + iy
    frames: np.ndarray  # (N,) complex: each keypoint's diameter and direction
    patches: np.ndarray  # (PATCH_WIDTH, N) float32, of unit length


@dataclass(frozen=True)
class Registration:
    alignment: np.ndarray
    negative: bool = False
    inliers: int = 0


def find_keypoints(grey: Image.Image, detail: Detail = Detail.FINE) -> Keypoints:
    size = detail.size_for(grey.size)
    pixels = np.asarray(grey.resize(size, Image.Resampling.BICUBIC))
    found = cv2.SIFT.create(
        detail.most_keypoints,
        contrastThreshold=detail.least_contrast,
        sigma=_BLUR,
        enable_precise_upscale=True,
    ).detect(pixels)
    if not found:
        return Keypoints(
            size, np.empty(0, complex), np.empty(0, complex), np.empty((PATCH_WIDTH, 0), np.float32)
        )
    x, y, diameter, degrees = np.array([(*point.pt, point.size, point.angle) for point in found]).T
    patches = describe_patches(pixels, found, _BLUR)
    return Keypoints(size, x + 0.5 + 1j * (y + 0.5), diameter * np.exp(1j * np.radians(degrees)), patches)


def register_by_keypoints(a: Keypoints, b: Keypoints, try_negative: bool) -> Registration | None:
    if min(len(a.places), len(b.places)) < _FEWEST_INLIERS:
        return None
    best = None
    for mirrored, negative, similarity in similarities(a.patches, b.patches, try_negative):
        in_a, in_b = _distinctive_pairs(similarity)
        if len(in_a) < max(_FEWEST_INLIERS, best.inliers if best else 0):
            continue
        places, frames = a.places[in_a], a.frames[in_a] * (-1 if negative else 1)
        if mirrored:
            places, frames = -places.conj(), -frames.conj()
        matrix, inliers = _consensus(places, b.places[in_b], b.frames[in_b] / frames)
        if matrix is not None and inliers > (best.inliers if best else _FEWEST_INLIERS - 1):
            alignment = in_units(matrix @ scaling(-1 if mirrored else 1, 1), a.size, b.size)
            best = Registration(alignment, negative, inliers)
            # Fewer might be a caption that two mirror images share, or a symmetrical subject.
            if inliers > 0.3 * min(len(a.places), len(b.places)):
                break
    return best


def _distinctive_pairs(similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lowe's ratio test, best pairs first. Overwrites `similarity`."""
    rows = np.arange(len(similarity))
    nearest = similarity.argmax(1)
    first = similarity[rows, nearest]
    similarity[rows, nearest] = 0
    second = similarity[rows, similarity.argmax(1)]  # numpy's `max` takes twice as long
    squared_ratio = (1.003 - first) / (1.003 - second)
    passed = np.flatnonzero(squared_ratio < 0.72)
    passed = passed[np.argsort(squared_ratio[passed], kind="stable")]
    passed = passed[np.sort(np.unique(nearest[passed], return_index=True)[1])]
    return passed, nearest[passed]


def largest_agreement(source: np.ndarray, target: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Which pairs of keypoints agree on the most popular rotation, scale and shift."""
    tried = slice(_MOST_HYPOTHESES)
    reach = (source[None] - source[tried, None]) * turns[tried, None]
    miss = np.abs(target[None] - target[tried, None] - reach)
    agrees = (miss < 4 + 0.3 * np.abs(reach)) & (np.abs(turns[None] / turns[tried, None] - 1) < 0.45)
    return agrees[agrees.sum(1).argmax()]


def _consensus(source: np.ndarray, target: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray | None, int]:
    """Each pair implies a rotation and scale (`turns`); fit the pairs that agree with the most popular."""
    support = largest_agreement(source, target, turns)
    if support.sum() < _FEWEST_INLIERS:
        return None, 0
    source_points, target_points = (np.c_[side.real, side.imag] for side in (source, target))
    matrix = fit_homography(source_points[support], target_points[support], tolerance=2.5)
    if matrix is None:
        return None, 0
    close = np.hypot(*(project(matrix, source_points) - target_points).T) < 2.5
    # SIFT reports a corner once for each of its directions.
    return matrix, len(np.unique(target[close].round()))
