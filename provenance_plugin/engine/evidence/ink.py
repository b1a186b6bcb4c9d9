"""Compares the ink of two documents. Two fillings of one form agree almost everywhere, and are no copies."""

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import in_pixels, resized, warp
from ..core.planes import quantiles
from ..media.decode import fit_within
from ..registration.optical_flow import track

INK_WIDTH = 38
_LONGEST_SIDE = 1200  # Small print on an A4 page is still legible at this size.
_CELL = 14  # about a letter or two
# A document is mostly paper of one brightness, once strokes are closed over, and has some strokes.
_PAPER_LEVELS = 28
_LEAST_PAPER = 0.8
_BARE_LEVELS = 8
_LEAST_BARE = 0.45  # A fine texture closes to one brightness too, but little of it is that bright.
_STROKE_LEVELS = 25
_LEAST_STROKES = 0.004
_INKED = 0.03  # a cell's mean darkness, where 1 is the page's full ink


def is_document(overview: Image.Image) -> bool:
    grey = _ink_on_paper(np.asarray(overview.convert("L")))
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    is_paper = cv2.absdiff(paper, np.full_like(paper, quantiles(paper[::4, ::4], [0.5])[0])) < _PAPER_LEVELS
    bare, strokes = (
        is_paper & where for where in (paper - grey < _BARE_LEVELS, paper - grey > _STROKE_LEVELS)
    )
    return bool(
        is_paper.mean() > _LEAST_PAPER and bare.mean() > _LEAST_BARE and strokes.mean() > _LEAST_STROKES
    )


def draw_pages(coarse: Image.Image, fine: Image.Image, alignment: np.ndarray) -> tuple[np.ndarray, ...]:
    """Both in grey on the coarser one's frame, and where the finer one covers it."""
    size = fit_within(coarse.size, _LONGEST_SIDE)

    def draw(to_fine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pixels, valid = warp(fine, to_fine, size, "L")
        return _ink_on_paper(pixels), valid

    fixed, to_fine = _ink_on_paper(resized(coarse, size, mode="L")), in_pixels(alignment, size, fine.size)
    moving, valid = draw(to_fine)
    return fixed, *draw(to_fine @ track(fixed, moving, valid, levels=1, grid=15).correction(0.6))


def ink_evidence(first: np.ndarray, second: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """(INK_WIDTH,) float16. It does not depend on which page is first."""
    cells = max(1, valid.shape[1] // _CELL), max(1, valid.shape[0] // _CELL)

    def by_cell(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32, copy=False), cells, interpolation=cv2.INTER_AREA)

    inside = by_cell(cv2.erode(valid.view(np.uint8), np.ones((9, 9), np.uint8), borderValue=0)) > 0.99
    (a, paper_a), (b, paper_b) = (_darkness(page, valid) for page in (first, second))
    mass_a, mass_b = by_cell(a), by_cell(b)
    spreads = [
        np.maximum(by_cell(side * side) - mass**2, 0) + 1e-4 for side, mass in ((a, mass_a), (b, mass_b))
    ]
    correlation = (by_cell(a * b) - mass_a * mass_b) / np.sqrt(spreads[0] * spreads[1])
    both, either = (inside & (pick(mass_a, mass_b) > _INKED) for pick in (np.minimum, np.maximum))
    # Ink that one page has, where the other has none within a pixel.
    extra_a, extra_b = (
        by_cell(ours - 1.4 * cv2.dilate(theirs, np.ones((3, 3), np.uint8)) > 0.2) * inside
        for ours, theirs in ((a, b), (b, a))
    )
    # A mark that is laid over a page changes the paper too, as it is wider than a stroke or lighter.
    paper_change = np.abs(by_cell(paper_a) - by_cell(paper_b))
    correlations = (
        np.quantile(correlation[both], (0.01, 0.05, 0.15, 0.35, 0.6, 0.9)) if both.any() else np.zeros(6)
    )

    def extent(where: np.ndarray) -> list[float]:
        places = cv2.connectedComponents(cv2.dilate(where.view(np.uint8), np.ones((1, 3), np.uint8)))[0] - 1
        change = paper_change[where].mean() if where.any() else 0
        return [
            *np.log1p([where.sum(), places, where.any(1).sum(), change]),
            np.sqrt(where.sum() / (either.sum() + 1)),
        ]

    fewer, more = sorted((extra_a > 0.01, extra_b > 0.01), key=np.sum)
    evidence = [
        *np.log(1.01 - correlations.clip(max=1)),
        *extent(both & (correlation < correlations[-2] - 0.2)),
        *extent(both & (correlation < correlations[-2] - 0.45)),
        *extent(fewer),
        *extent(more),
        *extent(fewer & more),
        *np.log1p(sorted(100 * extra.sum() for extra in (extra_a, extra_b))),
        *np.log1p([both.sum(), either.sum(), inside.sum()]),
        np.log1p(np.median(paper_change)),
        abs(np.log((spreads[0][both].sum() + 1e-3) / (spreads[1][both].sum() + 1e-3))),
    ]
    return np.nan_to_num(evidence).astype(np.float16)


def _ink_on_paper(grey: np.ndarray) -> np.ndarray:
    """Turns light writing on a dark ground into its negative."""
    low, middle, high = quantiles(grey[::3, ::3], (0.01, 0.5, 0.99))
    return 255 - grey if high - middle > middle - low and middle < 128 else grey


def _darkness(page: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each pixel lies below the paper around it, from 0 to about 1; and how that paper varies."""
    smooth = cv2.GaussianBlur(page, (0, 0), 0.8)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))
    depth = (paper - smooth).astype(np.float32)
    sample = depth[::2, ::2][valid[::2, ::2]]
    strokes = sample[sample > _STROKE_LEVELS / 2]
    full = np.quantile(strokes, 0.9) if len(strokes) else 255
    return np.minimum(np.maximum(depth - 4, 0) / np.float32(full), 1.2), paper - np.float32(
        np.median(paper[::4, ::4])
    )
