"""Enhanced photo-response non-uniformity: the sensor-noise residual of the phylogeny paper."""

import cv2
import numpy as np
import pywt

_LEVELS = 4
_NOISE_VARIANCE = 2.0**2
_WINDOWS = (3, 5, 7, 9)
_ALPHA = 6.0


def enhanced_prnu(grey: np.ndarray) -> np.ndarray:
    """(H, W) float32 in 0..255 -> its noise residual, as a vector of wavelet coefficients.

    The transform is orthogonal, so distances and correlations are those of the residual images.
    """
    coarse, bands = grey, []
    for _ in range(_LEVELS):
        coarse, details = pywt.dwt2(coarse, "db4", "periodization")
        bands.append(_wiener_noise(cv2.merge(details)).ravel())
    return _attenuate_scene(np.concatenate(bands))


def _wiener_noise(details: np.ndarray) -> np.ndarray:
    energy = details * details
    variance = np.minimum.reduce([cv2.blur(energy, (side, side)) for side in _WINDOWS])
    return np.asarray(details * _NOISE_VARIANCE / np.maximum(variance, _NOISE_VARIANCE))


def _attenuate_scene(noise: np.ndarray) -> np.ndarray:
    """Li's model 3: the stronger a component past alpha, the likelier that it is scene and not sensor."""
    strength = np.abs(noise)
    kept = (1 - np.exp(-np.minimum(strength, _ALPHA))) * np.exp(-np.maximum(strength - _ALPHA, 0))
    return np.asarray(np.sign(noise) * kept)
