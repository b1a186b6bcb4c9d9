"""Finds what lies on a plain backdrop, such as paper. Text is told from pictures by the gaps in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from .rectangle import Rectangle
from .shapes import FULL, at_the_edge, box_around, fullness, outlines_in, parted, rectangularity, straightness

_RIM_LEVELS = 24  # that a backdrop may vary by around the rim, under a scanner's uneven light
_RIM_GRAIN = 7  # levels between neighbouring samples of a backdrop
_RIM_SHARE = 0.42  # a masthead or a picture that bleeds off the page can take the rest
_INNER_RIM = 0.025  # of the sheet's width: past the wedge that a crooked scan leaves
_LEAST_CONTRAST = 9  # levels between a backdrop and anything on it
_FIT_SAMPLES = 1000
_SOLID_SHARE = 0.93  # of a small window; dense text fills about three quarters
_TEXT_SHARE = 0.04  # of the sheet, in thin, strong strokes
_STRAIGHT = 0.5  # of the outline of a shape that was laid out, and not photographed
_LAID_OUT = 0.6  # of a sheet's solid area, in such shapes
_CLEARLY_RECTANGULAR, _RECTANGULAR = 0.85, 0.7  # a disc has about a quarter
_RECTANGULAR_IN_LAYOUT = 0.3  # among text or other pictures, a white sky may have merged with the paper
_MAY_HOLD_OTHERS = 0.08  # of the sheet
_DEEPEST = 3  # a scanner's lid, then the leaf, then each print's white border


@dataclass(frozen=True)
class Found:
    pictures: list[Rectangle]
    ink: float = 0  # the share of the sheet that text covers


def looks_laid_out(pixels: np.ndarray, shortest: int) -> bool:
    """Whether a preview shows, on a backdrop, a shape with square corners or any shape amid text."""
    solid, ink = _solid_and_ink(pixels, None, shortest)
    shapes = outlines_in(solid, 2 * shortest // 3)
    return any(ink > _TEXT_SHARE or straightness(shape, solid, shortest) > _STRAIGHT for shape in shapes)


def on_backdrop(pixels: np.ndarray, shortest: int) -> Found:
    """`shortest` is the least length of a picture's side."""
    return _search(pixels, None, shortest, _DEEPEST)


def _search(pixels: np.ndarray, inside: np.ndarray | None, shortest: int, depth: int) -> Found:
    """`inside` masks the shape that is searched, if that is not the whole sheet."""
    if not depth:
        return Found([])
    solid, ink = _solid_and_ink(pixels, inside, shortest)
    outlines = outlines_in(solid, shortest)
    straight = [straightness(outline, solid, shortest) > _STRAIGHT for outline in outlines]
    areas = np.array([cv2.contourArea(outline) for outline in outlines])
    if not any(straight):
        return Found([], ink)
    scores = [rectangularity(outline, at_the_edge(outline, solid)) for outline in outlines]
    has_prints = sum(score > _CLEARLY_RECTANGULAR for score in scores) > 1
    if not has_prints and areas[straight].sum() < _LAID_OUT * areas.sum() / (1 + (ink > _TEXT_SHARE)):
        return Found([], ink)
    is_layout = has_prints or ink > _TEXT_SHARE

    pictures = []
    for outline, area, is_straight, score in zip(outlines, areas, straight, scores, strict=True):
        box, is_full = box_around(outline), fullness(outline) >= FULL
        if score > _RECTANGULAR_IN_LAYOUT if is_layout else is_straight and score > _RECTANGULAR:
            pictures.append(box)
        if not (is_straight or has_prints) or (is_full and area < _MAY_HOLD_OTHERS * solid.size):
            continue
        filled = np.zeros((box.height, box.width), np.uint8)
        cv2.fillPoly(filled, [outline], (1,), offset=(-box.left, -box.top))
        within = _search(box.cut_from(pixels), filled, shortest, depth - 1)
        if len(within.pictures) > 1 or (within.pictures and within.ink > _TEXT_SHARE):
            pictures += [found.placed_in(box) for found in within.pictures]
            ink += within.ink * box.area / solid.size
        if not is_full:
            pictures += [piece.placed_in(box) for piece in parted(filled, shortest)]
    return Found(pictures, ink)


