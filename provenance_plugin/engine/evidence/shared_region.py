"""Finds the part in which two pictures agree, and describes it.

A cut-out, a kept background, a logo and a frame all agree perfectly. They differ in their shape, in where
they lie, and in whether they look like a photograph.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import area, in_pixels, in_units, inverse, project, resized, shape_of, warp
from ..core.overlaps import overlap
from ..core.planes import blurred, masked_mean, planes_of, quantiles
from ..media.decode import fit_within
from ..media.preview import open_preview
from ..registration.keypoints import Registration
from ..registration.optical_flow import track
from .canvas import is_finer
from .particular import peak_to_sidelobe

REGION_WIDTH = 83
_CANVAS_SIDE = 320
_WINDOW = (9, 9)
_AGREES = 0.7  # local correlation; by chance it is reached in specks, which are then opened away
_DIFFERS = 0.35
_TEXTURED = 1.5  # squared grey levels in the band
_SMALLEST = 0.004  # of the canvas
_FLAT = 0.8  # grey levels to a pixel
_HARD_EDGE = 30  # Mist and sky are flat too, but have no such edges.
# More than nineteen in twenty simulated cut-outs have less than these.
_MOST_FLAT = 0.2
_WIDEST_SLOPES = 60  # the ratio of the steep slopes to the gentle ones


@dataclass(frozen=True)
class SharedRegion:
    evidence: np.ndarray  # (REGION_WIDTH,) float16, with the coarser picture first
    is_swapped: bool  # the coarser picture is the second of the pair
    alignment: np.ndarray  # from the first of the pair to the second
    boxes: tuple[tuple[float, ...], ...]  # around the region, in the first and in the second
    peak: float  # its `peak_to_sidelobe`
    is_graphic: bool  # it has flat fills with sharp edges, as lettering and logos do


@dataclass(frozen=True)
class _Maps:
    """Where two aligned pictures agree. All are (H, W)."""

    correlation: np.ndarray
    agrees: np.ndarray
    differs: np.ndarray

    @classmethod
    def of(
        cls, fixed: np.ndarray, moving: np.ndarray, valid: np.ndarray, blurs: tuple[float, float]
    ) -> _Maps:
        pair = fixed.astype(np.float32), moving.astype(np.float32)
        ours, theirs = (blurred(side, blurs[0]) - blurred(side, blurs[1]) for side in pair)
        first, second, both = (
            cv2.blur(values, _WINDOW) for values in (ours * ours, theirs * theirs, ours * theirs)
        )
        correlation = both / np.sqrt((first + 0.1) * (second + 0.1))
        agrees = valid & (correlation > _AGREES) & (np.minimum(first, second) > _TEXTURED / 3)
        differs = valid & (correlation < _DIFFERS) & (np.maximum(first, second) > _TEXTURED)
        return cls(correlation, _morphed(agrees, cv2.MORPH_OPEN, 7), _morphed(differs, cv2.MORPH_OPEN, 3))


@dataclass(frozen=True)
class _Zones:
    """Masks in and around a region."""

    core: np.ndarray
    rim: np.ndarray  # the rest of the region
    seam: np.ndarray  # the rim, and a few pixels beyond it
    outside: np.ndarray
    near: np.ndarray  # the part of the outside that lies next to the seam

    @classmethod
    def of(cls, region: np.ndarray, valid: np.ndarray) -> _Zones:
        core, grown = _core(region), _morphed(region, cv2.MORPH_DILATE, 11)
        outside = valid & ~grown
        near = outside & _morphed(region, cv2.MORPH_DILATE, 25)
        return cls(core, region & ~core, valid & grown & ~core, outside, near)


def find_shared_region(
    a: bytes, b: bytes, registration: Registration, least_peak: float = 0
) -> SharedRegion | None:
    """Of two previews. None if nothing agrees under the registration, or not as sharply as `least_peak`."""
    coarse, fine, alignment = open_preview(a, "RGB"), open_preview(b, "RGB"), registration.alignment
    if len(overlap(alignment)) < 3 or len(overlap(inverse(alignment))) < 3:
        return None
    if is_swapped := is_finer(coarse.size, fine.size, alignment):
        coarse, fine, alignment = fine, coarse, inverse(alignment)
    size = fit_within(coarse.size, _CANVAS_SIDE)
    fixed, to_fine = resized(coarse, size), in_pixels(alignment, size, fine.size)
    grey = _grey(fixed)

    # Keypoints align the region only roughly, so coarse detail finds it, and then it is tracked.
    moving, valid = warp(fine, to_fine, size, "L")
    rough = _largest_part(_Maps.of(grey, moving, valid, (1.3, 3.5)).agrees)
    if rough.mean() < _SMALLEST:
        return None
    left, top, width, height = cv2.boundingRect(rough.view(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    tracks = track(grey[window], moving[window], rough[window].copy(), levels=1)
    to_fine = to_fine @ tracks.shifted(left, top).correction(0.8)
    moving, valid = warp(fine, to_fine, size)
    maps = _Maps.of(grey, _grey(moving), valid, (0.7, 2.2))
    region = _largest_part(maps.agrees)
    if region.mean() < _SMALLEST:
        return None

    alignment = in_units(to_fine, size, fine.size)
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    corners = ((left, top) + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height)) / size
    boxes = tuple(
        tuple(np.r_[p.min(0), p.max(0)].clip(0, 1).round(3).tolist())
        for p in (corners, project(alignment, corners))
    )
    peak = peak_to_sidelobe(coarse, fine, alignment, boxes[0])
    if least_peak and peak < least_peak:
        return None
    zones = _Zones.of(region, valid)
    evidence = [
        np.log1p(registration.inliers),
        *_placement(alignment, coarse, fine, corners),
        *_agreement(fixed, moving, valid, maps, region, zones.core),
        *_shape(region, valid),
        *_shape(_largest_part(maps.differs), valid),
        *_appearance(fixed, zones),
        *_appearance(moving, zones),
    ]
    return SharedRegion(
        np.nan_to_num(evidence).astype(np.float16),
        is_swapped,
        inverse(alignment) if is_swapped else alignment,
        boxes[::-1] if is_swapped else boxes,
        peak,
        _is_graphic(fixed, zones.core) or _is_graphic(moving, zones.core),
    )


def _placement(
    alignment: np.ndarray, coarse: Image.Image, fine: Image.Image, corners: np.ndarray
) -> list[float]:
    shape = shape_of(in_pixels(alignment, coarse.size, fine.size), corners * coarse.size)
    theirs = project(alignment, corners)
    return [
        area(overlap(alignment)),
        area(overlap(inverse(alignment))),
        np.log(shape.scale),
        np.log(np.log(shape.stretch) + 0.01),
        np.log1p(abs(shape.tilt)),
        shape.mirrored,
        np.log(np.abs(theirs - corners).mean() + 0.003),
        np.log(area(theirs) + 1e-3),
        *(np.abs(side.mean(0) - 0.5).max() for side in (corners, theirs)),
    ]


def _agreement(
    fixed: np.ndarray,
    moving: np.ndarray,
    valid: np.ndarray,
    maps: _Maps,
    region: np.ndarray,
    core: np.ndarray,
) -> list[float]:
    finest = _Maps.of(_grey(fixed), _grey(moving), valid, (0.3, 1)).correlation
    difference = planes_of(cv2.absdiff(fixed, moving)).sum(0, np.float32) / 3
    rim = valid & ~_morphed(valid, cv2.MORPH_ERODE, 25)
    is_same = valid & (difference < 12)
    return [
        *np.log(1.01 - quantiles(maps.correlation[core], (0.2, 0.5, 0.9))),
        *np.log(1.01 - quantiles(finest[core], (0.2, 0.5, 0.9))),
        *np.log1p(quantiles(difference[core], (0.3, 0.8))),
        *(
            masked_mean(where, within)
            for where in (maps.agrees, maps.differs, is_same)
            for within in (valid, rim)
        ),
        region.sum() / maps.agrees.sum(),
        np.log(core.sum()),
    ]


def _shape(part: np.ndarray, valid: np.ndarray) -> list[float]:
    """Frames and mounts leave rectangles and ovals, captions are long and thin, and cut-outs are ragged."""
    outlines = cv2.findContours(part.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return [0.0] * 11
    outline, size = max(outlines, key=cv2.contourArea), part.sum()
    centre, sides, degrees = cv2.minAreaRect(outline)
    hull = cv2.convexHull(outline)
    filled, box = cv2.contourArea(hull) + 1, sides[0] * sides[1] + 1
    thickness = cv2.distanceTransform(np.pad(part, 1).view(np.uint8), cv2.DIST_L2, 3).max()
    return [
        np.log(size / part.size),
        size / filled,
        size / (cv2.contourArea(outline) + 1 + len(outline)),
        filled / box,
        np.log((max(sides) + 1) / (min(sides) + 1)),
        abs(np.sin(np.radians(2 * degrees))),
        np.log(thickness),
        thickness / np.sqrt(size),
        cv2.arcLength(outline, True) / (cv2.arcLength(hull, True) + 1),
        np.abs(np.divide(centre, part.shape[::-1]) - 0.5).max(),
        part[valid & ~_morphed(valid, cv2.MORPH_ERODE, 9)].mean(),
    ]


def _appearance(picture: np.ndarray, zones: _Zones) -> list[float]:
    """Graphics have few colours, flat fills and straight edges. A pasted part has a seam around it."""
    core, gradient = zones.core, _gradient(picture)
    slopes = cv2.magnitude(*gradient)
    red, green, blue = rgb = np.array([plane[core] for plane in cv2.split(picture)], np.int16)
    grey, within = _grey(picture)[core], slopes[core]
    colours = np.sort(np.bincount(red // 24 * 121 + green // 24 * 11 + blue // 24))[::-1] / len(grey)
    levels = np.bincount(grey // 8) / len(grey) + 1e-6
    # Squaring doubles each slope's angle, so that the two sides of a stroke add up.
    turns = np.square(gradient[0][core] + 1j * gradient[1][core]) / (within + 1e-9)
    beside, inside = (cv2.mean(picture, zone.view(np.uint8))[:3] for zone in (zones.near, zones.rim))
    step = np.abs(np.subtract(beside, inside)).mean() if zones.near.any() and zones.rim.any() else 0
    return [
        colours[0],
        colours[:3].sum(),
        np.log((colours > 0.004).sum()),
        -(levels * np.log(levels)).sum(),
        (within < _FLAT).mean(),
        *np.log(quantiles(within, (0.2, 0.5, 0.95)) + 0.1),
        abs(turns.sum()) / (within.sum() + 1),
        abs((turns * turns / (within + 1e-3)).sum()) / (within.sum() + 1),
        np.ptp(rgb, axis=0).mean() / 50,
        ((grey < 12) | (grey > 243)).mean(),
        *(
            np.log(masked_mean(slopes, zone) + 0.1) if zone.any() else 0
            for zone in (zones.seam, zones.outside)
        ),
        np.log(quantiles(slopes[zones.seam], [0.95])[0] + 0.1) if zones.seam.any() else 0,
        masked_mean(slopes < _FLAT, zones.outside),
        np.log1p(step),
    ]


def _is_graphic(picture: np.ndarray, core: np.ndarray) -> bool:
    slopes = cv2.magnitude(*_gradient(picture))[core]
    gentle, steep = quantiles(slopes, (0.2, 0.95)) + 0.1
    has_fills = (slopes < _FLAT).mean() > _MOST_FLAT or steep > _WIDEST_SLOPES * gentle
    return bool(has_fills and steep > _HARD_EDGE)


def _gradient(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    grey = _grey(picture).astype(np.float32)
    return cv2.Sobel(grey, -1, 1, 0, scale=1 / 8), cv2.Sobel(grey, -1, 0, 1, scale=1 / 8)


def _grey(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def _morphed(mask: np.ndarray, operation: int, side: int) -> np.ndarray:
    kernel = np.ones((side, side), np.uint8)
    return cv2.morphologyEx(
        mask.view(np.uint8), operation, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0
    ).view(bool)


def _core(region: np.ndarray) -> np.ndarray:
    """Without its rim, where the window of correlation reaches into what differs."""
    core = _morphed(region, cv2.MORPH_ERODE, 5)
    return core if core.any() else region


def _largest_part(mask: np.ndarray) -> np.ndarray:
    closed = _morphed(mask, cv2.MORPH_CLOSE, 9)
    count, labels = cv2.connectedComponents(closed.view(np.uint8))
    return labels == np.bincount(labels[closed]).argmax() if count > 1 else mask
