"""Finds a picture's corners within a plain surround: a border, a letterbox, or the fill that turning leaves.

Around a crop, the surround lies over what the original shows there. It must not count as disagreement.
"""

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import common_area
from ..core.overlaps import UNIT_CORNERS

_PLAIN = 5  # grey levels either way
_SHARE_OF_EDGE = 0.3
_LEAST_SURROUND, _LEAST_PICTURE = 0.04, 0.05  # of the frame
# Of its rectangle. Paper is plain too, but ink fills far less, and blank against ink is a real difference.
_SOLID = 0.8
_SEAM = 2  # pixels that resampling blurs it over


def surround_level(grey: np.ndarray) -> int | None:
    """The grey level of much of a picture's edge, if that has one."""
    edge = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    level = int(np.bincount(edge).argmax())
    return level if (np.abs(edge.astype(int) - level) <= _PLAIN).mean() >= _SHARE_OF_EDGE else None


def near_level(grey: np.ndarray, level: int, tolerance: int = _PLAIN) -> np.ndarray:
    """A mask of 0 and 255."""
    return cv2.inRange(grey, np.array(level - tolerance), np.array(level + tolerance))


def corners_within_surround(grey: Image.Image) -> np.ndarray | None:
    """(4, 2) in the unit square, or a little outside it. None unless a solid rectangle has a surround."""
    pixels = np.asarray(grey)
    if (level := surround_level(pixels)) is None:
        return None
    plain = near_level(pixels, level)
    padded = cv2.copyMakeBorder(plain, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=255)
    cv2.floodFill(padded, None, (0, 0), 1)
    # Opening removes the ringing that compression leaves along the seam.
    content = cv2.morphologyEx((padded[1:-1, 1:-1] != 1).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    share = cv2.countNonZero(content) / content.size
    if share < _LEAST_PICTURE:
        return None
    outlines = cv2.findContours(content, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    centre, (width, height), degrees = cv2.minAreaRect(np.concatenate(outlines))
    inner = cv2.boxPoints((centre, (width - 2 * _SEAM, height - 2 * _SEAM), degrees))
    corners = (np.asarray(inner) + 0.5) / grey.size
    framed = common_area(corners, UNIT_CORNERS)
    return corners if _SOLID * framed < share and _LEAST_PICTURE < framed < 1 - _LEAST_SURROUND else None
