"""Enhanced photo-response non-uniformity: the sensor-noise residual of the phylogeny paper."""

from functools import lru_cache

import cv2
import numpy as np
import pywt

_LEVELS = 4
_NOISE_VARIANCE = 2.0**2
_WINDOWS = (3, 5, 7, 9)
_ALPHA = 6.0


def enhanced_prnu(grey: np.ndarray) -> np.ndarray:
    """(..., H, W) float32 in 0..255 -> (..., N): the noise residual, as wavelet coefficients.

    The transform is orthogonal, so distances and correlations are those of the residual images.
    """
    coarse, bands = grey, []
    for _ in range(_LEVELS):
        (down, down_windows), (across, across_windows) = map(_filters, coarse.shape[-2:])
        quarters = down @ (coarse[..., None, :, :] @ across.mT)[..., None, :, :]
        quarters = quarters.reshape(*grey.shape[:-2], 4, *quarters.shape[-2:])
        coarse, details = quarters[..., 0, :, :], quarters[..., 1:, :, :]
        variance = (down_windows @ np.square(details)[..., None, :, :] @ across_windows.mT).min(-3)
        noise = details * (_NOISE_VARIANCE / np.maximum(variance, _NOISE_VARIANCE))  # Wiener's filter
        bands.append(np.moveaxis(noise, -3, -1).reshape(*grey.shape[:-2], -1))
    return _attenuate_scene(np.concatenate(bands, -1))


@lru_cache
def _filters(length: int) -> tuple[np.ndarray, np.ndarray]:
    """As matrices, which are quicker at this size: the wavelet's two halves, and a mean over each window."""
    halves = np.array(pywt.dwt(np.eye(length, dtype=np.float32), "db4", "periodization", axis=0))
    each = np.eye(halves.shape[1], dtype=np.float32)
    return halves, np.array([cv2.blur(each, (1, side)) for side in _WINDOWS])


def _attenuate_scene(noise: np.ndarray) -> np.ndarray:
    """Li's model 3: the stronger a component past alpha, the likelier that it is scene and not sensor."""
    strength = np.abs(noise)
    kept = (1 - np.exp(-np.minimum(strength, _ALPHA))) * np.exp(-np.maximum(strength - _ALPHA, 0))
    return np.asarray(np.copysign(kept, noise))
