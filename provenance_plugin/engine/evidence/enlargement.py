"""Recognises a picture that was enlarged by repeating its pixels."""

import numpy as np
from PIL import Image

_WINDOW = 240
_FACTORS = (16, 12, 10, 8, 6, 5, 4, 3, 2)
_MOST_WITHIN = 0.25  # of the step between blocks; a later JPEG save leaves about a tenth within them
_LEAST_STEP = 1.0  # grey levels; a flat picture repeats its pixels too


def pixel_repeat(image: Image.Image) -> int:
    """The side of the blocks of equal pixels in its middle; 1 for an ordinary picture."""
    left, top = (max(0, (side - _WINDOW) // 2) for side in image.size)
    box = left, top, min(image.width, left + _WINDOW), min(image.height, top + _WINDOW)
    grey = np.asarray(image.crop(box).convert("L"), np.float32)
    steps = [np.abs(np.diff(turned, axis=0)).mean(1) for turned in (grey, grey.T)]
    factors = (factor for factor in _FACTORS if 3 * factor < min(grey.shape))
    return next((factor for factor in factors if all(_repeats(one, factor) for one in steps)), 1)


def _repeats(steps: np.ndarray, factor: int) -> bool:
    *_, within, between = sorted(steps[phase::factor].mean() for phase in range(factor))
    return bool(between > _LEAST_STEP and within < _MOST_WITHIN * between)
