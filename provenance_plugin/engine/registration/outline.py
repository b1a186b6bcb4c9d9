"""Registers two pictures by their coarse shapes, for when they are too flat or blurred for keypoints."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import inverse, scaling, shifting
from ..media.preview import content_box
from .keypoints import Registration

OUTLINE_SIDE = 32
_PADDED = 48  # lets a picture slide a third of its width without wrapping round

_FOURIER = np.fft.fft(np.eye(_PADDED, OUTLINE_SIDE, dtype=np.float32), axis=0)
_HALF_FOURIER = np.fft.rfft(np.eye(OUTLINE_SIDE, _PADDED, dtype=np.float32)).view(np.float32)
_TRANSPOSE = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1.0]])
_ORIENTATIONS = [(swap, across, down) for swap in (False, True) for across in (1, -1) for down in (1, -1)]


@dataclass(frozen=True)
class Outline:
    shapes: np.ndarray  # OUTLINE_SIDE square: the band-passed picture inside its border, of unit length
    frame: np.ndarray  # maps that square's unit coordinates to the whole picture's
    edges: np.ndarray  # the whole picture's edge directions, as a unit vector


def find_outline(grey: Image.Image) -> Outline:
    left, top, right, bottom = box = content_box(grey)
    small = np.asarray(grey.resize((OUTLINE_SIDE, OUTLINE_SIDE), Image.Resampling.BILINEAR, box), np.float32)
    band = small - cv2.GaussianBlur(small, (0, 0), 2)
    band /= np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 3) + 4)
    frame = (
        scaling(1 / grey.width, 1 / grey.height) @ shifting(left, top) @ scaling(right - left, bottom - top)
    )
    directions = edge_directions(
        np.asarray(grey.resize((4 * OUTLINE_SIDE, 4 * OUTLINE_SIDE), Image.Resampling.BICUBIC))
    )
    edges = cv2.resize(directions, (OUTLINE_SIDE, OUTLINE_SIDE), interpolation=cv2.INTER_AREA)
    # Horizons, and regions where all edges run one way, are common to unrelated pictures.
    edges = edges - cv2.GaussianBlur(edges, (0, 0), 2)
    edges = edges - edges.mean(1, keepdims=True)
    return Outline(_unit(band), frame, _unit(edges).ravel())


def edge_directions(grey: np.ndarray) -> np.ndarray:
    """(H, W) -> (H, W, 2). Doubling the angle forgets which side is brighter, as infrared does."""
    across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    energy = across * across + down * down
    weight = 1 / (energy + cv2.blur(energy, (9, 9)) / 2 + 100)
    return cv2.merge([(across * across - down * down) * weight, 2 * across * down * weight])


def _unit(values: np.ndarray) -> np.ndarray:
    return np.asarray(values / (np.linalg.norm(values) + 1e-3), np.float32)


def _spectrum(shapes: np.ndarray) -> np.ndarray:
    """`rfft2` with padding. At this size, two products are quicker."""
    across = (shapes @ _HALF_FOURIER).view(np.complex64)
    return np.asarray(_FOURIER @ across)


def register_by_outline(a: Outline, b: Outline) -> tuple[Registration, float]:
    """The best of the eight orientations and all shifts, and its correlation."""
    turned = np.stack(
        [(a.shapes.T if swap else a.shapes)[::down, ::across] for swap, across, down in _ORIENTATIONS]
    )
    correlations = np.fft.irfft2(_spectrum(b.shapes) * _spectrum(turned).conj())
    which, row, column = peak = np.unravel_index(np.abs(correlations).argmax(), correlations.shape)
    dx, dy = (((int(step) + _PADDED // 2) % _PADDED - _PADDED // 2) / OUTLINE_SIDE for step in (column, row))
    swap, across, down = _ORIENTATIONS[which]
    orient = shifting(0.5 + dx, 0.5 + dy) @ scaling(across, down) @ shifting(-0.5, -0.5)
    alignment = b.frame @ (orient @ _TRANSPOSE if swap else orient) @ inverse(a.frame)
    return Registration(alignment, negative=bool(correlations[peak] < 0)), float(abs(correlations[peak]))
