"""Judges the outlines in a mask: which are rectangles, and where overlapping rectangles part."""

import math
from itertools import combinations

import cv2
import numpy as np

from .rectangle import Rectangle

FULL = 0.93  # of its enclosing rectangle, for a shape that is one whole picture
_EDGE_MARGIN = 5  # pixels; an outline this near the mask's edge was cut off by it
_WOBBLE = 1.6  # pixels that a straight side may stray by
_RECTANGULAR_PIECE = 0.5
_MOST_NOTCHES = 24
_CUTS_TRIED = 6  # of each kind


def outlines_in(mask: np.ndarray, shortest: int) -> list[np.ndarray]:
    """(N, 2) each: every point around each shape that is at least `shortest` wide."""
    return [
        outline.reshape(-1, 2)
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        if len(outline) > 2 * shortest and min(cv2.minAreaRect(outline)[1]) >= shortest
    ]


def box_around(outline: np.ndarray) -> Rectangle:
    left, top, width, height = cv2.boundingRect(outline)
    return Rectangle(left, top, left + width, top + height)


def fullness(outline: np.ndarray) -> float:
    """The share of its enclosing rectangle that a shape fills."""
    return float(cv2.contourArea(outline) / np.prod(cv2.minAreaRect(outline)[1]))


def at_the_edge(points: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.asarray(
        ((points < _EDGE_MARGIN) | (points >= np.subtract(mask.shape[::-1], _EDGE_MARGIN))).any(1)
    )


def rectangularity(outline: np.ndarray, cut_off: np.ndarray | None = None) -> float:
    """The share of its enclosing rectangle that an outline follows, leaving out the points `cut_off`."""
    points = (outline if cut_off is None else outline[~cut_off]).astype(np.float32)
    left, top, width, height = cv2.boundingRect(outline)
    upright = (left + (width - 1) / 2, top + (height - 1) / 2), (width - 1, height - 1), 0
    shares = []
    for centre, size, degrees in (cv2.minAreaRect(outline), upright):
        turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
        inwards = np.abs(np.abs((points - centre) @ turn.T) - np.divide(size, 2)).min(1)
        length = 2 * sum(size) * np.abs(turn).max() - (len(outline) - len(points))  # in points of an outline
        shares.append((inwards < _WOBBLE + 0.006 * max(size)).sum() / max(length, 0.2 * sum(size)))
    return float(max(shares))


def straightness(outline: np.ndarray, mask: np.ndarray, shortest: int) -> float:
    """The share of an outline that runs along straight sides with a square corner, within the mask."""
    corners, sides = _polygon(outline)
    inner = ~at_the_edge(corners + np.c_[sides.real, sides.imag] / 2, mask)
    long = sides[inner & (np.abs(sides) >= 0.6 * shortest)]
    is_square = np.abs(np.cos(np.angle(long[:, None] / long))) < 0.05
    return float(np.abs(long[is_square.any(1)]).sum() / max(np.abs(sides[inner]).sum(), 1))


def parted(filled: np.ndarray, shortest: int, depth: int = 6) -> list[Rectangle]:
    """The prints in a shape of several that overlap. It cuts off the most rectangular, and goes on."""
    outlines = outlines_in(filled, shortest)
    if len(outlines) != 1 or not depth or fullness(outlines[0]) > FULL:
        return []
    cuts = (cv2.line(filled.copy(), start, stop, (0,), 3) for start, stop in _cuts(outlines[0]))
    splits = [halves for cut in cuts if len(halves := outlines_in(cut, 2 * shortest)) == 2]
    halves = max(splits, key=lambda halves: max(map(_merit, halves)), default=[])
    pieces = []
    for half in halves:
        further = parted(cv2.fillPoly(np.zeros_like(filled), [half], (1,)), shortest, depth - 1)
        pieces += further or ([box_around(half)] if rectangularity(half) > _RECTANGULAR_PIECE else [])
    return pieces if len(pieces) > 1 else []


def _merit(piece: np.ndarray) -> float:
    """Of two cuts that both leave a rectangle, the one that leaves the larger has not cut through a print."""
    return fullness(piece) + 0.03 * math.log(cv2.contourArea(piece) + 1)


def _cuts(outline: np.ndarray) -> list[tuple[list[int], list[int]]]:
    """Overlapping prints leave notches. They part from notch to notch, or along a side that runs into one."""
    corners, sides = _polygon(outline, 2 * _WOBBLE)
    before = np.roll(sides, 1)
    turns = np.angle(sides / before)
    is_notch = turns * np.sign(turns.sum()) < -1
    notches = corners[is_notch] @ (1, 1j)
    if len(notches) > _MOST_NOTCHES:
        return []
    ends = sorted(combinations(notches, 2), key=lambda pair: abs(pair[0] - pair[1]))[:_CUTS_TRIED]
    for onwards in (before[is_notch], -sides[is_notch]):
        ends += list(zip(notches, notches + len(outline) * onwards / abs(onwards), strict=True))[:_CUTS_TRIED]
    return [_lengthened(start, stop) for start, stop in ends]


def _lengthened(start: complex, stop: complex) -> tuple[list[int], list[int]]:
    reach = 4 * (stop - start) / max(abs(stop - start), 1)
    start, stop = start - reach, stop + reach
    return [round(start.real), round(start.imag)], [round(stop.real), round(stop.imag)]


def _polygon(outline: np.ndarray, wobble: float = _WOBBLE) -> tuple[np.ndarray, np.ndarray]:
    """Its corners, and the side that leaves each, as a complex number."""
    corners = cv2.approxPolyDP(outline, wobble, closed=True).reshape(-1, 2)
    return corners, (np.roll(corners, -1, 0) - corners) @ (1, 1j) + 1e-6
