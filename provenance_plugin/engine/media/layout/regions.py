"""Decides which rectangles of a sheet are pictures of their own."""

import math

import cv2
import numpy as np
from PIL import Image

from ...core.records import Box
from .backdrop import looks_laid_out, on_backdrop
from .grid import LEAST_CELL, cells_of
from .rectangle import Rectangle

_SEARCHED_PIXELS = 600_000  # enough to leave gaps between the lines of a page's text
_NARROWEST_SHEET = 400  # pixels that a long page is searched at, whatever its length
_SMALLEST_SHEET = 320  # pixels long; pictures on a smaller one are too small to recognise
_NARROWEST_PREVIEW = 16
_SHORTEST_SIDE = 0.075  # of a square of the sheet's area; a 3:1 picture on 2% of the sheet has 0.082
LEAST_AREA = 0.012  # of the sheet; logos and icons are smaller
_LONGEST_SHEET = 2.5  # times its width; a longer one has the limits of a sheet of this shape
NARROWEST_PICTURE = 0.2  # of its length; banners and rules are narrower
_MOST_REGIONS = 100
_FILLS_THE_SHEET = 0.5
_DETAILS = 0.25  # of a picture
_SMALLEST_MOUNTED = 0.15  # of a mount, for the print in its middle
_OFF_CENTRE = 0.05, 0.12  # across and down; mounts have room for a caption below
_CAPTION_INK, _PAGE_INK = 0.02, 0.1  # shares of the sheet
_SURE_GRID = 4  # cells; fewer may be the panels of a slide, with pictures on them
_TIGHT_GRID = 0.7  # of the rectangle around its cells
_PAPER_LEVELS, _PAPER_SHARE = 20, 0.42
_FLAT_SHARE = 0.8  # of a graphic, in its two commonest colours
_LEAST_VARIATION = 5  # grey levels; at a glance, a block of text is plainer


def may_hold_pictures(preview: Image.Image) -> bool:
    """Says no for most photographs, which spares decoding them at a larger size."""
    if min(preview.size) < _NARROWEST_PREVIEW:
        return False
    pixels = np.asarray(preview)
    return looks_laid_out(pixels, _shortest_side(pixels)) or bool(_collage(pixels, _shortest_side(pixels)))


def find_regions(sheet: Image.Image) -> list[Box]:
    """In reading order. A picture on its mount, or one that fills most of the sheet, is the sheet itself."""
    if max(sheet.size) < _SMALLEST_SHEET or min(sheet.size) < _SMALLEST_SHEET / 4:
        return []
    pixels = _searched(sheet)
    whole, shortest = Rectangle.around(pixels), _shortest_side(pixels)
    lying = on_backdrop(pixels, shortest)
    found = _collage(pixels, shortest) if lying.ink < _PAGE_INK or not lying.pictures else []
    if len(found) < _SURE_GRID:
        for box in lying.pictures:
            found += [box, *(cell.placed_in(box) for cell in _collage(box.cut_from(pixels), shortest))]
    found = _distinct([box for box in found if _is_picture(box, pixels)])
    if not found or (
        _is_alone(found[0], found[1:], lying.ink) and _is_the_subject(found[0], whole, lying.ink)
    ):
        return []
    scale = np.array(whole[2:] * 2)
    in_order = sorted(found[:_MOST_REGIONS], key=lambda box: (box.top, box.left))
    return [tuple((box / scale).tolist()) for box in in_order]


def is_photographic(image: Image.Image | np.ndarray) -> bool:
    """As against a logo, a coloured panel or a block of text."""
    pixels = np.asarray(image)
    height, width = pixels.shape[:2]
    middle = pixels[height // 16 : height - height // 16, width // 16 : width - width // 16]
    samples = middle[:: max(1, height // 48), :: max(1, width // 48)] >> 2
    counts = np.unique(samples.astype(np.int32) @ (1 << 12, 1 << 6, 1), return_counts=True)[1]
    glance = cv2.resize(middle, (8, 8), interpolation=cv2.INTER_AREA)
    varies = glance.reshape(-1, 3).std(0).max() > _LEAST_VARIATION
    return bool(varies and np.sort(counts)[-2:].sum() < _FLAT_SHARE * counts.sum())


def _searched(sheet: Image.Image) -> np.ndarray:
    scale = max(math.sqrt(_SEARCHED_PIXELS / math.prod(sheet.size)), _NARROWEST_SHEET / min(sheet.size))
    if scale < 0.9:
        size = round(sheet.width * scale), round(sheet.height * scale)
        sheet = sheet.resize(size, Image.Resampling.BOX, reducing_gap=1)
    return np.asarray(sheet.convert("RGB"))


def _nominal_area(pixels: np.ndarray) -> float:
    short, long = sorted(pixels.shape[:2])
    return float(short * min(long, _LONGEST_SHEET * short))


def _shortest_side(pixels: np.ndarray) -> int:
    return max(32, round(_SHORTEST_SIDE * math.sqrt(_nominal_area(pixels))))


def _collage(pixels: np.ndarray, shortest: int) -> list[Rectangle]:
    """The cells, if they are packed tightly and nearly all are photographs."""
    cells = cells_of(pixels, shortest)
    if not cells or _is_mostly_one_colour(pixels):
        return []
    lefts, tops, rights, bottoms = zip(*cells, strict=True)
    around = Rectangle(min(lefts), min(tops), max(rights), max(bottoms))
    least = LEAST_CELL * _nominal_area(pixels)
    filled = sum(cell.area for cell in cells if cell.area >= least and _is_picture(cell, pixels))
    largest = max(cell.area for cell in cells)
    return cells if largest < _TIGHT_GRID * around.area <= filled else []


def _is_mostly_one_colour(pixels: np.ndarray) -> bool:
    """As a page of text is, whose columns have gutters too."""
    samples = cv2.resize(pixels, (24, 24), interpolation=cv2.INTER_NEAREST).reshape(-1, 3).astype(np.int16)
    near = np.abs(samples[::12, None] - samples).max(2) <= _PAPER_LEVELS
    return bool(near.mean(1).max() > _PAPER_SHARE)


def _is_picture(box: Rectangle, pixels: np.ndarray) -> bool:
    short, long = sorted((box.width, box.height))
    is_sized = box.area >= LEAST_AREA * _nominal_area(pixels) and short >= NARROWEST_PICTURE * long
    return is_sized and is_photographic(box.cut_from(pixels))


def _distinct(boxes: list[Rectangle]) -> list[Rectangle]:
    """Largest first, and without near repeats."""
    kept: list[Rectangle] = []
    for box in sorted(boxes, key=lambda box: -box.area):
        if all(box.common_area(other) < 0.75 * other.area for other in kept):
            kept.append(box)
    return kept


def _is_alone(largest: Rectangle, others: list[Rectangle], ink: float) -> bool:
    """Windows and doors in a framed photograph are no company for it."""
    are_inside = all(largest.common_area(other) == other.area for other in others)
    are_details = ink < _CAPTION_INK and sum(other.area for other in others) < _DETAILS * largest.area
    return not others or (are_inside and are_details)


def _is_the_subject(box: Rectangle, sheet: Rectangle, ink: float) -> bool:
    offsets = (box.left + box.right) / sheet.width / 2 - 0.5, (box.top + box.bottom) / sheet.height / 2 - 0.5
    is_centred = all(abs(offset) <= limit for offset, limit in zip(offsets, _OFF_CENTRE, strict=True))
    is_mounted = is_centred and ink < _CAPTION_INK and box.area >= _SMALLEST_MOUNTED * sheet.area
    return is_mounted or box.area >= _FILLS_THE_SHEET * sheet.area
