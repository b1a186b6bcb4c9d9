"""Arithmetic on planes of pixels that every pair needs many times.

OpenCV and numpy are both quickest on one channel at a time, so colour is held as (3, H, W).
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

_TO_LUMA_CHROMA = np.array(
    [[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]], np.float32
)


def planes_of(pixels: np.ndarray) -> np.ndarray:
    """(H, W, C) -> (C, H, W)."""
    return np.array(cv2.split(pixels))


def luma_chroma(rgb: np.ndarray) -> np.ndarray:
    """(3, H, W) -> JPEG's Y, Cb and Cr as float32, with the last two centred on 0."""
    return (_TO_LUMA_CHROMA @ rgb.reshape(3, -1).astype(np.float32)).reshape(rgb.shape)


def blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    """By a Gaussian that ends at three sigmas. OpenCV's own reaches to four."""
    side = 2 * math.ceil(3 * sigma) + 1
    return cv2.GaussianBlur(plane, (side, side), sigma)


@lru_cache(512)
def cell_weights(length: int, cells: int) -> np.ndarray:
    """(cells, length): the mean over each cell. For a few uneven cells, a product beats OpenCV's resizing."""
    return cv2.resize(np.eye(length, dtype=np.float32), (length, cells), interpolation=cv2.INTER_AREA)


def masked_mean(plane: np.ndarray, where: np.ndarray) -> float:
    """It is 0 if the mask is empty."""
    return float(cv2.mean(plane.view(np.uint8) if plane.dtype == bool else plane, where.view(np.uint8))[0])


def quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """As `np.quantile` of all the values, in a third of its time."""
    ordered = np.sort(values.astype(np.float32, copy=False), None)
    below, beyond = np.divmod(np.multiply(shares, len(ordered) - 1), 1)
    low, high = (ordered.take(below.astype(int) + step, mode="clip") for step in (0, 1))
    return np.asarray(low + (high - low) * beyond)


def middle(values: np.ndarray) -> float:
    """The upper median, for a fraction of the overhead of numpy's. It is 0 if there are no values."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2]) if values.size else 0.0
