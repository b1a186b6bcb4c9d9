"""Cuts a collage into its cells, along gutters and seams that run its whole width or height."""

from itertools import pairwise
from statistics import median_low

import cv2
import numpy as np

from .rectangle import Rectangle

_PLAIN_LEVELS = 14  # that a gutter may vary by; JPEG leaves about this much beside a sharp edge
_WIDEST_BLUR = 3  # pixels that a gutter's edge or a seam is spread over
_EDGE_SHARE = 0.5  # of a gutter's length, along which pictures must break off beside it
_SEAM_SHARE = 0.8  # of a seam's length; a door frame seldom steps along so much of one pixel column
_EVEN_SEAM_SHARE = 0.55  # where it parts the sheet into halves, thirds, quarters or fifths
_EVEN_PLACES = np.array([part / parts for parts in (3, 4, 5) for part in range(1, parts)])
_LONGEST_HALF = 2.2  # times its width; the sky and the sea on either side of a horizon are longer
_SAMPLES = 64  # along each line
LEAST_CELL = 0.017  # of the sheet; a finer grid is a mosaic, and one picture
_DEEPEST = 4


def cells_of(pixels: np.ndarray, shortest: int) -> list[Rectangle]:
    """Two or more cells, or none. `shortest` is the least length of a cell's side."""
    cells = _cells(pixels, Rectangle.around(pixels), shortest, _DEEPEST)
    is_long = any(max(cell.width / cell.height, cell.height / cell.width) > _LONGEST_HALF for cell in cells)
    return cells if len(cells) > 1 + 2 * is_long else []


def _cells(pixels: np.ndarray, box: Rectangle, shortest: int, depth: int) -> list[Rectangle]:
    if not depth or box.area < 1.5 * LEAST_CELL * Rectangle.around(pixels).area:
        return [box]
    inside = box.cut_from(pixels)
    across, across_strength = _spans(_samples(inside), shortest)
    down, down_strength = _spans(_samples(inside.swapaxes(0, 1)), shortest)
    if len(across) > 1 and len(down) > 1 and _usual(across) * _usual(down) < LEAST_CELL * box.area:
        return [box]
    if across_strength >= down_strength:
        pieces = [Rectangle(start, 0, stop, box.height) for start, stop in across]
    else:
        pieces = [Rectangle(0, start, box.width, stop) for start, stop in down]
    if len(pieces) < 2:  # at most, there are margins to take off
        if not (across and down):
            return [box]
        trimmed = Rectangle(across[0][0], down[0][0], across[-1][1], down[-1][1]).placed_in(box)
        return [box] if trimmed == box else _cells(pixels, trimmed, shortest, depth - 1)
    return [cell for piece in pieces for cell in _cells(pixels, piece.placed_in(box), shortest, depth - 1)]


def _usual(spans: list[tuple[int, int]]) -> int:
    return median_low(stop - start for start, stop in spans)


def _samples(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pixels[2 : -2 : max(1, len(pixels) // _SAMPLES)])


def _spans(rows: np.ndarray, shortest: int) -> tuple[list[tuple[int, int]], float]:
    """The runs of columns between dividers and margins, and how sure the surest divider is."""
    width = rows.shape[1]
    steps = cv2.transform(cv2.absdiff(rows[:, 2:], rows[:, :-2]), np.full((1, 3), 1 / 3))
    steps = cv2.copyMakeBorder(steps, 0, 0, 1, 1, cv2.BORDER_CONSTANT).astype(np.int16)
    strength = np.zeros(width)
    beside = np.maximum(steps[:, : -2 * _WIDEST_BLUR], steps[:, 2 * _WIDEST_BLUR :])
    strength[_WIDEST_BLUR:-_WIDEST_BLUR] = (steps[:, _WIDEST_BLUR:-_WIDEST_BLUR] > 1.3 * beside + 3).mean(0)
    needed = np.full(width, _SEAM_SHARE)
    needed[(_EVEN_PLACES[:, None] * width + (-1, 0, 1)).astype(int).clip(0, width - 1)] = _EVEN_SEAM_SHARE
    strength[strength < needed] = 0

    grey = cv2.cvtColor(rows, cv2.COLOR_RGB2GRAY).astype(np.int16)
    plain = (np.abs(grey - grey.mean(0).astype(np.int16)) <= _PLAIN_LEVELS).mean(0) > 0.95
    ends = np.flatnonzero(np.diff(plain, prepend=False, append=False)).reshape(-1, 2)
    first, last = 0, width
    breaking = (cv2.dilate(steps, np.ones((1, 4), np.uint8)) > _PLAIN_LEVELS).mean(0).tolist()
    for start, stop in ends.tolist():
        edges = [breaking[at] if 0 < at < width else 1.0 for at in (start, stop)]
        if start == 0 or stop == width:
            if min(edges) > _EDGE_SHARE:
                first, last = (stop, last) if start == 0 else (first, start)
        elif stop - start < shortest and min(edges) > _EDGE_SHARE / 2 and sum(edges) > 2 * _EDGE_SHARE:
            strength[start:stop] = 1 + min(edges)

    strength[: first + shortest // 2] = strength[max(last - shortest // 2, 0) :] = 0
    dividers = np.flatnonzero(np.diff(strength > 0, prepend=False, append=False)).tolist()
    bounds = list(pairwise([first, *dividers, last]))[::2]
    spans = [(start, stop) for start, stop in bounds if stop - start >= shortest]
    return spans, float(strength.max()) if len(spans) > 1 else 0.0
