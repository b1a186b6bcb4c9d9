"""Draws two files on one canvas, at the best resolution that both have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import fit_homography, in_pixels, project, shape_of, shifting, warp
from ..core.overlaps import overlap
from ..registration.optical_flow import track
from ..registration.surround import near_level

_TILE = 128
_TILES = 3  # each way. A larger overlap is sampled by tiles that are spread evenly over it.
_GRID = 9  # tracks each way, which puts three in each tile and none on a seam
_FILL_LEVELS, _LEAST_FILL = 2, np.ones((9, 9), np.uint8)  # A fill is this even, over at least such a square.
_WORTH_REDRAWING = 0.1  # pixels of drift; less leaves noise correlated


@dataclass(frozen=True)
class Canvas:
    coarse: np.ndarray  # (H, W) uint8 grey: the coarser file's own pixels
    fine: np.ndarray  # (H, W) uint8 grey: the other file, drawn on them
    valid: np.ndarray  # (H, W) bool
    misses: np.ndarray  # (N,) pixels by which tracked patches miss the best homography, as parallax does
    scale: float  # the finer file's pixels to one of the canvas


def is_finer(a: tuple[int, int], b: tuple[int, int], alignment: np.ndarray) -> bool:
    """Whether a picture of size `a` has more pixels on what it shares with one of size `b`."""
    return shape_of(in_pixels(alignment, a, b), overlap(alignment) * a).scale < 1


def draw_canvas(coarse: Image.Image, fine: Image.Image, alignment: np.ndarray, negative: bool) -> Canvas:
    """`alignment` runs from `coarse` to `fine`."""
    shared = overlap(alignment) * coarse.size
    to_fine = in_pixels(alignment, coarse.size, fine.size)
    columns, rows = (_spans(low, high) for low, high in zip(shared.min(0), shared.max(0), strict=True))

    def mosaic(tiles: list[np.ndarray]) -> np.ndarray:
        return np.block([tiles[at : at + len(columns)] for at in range(0, len(tiles), len(columns))])

    def draw() -> tuple[np.ndarray, np.ndarray]:
        tiles = [
            warp(fine, to_fine @ shifting(x[0], y[0]), (len(x), len(y)), "L")
            for y, x in product(rows, columns)
        ]
        grey = mosaic([pixels for pixels, _ in tiles])
        return 255 - grey if negative else grey, mosaic([valid for _, valid in tiles])

    boxes = ((x.start, y.start, x.stop, y.stop) for y, x in product(rows, columns))
    fixed = mosaic([np.asarray(coarse.crop(box).convert("L")) for box in boxes])
    moving, valid = draw()
    tracks = track(fixed, moving, valid, levels=2, grid=_GRID)
    across, down = (np.concatenate(spans) for spans in (columns, rows))
    x, y = tracks.fixed.astype(int).T
    points = np.c_[across[x], down[y]] + 0.5
    found = points + tracks.moving - tracks.fixed
    misses = np.hypot(*(found - points).T)
    if (correction := fit_homography(points, found, tolerance=0.7)) is not None:
        corrected = np.hypot(*(project(correction, points) - found).T)
        if np.median(corrected) < np.median(misses) - _WORTH_REDRAWING / 2:
            to_fine, misses = to_fine @ correction, corrected
            moving, valid = draw()
    return Canvas(fixed, moving, valid, misses, shape_of(to_fine, shared).scale)


def without_fills(canvas: Canvas, levels: Sequence[int | None]) -> Canvas:
    """A border or fill is flat, and over what the other file shows it would pass for unshared noise.

    `levels` are those of the two files' surrounds. A plain backdrop that both show stays, with its noise.
    """
    valid, sides = canvas.valid, list(zip((canvas.coarse, canvas.fine), levels, strict=True))
    for (ours, level), (theirs, their_level) in (sides, sides[::-1]):
        if level is not None:
            fill = cv2.morphologyEx(near_level(ours, level, _FILL_LEVELS), cv2.MORPH_OPEN, _LEAST_FILL)
            shared = 0 if their_level is None else near_level(theirs, their_level)
            valid = valid & (fill <= shared)
    return replace(canvas, valid=valid)


def _spans(low: float, high: float) -> list[range]:
    start, stop = int(low), max(int(high), int(low) + 1)
    if stop - start <= _TILES * _TILE * 1.25:
        return [range(start, stop)]
    centres = start + (np.arange(_TILES) * 0.38 + 0.12) * (stop - start)
    firsts = (centres - _TILE / 2).clip(start, stop - _TILE).astype(int)
    return [range(first, first + _TILE) for first in firsts]
