"""How much of two pictures' agreement is particular to them.

Any two faces, or any two streets, have edges in about the same places, and agree as well when one is moved a
little. Two shots of one scene agree sharply at one position, in any spectral band.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import in_pixels, scaling, shifting, warp
from ..media.decode import fit_within
from ..registration.outline import edge_directions

# Strangers' faces peak at up to 9 in one framing. Shots or bands of one scene peak from 7, and most over 10.
TELLING_PEAK = 9.5
_CANVAS_SIDE = 128
_LAYOUT_BLUR = 2.0  # pixels; what is coarser than this is layout
_PEAK, _SKIRT, _REACH = 2, 4, 20  # pixels of shift: the peak, its slopes, and the sidelobes


def peak_to_sidelobe(
    a: Image.Image, b: Image.Image, alignment: np.ndarray, box: Sequence[float] = (0, 0, 1, 1)
) -> float:
    """The correlation of two pictures' fine edges when aligned, over its spread when they are not."""
    left, top, right, bottom = box  # of `a`
    window = shifting(left, top) @ scaling(right - left, bottom - top)
    size = fit_within((round(a.width * (right - left)), round(a.height * (bottom - top))), _CANVAS_SIDE)
    fixed = warp(a, in_pixels(window, size, a.size), size, "L")[0]
    moving, valid = warp(b, in_pixels(alignment @ window, size, b.size), size, "L")
    inside = cv2.erode(valid.view(np.uint8), np.ones((7, 7), np.uint8), borderValue=0)[..., None]

    def spectrum(grey: np.ndarray) -> np.ndarray:
        edges = edge_directions(grey)
        fine = (edges - cv2.GaussianBlur(edges, (0, 0), _LAYOUT_BLUR)) * inside
        return np.fft.fft2(fine.view(np.complex64)[..., 0])

    reach = min(_REACH, max(_SKIRT + 1, min(size) // 2))  # Any further, and the peak comes round again.
    shifts = np.arange(-reach, reach + 1)
    correlations = np.fft.ifft2(spectrum(fixed) * spectrum(moving).conj()).real
    near = correlations[np.ix_(shifts % size[1], shifts % size[0])]
    distance = np.maximum.outer(np.abs(shifts), np.abs(shifts))
    return float(near[distance <= _PEAK].max() / (near[distance > _SKIRT].std() + 1e-6))
