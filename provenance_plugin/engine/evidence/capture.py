"""Whether two files come from one exposure: how their detail agrees, from the flattest parts to the busiest.

Any two shots from one spot agree where the scene is busy. Only copies agree where it is flat, as all that
is to be seen there is the sensor's noise, and that of earlier saves.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from ..core.planes import blurred, quantiles
from ..media.decode import Decoded
from .canvas import Canvas

CAPTURE_WIDTH = 109
_BLOCK = 16
_BLURS = (0.8, 2.0, 4.0)  # Each band lies between two of these Gaussians, and the first above them all.
_SHARES = (0, 0.1, 0.3, 0.6, 0.9, 1)  # of the blocks, from flat to busy
_FLOOR = 0.03  # of energy, in squared grey levels; about what rounding to eight bits leaves in a band
_FREQUENCY_RING = np.digitize(np.hypot(*np.indices((8, 8))), (2.1, 4.5))


@dataclass(frozen=True)
class Saved:
    """What a file's encoder left in it."""

    size: tuple[int, int]
    lossy: bool
    quantisation: np.ndarray | None

    @classmethod
    def of(cls, decoded: Decoded) -> Saved:
        return cls(decoded.size, decoded.lossy, decoded.quantisation)

    def features(self) -> list[float]:
        steps = np.ones((8, 8)) if self.quantisation is None else self.quantisation
        rings = [np.log(steps[ring == _FREQUENCY_RING].mean()) for ring in range(3)]
        return [self.lossy, self.quantisation is not None, *rings]


def capture_evidence(canvas: Canvas, coarse: Saved, fine: Saved, bent: bool) -> np.ndarray:
    """(CAPTURE_WIDTH,) float16."""
    rows, columns = (max(1, side // _BLOCK) for side in canvas.valid.shape)
    whole_blocks = np.s_[: rows * _BLOCK, : columns * _BLOCK]

    def by_block(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA).ravel()

    pair = [side[whole_blocks] for side in (canvas.coarse, canvas.fine)]
    # Clipped highlights and shadows, and plain borders, are flat in both files and hold no noise.
    unclipped = canvas.valid[whole_blocks] & (np.minimum(*pair) >= 4) & (np.maximum(*pair) <= 251)
    coverage = by_block(unclipped.astype(np.float32))
    usable = coverage >= min(0.95, coverage.max())

    pair, bands = [side.astype(np.float32) for side in pair], []
    for sigma in _BLURS:
        smoother = [blurred(side, sigma) for side in pair]
        ours, theirs = map(np.subtract, pair, smoother, strict=True)
        bands.append([by_block(product)[usable] for product in (ours * ours, theirs * theirs, ours * theirs)])
        pair = smoother
    order = np.argsort(np.maximum(bands[1][0], bands[1][1]) + np.maximum(bands[2][0], bands[2][1]))
    ends = [round(share * len(order)) for share in _SHARES]
    groups = [order[min(start, len(order) - 1) : max(stop, start + 1)] for start, stop in pairwise(ends)]

    curves: list[float] = []
    for ours, theirs, both in bands:
        correlation = both / np.sqrt((ours + _FLOOR) * (theirs + _FLOOR))
        unexplained = np.log(1.002 - correlation.clip(-1, 1))
        by_group = np.stack([correlation, unexplained, np.log(ours + _FLOOR), np.log(theirs + _FLOOR)])
        for group in groups:
            in_order = np.sort(by_group[:, group])
            medians = (in_order[:, (len(group) - 1) // 2] + in_order[:, len(group) // 2]) / 2
            curves += [*medians, correlation[group].std()]
        curves += [*quantiles(unexplained[order[len(order) // 2 :]], (0.1, 0.75, 0.9, 0.98))]

    misses = canvas.misses if len(canvas.misses) else np.ones(1)
    same_tables = coarse.quantisation is not None and np.array_equal(coarse.quantisation, fine.quantisation)
    circumstances = [
        *np.log(quantiles(misses, (0.25, 0.5, 0.75, 0.9)) + 0.01),
        np.log1p(len(canvas.misses)),
        np.log(usable.sum()),
        usable.mean(),
        np.log(canvas.scale),
        np.log(min(max(coarse.size), 1000)),
        coarse.size == fine.size,
        same_tables,
        bent,
        *coarse.features(),
        *fine.features(),
    ]
    return np.nan_to_num([*curves, *circumstances]).astype(np.float16)
