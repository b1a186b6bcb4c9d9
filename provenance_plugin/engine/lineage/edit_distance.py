"""Guesses how many edits lie between any two files of a tree, from thumbnails on one common frame.

It costs microseconds for a pair, where measuring one costs tens of milliseconds.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ..core.geometry import in_pixels, inverse, project, shape_of, warp
from ..core.overlaps import UNIT_CORNERS
from ..core.records import Picture
from ..media.preview import open_preview

_SIDE = (48, 48)
# A difference of this size counts as about two thirds of an edit. Each is a few times the error of measuring.
_TONE, _EDGE, _SCALE, _DEGREES = 3.0, 0.015, 0.02, 0.7


class Sketches:
    def __init__(self, pictures: Sequence[Picture], alignments: Sequence[np.ndarray]) -> None:
        """Each alignment runs from the first picture to that one."""
        drawn = list(map(_drawn, pictures, alignments, strict=True))
        self._valid, self._tones, self._detail = (np.stack(column) for column in zip(*drawn, strict=True))
        first = pictures[0].size
        shapes = [
            shape_of(in_pixels(alignment, first, picture.size), UNIT_CORNERS * first)
            for picture, alignment in zip(pictures, alignments, strict=True)
        ]
        self._shapes = np.array([(np.log(shape.scale), shape.degrees, shape.mirrored) for shape in shapes])
        corners = np.stack([project(inverse(alignment), UNIT_CORNERS) for alignment in alignments])
        self._reach = np.hstack([-corners.min(1), corners.max(1)])  # to the left, top, right and bottom
        self._sizes = np.array([picture.size for picture in pictures])

    def edits_to(self, children: slice) -> np.ndarray:
        """(children, all): about how many edits would make each child from each file."""
        scale, degrees, mirrored = np.abs(self._shapes[children, None] - self._shapes).transpose(2, 0, 1)
        beyond = self._reach[children, None] - self._reach
        tone = self._difference(self._tones, children)
        return (
            _as_an_edit(tone, _TONE)
            + tone / 50
            + 2 * self._difference(self._detail, children)  # marks and retouching
            + _as_an_edit(np.abs(beyond).max(2), _EDGE)
            + 1.5 * _as_an_edit(beyond.max(2).clip(min=0), _EDGE)  # Only a border shows more than its parent.
            + _as_an_edit(scale, _SCALE)
            + np.maximum(mirrored, _as_an_edit(np.minimum(degrees, 360 - degrees), _DEGREES))
            + 0.3 * (self._sizes[children, None] != self._sizes).any(2)
        )

    def _difference(self, planes: np.ndarray, children: slice) -> np.ndarray:
        """The root mean square, over what both show. `planes` is (files, pixels, channels), else 0."""
        valid, squares, flat = self._valid, np.square(planes).sum(2), planes.reshape(len(planes), -1)
        total = squares[children] @ valid.T + valid[children] @ squares.T - 2 * flat[children] @ flat.T
        return np.sqrt(total.clip(min=0) / (valid[children] @ valid.T + 1) / planes.shape[2])


def _as_an_edit(difference: np.ndarray, noticeable: float) -> np.ndarray:
    return 1 - np.exp(-np.square(difference / noticeable))


def _drawn(picture: Picture, alignment: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By pixel: where it shows anything, its smooth colours, and its detail at an even contrast."""
    image = open_preview(picture.preview, "RGB", lambda size: (2 * _SIDE[0], 2 * _SIDE[1]))
    pixels, covered = warp(image, in_pixels(alignment, _SIDE, image.size), _SIDE)
    valid = cv2.erode(covered.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)[..., None]

    def smoothed(planes: np.ndarray, sigma: float) -> np.ndarray:
        total, weight = (
            np.atleast_3d(cv2.GaussianBlur(side, (0, 0), sigma)) for side in (planes * valid, valid)
        )
        return total / (weight + 1e-3)

    levels = pixels.astype(np.float32) - 128
    tones = smoothed(levels, 2)
    detail = (levels - tones).mean(2, keepdims=True)
    detail /= np.sqrt(smoothed(detail * detail, 4) + 2)
    return valid.ravel(), (tones * valid).reshape(-1, 3), (detail * valid).reshape(-1, 1)
