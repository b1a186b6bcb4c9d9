"""Draws a would-be parent on a tile of its child's own pixel grid, as exactly as it can be done.

A child inherits its parent's compression noise, and that noise lives at the files' own resolution:
a tenth of a pixel of misalignment is enough to bury it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import in_pixels, inverse, project, shape_of, shifting, warp
from ..core.overlaps import UNIT_CORNERS, overlap
from ..core.planes import middle
from ..core.records import Size
from ..media.decode import Decoded
from ..registration.optical_flow import track

TILE_SIDE = 192
BLOCK = 8


@dataclass(frozen=True)
class Tile:
    child: np.ndarray  # (H, W, 3) uint8, whole blocks of the child's JPEG grid
    parent: np.ndarray  # (H, W, 3) uint8
    valid: np.ndarray  # (H, W) bool
    to_parent: np.ndarray  # from the tile's pixels to the parent's
    slack: float  # median distance, in pixels, by which tracked patches miss that mapping
    lossy: bool  # these two as the child was saved
    quantisation: np.ndarray | None


def cut_tile(
    parent: Decoded, child: Decoded, alignment: np.ndarray, focus: np.ndarray, negative: bool
) -> Tile | None:
    """`alignment` runs from parent to child, and `focus` is a point in the child's unit square."""
    to_parent = in_pixels(inverse(alignment), child.size, parent.size)
    shared = overlap(inverse(alignment)) * child.size
    coarseness = max(1.0, 1 / shape_of(to_parent, shared).scale)
    first, last = shared.min(0) + 2 * coarseness, shared.max(0) - 2 * coarseness
    first += (child.block_origin - first) % BLOCK
    extent = np.minimum((last - first) // BLOCK * BLOCK, TILE_SIDE)
    if extent.min() < 2 * BLOCK:
        return None
    offset = (focus * child.size - extent / 2 - first).clip(0, last - first - extent) // BLOCK * BLOCK
    left, top = (round(edge) for edge in first + offset)
    size = int(extent[0]), int(extent[1])
    pixels = np.asarray(child.image.crop((left, top, left + size[0], top + size[1])).convert("RGB"))

    from_tile = shifting(left, top)
    to_parent, slack = to_parent @ from_tile, 1.0
    frame = _whole_frame(alignment, parent.size, child.size) @ from_tile
    if coarseness < 4:  # past that, the tile holds too few of the parent's pixels to track
        fixed = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        moving, valid = warp(parent.image, to_parent, size, "L")
        tracks = track(fixed, 255 - moving if negative else moving, valid, levels=1)
        agreed = tracks.errors(tracks.correction(0.6 * coarseness)) < 0.6 * coarseness
        if agreed.sum() >= 6:
            source, target = tracks.fixed[agreed].astype(float), project(to_parent, tracks.moving[agreed])
            to_parent, slack = _simplest_mapping(source, target, to_parent, frame, coarseness)
    drawn, valid = _draw(parent.image, to_parent, size)
    return Tile(
        pixels, 255 - drawn if negative else drawn, valid, to_parent, slack, child.lossy, child.quantisation
    )


def _axes(matrix: np.ndarray) -> np.ndarray:
    """(2, 2) of 0 and ±1: the nearest of the eight ways to turn and mirror a picture."""
    linear = matrix[:2, :2] / matrix[2, 2]
    straight = abs(linear[0, 0] * linear[1, 1]) >= abs(linear[0, 1] * linear[1, 0])
    return np.asarray(np.where(linear < 0, -1, 1) * (np.eye(2) if straight else 1 - np.eye(2)))


def _affine(linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    return np.vstack([np.c_[linear, shift], (0, 0, 1)])


def _whole_frame(alignment: np.ndarray, parent: Size, child: Size) -> np.ndarray:
    """The mapping from child to parent if the child were the whole parent, resized."""
    axes = _axes(inverse(alignment))
    return in_pixels(_affine(axes, 0.5 - axes.sum(1) / 2), child, parent)


def _simplest_mapping(
    source: np.ndarray, target: np.ndarray, rough: np.ndarray, frame: np.ndarray, coarseness: float
) -> tuple[np.ndarray, float]:
    """Editors crop at whole pixels and resize whole frames; guessing that is more exact than measuring."""
    mappings = [
        matrix for matrix in _mappings(source, target, rough, frame) if abs(np.linalg.det(matrix)) > 1e-9
    ]
    slacks = [
        float(middle(np.hypot(*(project(inverse(matrix), target) - source).T))) / coarseness
        for matrix in mappings
    ]
    return next(
        (matrix, slack)
        for matrix, slack in zip(mappings, slacks, strict=True)
        if slack <= 1.3 * min(slacks) + 0.04
    )


def _mappings(
    source: np.ndarray, target: np.ndarray, rough: np.ndarray, frame: np.ndarray
) -> Iterator[np.ndarray]:
    """From the fewest free parameters to the most."""
    axes = _axes(rough)
    turned = source @ axes.T
    yield _affine(axes, np.median(target - turned, 0).round())
    yield frame
    spread = turned - turned.mean(0)
    scales = (spread * target).sum(0) / ((spread * spread).sum(0) + 1e-6)
    yield _affine(scales[:, None] * axes, (target - turned * scales).mean(0))
    fitted = np.linalg.lstsq(np.c_[source, np.ones(len(source))], target)[0].T
    yield _affine(fitted[:, :2], fitted[:, 2])
    yield rough
    if len(source) >= 16 and (homography := cv2.findHomography(source, target)[0]) is not None:
        yield homography


def _draw(source: Image.Image, to_source: np.ndarray, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """Like `warp`, but a plain crop or resize is done in one step, the way that editors do it."""
    corners = project(to_source, UNIT_CORNERS * size)
    low, high = corners.min(0), corners.max(0)
    upright = (np.minimum(np.abs(corners - low), np.abs(corners - high)) < 1e-3).all()
    if not upright or (low < 0).any() or (high > source.size).any():
        drawn, valid = warp(source, to_source, size)
        return np.ascontiguousarray(drawn[..., :3]), valid
    axes = _axes(to_source)
    swapped = axes[0, 0] == 0
    box = np.r_[low, high].round(4).tolist()
    pixels = np.asarray(
        source.resize(size[::-1] if swapped else size, Image.Resampling.LANCZOS, box, reducing_gap=3)
    )
    pixels = pixels[:: int(axes[1].sum()), :: int(axes[0].sum()), :3]
    return np.ascontiguousarray(pixels.swapaxes(0, 1) if swapped else pixels), np.ones(size[::-1], bool)