def _solid_and_ink(pixels: np.ndarray, inside: np.ndarray | None, shortest: int) -> tuple[np.ndarray, float]:
    """A mask of the solid shapes on the backdrop, and the share of text. Both are empty with no backdrop."""
    if (colour := _rim_colour(pixels, inside)) is None:
        return np.zeros((1, 1), np.uint8), 0
    distance, tolerance = _distance_from_backdrop(pixels, inside, colour)
    window = max(5, shortest // 6) | 1
    cores = cv2.blur(cv2.threshold(distance, tolerance, 255, cv2.THRESH_BINARY)[1], (window, window))
    solid = cv2.dilate(
        np.greater(cores, 255 * _SOLID_SHARE).view(np.uint8), np.ones((window, window), np.uint8)
    )
    strong = distance > 3 * tolerance
    ink = float(np.count_nonzero(strong > solid.view(bool)) / solid.size)
    if ink < _TEXT_SHARE:  # a thin white border may be all that parts a dark print from a dark leaf
        solid = np.maximum(
            solid, cv2.morphologyEx(strong.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        )
    return solid, ink


def _rim_colour(pixels: np.ndarray, inside: np.ndarray | None) -> np.ndarray | None:
    """The colour of much of a thin line near the edge, if it is smooth there."""
    best, colour = _RIM_SHARE, None
    for inset in (2, max(3, round(_INNER_RIM * min(pixels.shape[:2])))):
        rim = _rim(pixels, inside, inset)
        places = np.arange(0, len(rim) - 2, max(1, len(rim) // 160))
        samples = rim[places].astype(np.int16)
        samples = samples[np.abs(samples - rim[places + 2]).max(1) <= _RIM_GRAIN]
        if len(samples) > max(best * len(places), 8):
            near = np.abs(samples[::8, None] - samples).max(2) <= _RIM_LEVELS
            alike = samples[near[near.sum(1).argmax()]]
            if len(alike) > best * len(places):
                best, colour = 1.25 * len(alike) / len(places), alike.mean(0)  # the outer rim is preferred
    return colour


def _rim(pixels: np.ndarray, inside: np.ndarray | None, inset: int) -> np.ndarray:
    if inside is None:
        core = pixels[inset:-inset, inset:-inset]
        return np.concatenate([core[0], core[:, -1], core[-1], core[:, 0]])
    points = np.concatenate([np.empty((0, 2), int), *outlines_in(_shrunk(inside, inset), 8)])
    return np.asarray(pixels[points[:, 1], points[:, 0]])


def _shrunk(mask: np.ndarray, by: int) -> np.ndarray:
    return cv2.erode(mask, np.ones((2 * by + 1,) * 2, np.uint8), borderValue=(0,))


def _distance_from_backdrop(
    pixels: np.ndarray, inside: np.ndarray | None, colour: np.ndarray
) -> tuple[np.ndarray, float]:
    """In levels, from a smooth surface fitted to the pixels of about that colour; and their own scatter."""
    height, width = pixels.shape[:2]
    core = np.ones((height, width), np.uint8) if inside is None else _shrunk(inside, 2)
    stride = max(1, round((core.size / _FIT_SAMPLES) ** 0.5))
    rows, columns = (stride * axis + 1 for axis in np.nonzero(core[1::stride, 1::stride]))
    samples = pixels[rows, columns] - colour
    terms = _quadratic_terms((columns + 0.5) / width, (rows + 0.5) / height)
    weights, tolerance = np.zeros((terms.shape[1], 3)), float(_RIM_LEVELS)
    for _ in range(3):
        errors = np.abs(samples - terms @ weights).max(1)
        near = errors <= tolerance
        chosen = terms[near]
        weights = np.linalg.solve(chosen.T @ chosen + np.eye(terms.shape[1]), chosen.T @ samples[near])
        scatter = float(np.median(errors[near])) if near.any() else 0
        tolerance = min(max(4 * scatter, _LEAST_CONTRAST), 1.5 * _RIM_LEVELS)
    grid = np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2)
    coarse = (colour + _quadratic_terms(*grid) @ weights).clip(0, 255).round().astype(np.uint8)
    red, green, blue = cv2.split(cv2.absdiff(pixels, cv2.resize(coarse, (width, height))))
    return cv2.max(cv2.max(red, green), blue) * core, tolerance


def _quadratic_terms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = 2 * x - 1, 2 * y - 1
    return np.stack([np.ones_like(x), x, y, x * x, y * y, x * y], axis=-1)
