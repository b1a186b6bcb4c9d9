"""Whether all that two pictures share is a repeated pattern, such as an agency's watermark.

A copy agrees at one position. A pattern agrees as well when it is moved on by one repeat.
"""

import cv2
import numpy as np

from ..core.geometry import in_pixels, resized, warp
from ..media.decode import fit_within
from ..media.preview import open_preview

# Smooth strangers under one watermark have over 0.8, and copies under 0.5.
ONLY_A_PATTERN = 0.7
_CANVAS_SIDE = 192
_PEAK, _SKIRT, _REACH = 2, 4, 80  # pixels of shift: the peak, its slopes, and the farthest repeat
_LEAST_OVERLAP = 0.4
_LEAST_PEAK = 0.15  # Chance rivals the lower peak of a small cut-out.
_LINES = np.ones((1, 15), np.uint8), np.ones((15, 1), np.uint8)


def rival_peak(a: bytes, b: bytes, alignment: np.ndarray) -> float:
    """How well two previews' detail agrees at the best other shift, as a share of its aligned peak."""
    ours, theirs = open_preview(a, "L"), open_preview(b, "L")
    size = fit_within(ours.size, _CANVAS_SIDE)
    fixed = resized(ours, size)
    moving, valid = warp(theirs, in_pixels(alignment, size, theirs.size), size)
    inside = cv2.erode(valid.view(np.uint8), np.ones((7, 7), np.uint8), borderValue=0).astype(np.float32)

    overlaps = _at_each_shift(inside, inside)
    correlations = _at_each_shift(_detail(fixed) * inside, _detail(moving) * inside) / overlaps.clip(min=1)
    shifts = np.abs(np.arange(-_REACH, _REACH + 1))
    distance = np.maximum.outer(shifts, shifts)
    # A straight line agrees all along itself. That makes a ridge, and no repeat.
    ridges = np.maximum.reduce([cv2.morphologyEx(correlations, cv2.MORPH_OPEN, line) for line in _LINES])
    is_rival = (distance > _SKIRT) & (overlaps > _LEAST_OVERLAP * overlaps.max())
    rival = (correlations - ridges.clip(min=0))[is_rival].max(initial=0)
    return float(rival / max(np.abs(correlations[distance <= _PEAK]).max(), _LEAST_PEAK))


def _detail(grey: np.ndarray) -> np.ndarray:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.6)
    band = smooth - cv2.GaussianBlur(smooth, (0, 0), 1.6)
    return np.asarray(band / np.sqrt(cv2.blur(band * band, (9, 9)) + 1))


def _at_each_shift(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The sum of their products. The middle has no shift."""
    return cv2.matchTemplate(np.pad(theirs, _REACH), ours, cv2.TM_CCORR)
