"""Replays the tone, colour and filter edits that would turn one aligned picture into another."""

import cv2
import numpy as np

from ..core.planes import blurred, middle

_KNOTS = np.array([12, 40, 80, 125, 170, 210, 240], np.uint8)
_LEVELS = np.arange(256, dtype=np.uint8)
# Each channel's curve is a sum of these: a straight line, and a hinge at each knot.
_CURVES = np.stack([_LEVELS, *(np.maximum(_LEVELS, knot) - knot for knot in _KNOTS)]).astype(np.float32) / 255
_CELL = 4
_REACH = 2
_MOST_SAMPLES = 2500


def robust_fit(terms: np.ndarray, target: np.ndarray, ridge: float) -> np.ndarray:
    """(K, N), (C, N) -> (C, K). Samples that no fit explains, such as an overlay's, lose their say."""
    count = len(terms)
    weighted = both = np.concatenate([terms, target])
    for attempt in range(3):
        products = weighted @ weighted.T  # numpy computes only half of this
        solution = np.linalg.solve(
            products[:count, :count] + ridge * np.eye(count), products[:count, count:]
        ).T.astype(both.dtype)
        if attempt < 2:
            squared = np.square(solution @ both[:count] - both[count:]).sum(0)
            weighted = both * (1 / (1 + squared / (9 * middle(squared) + 0.1)))
    return np.asarray(solution, np.float32)


def match_tones(parent: np.ndarray, child: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The RGB planes of `parent` under the curves and channel mix that best give `child`'s luma and chroma.

    It is fitted on means over small cells, which blur, sharpening and compression leave alone.
    """
    # Saturation follows the brightest and the darkest channel.
    levels = np.concatenate([parent, [np.maximum.reduce(parent), np.minimum.reduce(parent)]])
    coverage = _cell_means(_in_cells(valid[None]))[0]
    whole = coverage >= coverage.max() - 0.01
    cells, knots = _in_cells(levels), _KNOTS[:, None, None, None]
    hinges = (np.maximum(cells[:3], knots) - knots).reshape(-1, *cells.shape[1:])
    terms = np.vstack([np.full(len(whole), 255.0), _cell_means(cells[[3, 4, 0, 1, 2]]), _cell_means(hinges)])
    mix = robust_fit(terms[:, whole] / 255, _cell_means(_in_cells(child))[:, whole], ridge=1e-4)

    # Each level's share of each result is looked up, which is far quicker than summing the terms.
    curves = mix[:, 3:].reshape(3, -1, 3).transpose(0, 2, 1) @ _CURVES
    toned = np.empty_like(child)
    for result, weights, of_channels in zip(toned, mix, curves, strict=True):
        result[:] = weights[0]
        for plane, table in zip(levels, [*of_channels, *weights[1:3, None] * _CURVES[0]], strict=True):
            result += cv2.LUT(plane, table)
    return toned


def _in_cells(planes: np.ndarray) -> np.ndarray:
    """(C, H, W) -> (C, pixels of a cell, cells). Every other row of cells is enough for a fit."""
    count, height, width = planes.shape
    tall, wide = min(_CELL, height), min(_CELL, width)
    whole = planes[:, : height // tall * tall, : width // wide * wide]
    cells = whole.reshape(count, -1, tall, width // wide, wide)[:, ::2]
    return cells.transpose(0, 2, 4, 1, 3).reshape(count, tall * wide, -1)


def _cell_means(cells: np.ndarray) -> np.ndarray:
    return cells.sum(1, np.result_type(cells, np.uint16)) / cells.shape[1]


def match_filter(parent: np.ndarray, child: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """(H, W) `parent` under the blur, sharpening and slight misalignment that best give `child`."""
    height, width = parent.shape
    side = 2 * _REACH + 1
    inside = np.flatnonzero(cv2.erode(valid.view(np.uint8), np.ones((side, side), np.uint8), borderValue=0))
    if len(inside) < 100:
        return parent
    y, x = np.linspace(-1, 1, height, dtype=np.float32)[:, None], np.linspace(-1, 1, width, dtype=np.float32)
    across, down = cv2.Sobel(parent, -1, 1, 0, scale=1 / 8), cv2.Sobel(parent, -1, 0, 1, scale=1 / 8)
    wide = [blurred(parent, sigma) - parent for sigma in (1.8, 3.2)]
    others = np.array(
        [*wide, across * x, across * y, down * x, down * y, parent - parent.mean(), np.ones_like(parent)]
    ).reshape(-1, parent.size)

    at = inside[:: len(inside) // _MOST_SAMPLES | 1]
    steps = np.arange(-_REACH, _REACH + 1)
    windows = parent.take(np.add.outer(steps * width, steps).reshape(-1, 1) + at)
    terms = np.vstack([windows - parent.take(at), others.take(at, 1)])
    solution = robust_fit(terms, (child.take(at) - parent.take(at))[None], ridge=10)[0]
    kernel = solution[: side * side].reshape(side, side)
    kernel[_REACH, _REACH] += 1 - kernel.sum()
    return np.asarray(
        cv2.filter2D(parent, -1, kernel) + (solution[side * side :] @ others).reshape(parent.shape)
    )
