"""Builds what ST-CCNN looks at: the part that two pictures share, aligned, and how well it agrees."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import (
    PixelBox,
    area,
    in_pixels,
    in_units,
    inverse,
    project,
    resized,
    scaling,
    shape_of,
    shares_of,
    shifting,
    warp,
)
from ..core.overlaps import overlap
from ..core.planes import blurred, cell_weights, quantiles
from ..core.records import Size
from ..media.preview import open_preview
from .keypoints import Detail, Keypoints, Registration, find_keypoints, register_by_keypoints
from .lens import Bend, find_bends
from .optical_flow import track
from .outline import Outline, edge_directions, find_outline, register_by_outline
from .surround import corners_within_surround

STREAM_SIDE = 96
MAP_SIDE = 24
MAP_CHANNELS = 9
GEOMETRY_WIDTH = 24
_CANVAS_SIDE, _LAYOUT_SIDE = 320, 8
AS_FRAMED = Registration(np.eye(3))  # as a camera's visible and infrared pictures are
SAME_VIEW = 0.2  # Nine in ten such pairs have edges that correlate better, and hardly any strangers do.

# Without keypoints, a candidate below all three is not worth the network's time.
HOPEFUL_EDGES = 0.13
_HOPEFUL_OUTLINE = 0.42
_HOPEFUL_SIMILARITY = 0.6
# A bend is looked for where keypoints match over much of both frames, and yet a homography fits badly.
_BENT_INLIERS = 12
_BENT_OVERLAP = 0.4
_RIGID_SHARE = 0.8
_AGREES_ALL_OVER = 0.7  # Then it was only a surround that made the coarse shapes disagree.
_MAYBE_NEGATIVE = 0.45  # trying negatives doubles the cost of a pair, and most candidates lie below this


@dataclass(frozen=True)
class LocalFeatures:
    """What registration needs of one picture; worth keeping, as it costs more than a pair does."""

    keypoints: Keypoints
    outline: Outline

    @classmethod
    def of(cls, grey: Image.Image, detail: Detail = Detail.FINE) -> LocalFeatures:
        return cls(find_keypoints(grey, detail), find_outline(grey))


@dataclass(frozen=True)
class RegistrationCandidates:
    """Why two pictures are worth a closer look."""

    registrations: tuple[Registration, ...]
    outline_correlation: float
    edge_correlation: float
    only_in_part: bool = False  # their coarse shapes disagree, so they can share no more than a part


@dataclass(frozen=True)
class PairView:
    alignment: np.ndarray  # from the first picture to the second
    streams: np.ndarray  # (2, STREAM_SIDE, STREAM_SIDE) uint8; the picture with less detail is first
    maps: np.ndarray  # (MAP_CHANNELS, MAP_SIDE, MAP_SIDE) float16: local agreement at the canvas's resolution
    geometry: np.ndarray  # (GEOMETRY_WIDTH,) float32
    agreement: float  # about 0 for unrelated pictures, and near 1 for a clean copy
    registration: Registration  # that it started from
    rigid_share: float  # of the tracked patches, those that the homography follows
    by_keypoints: Registration  # the one with most inliers, which may hold for only a part
    only_in_part: bool
    edge_correlation: float  # of the two pictures as they are framed
    bends: tuple[Bend, Bend] | None = None  # if a lens correction lies between the two
    is_nearest: bool = False  # as its `Candidate` was

    @property
    def coarse_agreement(self) -> float:
        """As `agreement`, in a band that blur and compression leave alone."""
        return _weighted_agreement(self.maps.astype(np.float32), band=3)

    @property
    def layout_agreement(self) -> float:
        """The correlation of light and dark at a glance, where no detail is left."""
        cell = STREAM_SIDE // _LAYOUT_SIDE
        thumbnails = self.streams.reshape(2, _LAYOUT_SIDE, cell, _LAYOUT_SIDE, cell).mean((2, 4)) - 128
        ours, theirs = thumbnails.reshape(2, -1)
        return float(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-3))

    @property
    def is_featureless(self) -> bool:
        """Neither has a grey level's worth of detail. All plain gradients agree, whoever made them."""
        contrasts = self.maps[4:6, 4:-4, 4:-4]  # the canvas's own edge would count as detail
        return bool(contrasts.max() < np.log1p(1) / 2)


@dataclass(frozen=True)
class _Framed:
    grey: Image.Image
    corners: np.ndarray | None  # of the picture within any plain surround

    @classmethod
    def of(cls, grey: Image.Image) -> _Framed:
        return cls(grey, corners_within_surround(grey))


def propose_registrations(
    a: LocalFeatures, b: LocalFeatures, similarity: float, may_be_negative: bool = True
) -> RegistrationCandidates | None:
    try_negative = may_be_negative and similarity > _MAYBE_NEGATIVE
    by_keypoints = register_by_keypoints(a.keypoints, b.keypoints, try_negative)
    by_outline, correlation = register_by_outline(a.outline, b.outline)
    registrations = [by_keypoints] if by_keypoints else []
    inliers = by_keypoints.inliers if by_keypoints else 0
    # A good many keypoints can agree on a shared caption, so a strong outline gets its chance too.
    if (correlation > _HOPEFUL_OUTLINE and inliers < 60) or (
        similarity > _HOPEFUL_SIMILARITY and not inliers
    ):
        registrations.append(by_outline)
    edges = float(a.outline.edges @ b.outline.edges)
    if edges > HOPEFUL_EDGES and inliers < 20:
        registrations.append(AS_FRAMED)
    return RegistrationCandidates(tuple(registrations), correlation, edges) if registrations else None


def view_pair(a: Image.Image, b: Image.Image, proposed: RegistrationCandidates) -> PairView | None:
    """The view under whichever registration agrees best, or None if none gives a usable overlap."""
    ours, theirs = _Framed.of(a), _Framed.of(b)
    views = [view for found in proposed.registrations if (view := _view(ours, theirs, found, proposed))]
    best = max(views, key=merit, default=None)
    if best and _may_be_bent(best) and (bends := find_bends(a, b, best.alignment)):
        registration = replace(best.registration, alignment=best.alignment)
        straightened = _view(_Framed.of(bends[0].apply(a)), theirs, registration, proposed)
        if straightened and merit(straightened) > merit(best):
            return replace(straightened, alignment=best.alignment, bends=bends)
    return best


def _may_be_bent(view: PairView) -> bool:
    well_matched = view.registration.inliers >= _BENT_INLIERS and not view.registration.negative
    return well_matched and view.rigid_share < _RIGID_SHARE and min(shares_of(view.alignment)) > _BENT_OVERLAP


def view_previews(a: bytes, b: bytes, proposed: RegistrationCandidates) -> PairView | None:
    view = view_pair(open_preview(a, "L"), open_preview(b, "L"), proposed)
    return None if view is None or view.is_featureless else view


def merit(view: PairView) -> float:
    """Agreement in brightness or, across spectral bands, in edges; discounted for a small overlap."""
    agreement = max(view.agreement, 2 * float(view.maps[-1].mean()))
    return float(agreement * max(shares_of(view.alignment)) ** 0.5)


def _view(
    ours: _Framed, theirs: _Framed, registration: Registration, proposed: RegistrationCandidates
) -> PairView | None:
    a, b, alignment = ours.grey, theirs.grey, registration.alignment
    if not _is_plausible(alignment, a.size, b.size):
        return None
    swapped = shape_of(in_pixels(alignment, a.size, b.size), overlap(alignment) * a.size).scale < 1
    coarse, fine, alignment = (b, a, inverse(alignment)) if swapped else (a, b, alignment)

    (left, top, right, bottom), size = _canvas(overlap(alignment) * coarse.size, coarse.size)
    to_coarse = shifting(left, top) @ scaling((right - left) / size[0], (bottom - top) / size[1])
    fixed = resized(coarse, size, (left, top, right, bottom))
    to_fine = in_pixels(alignment, coarse.size, fine.size) @ to_coarse
    corners = np.array([[0, 0], [size[0], 0], size, [0, size[1]]], float)
    rectangles = (theirs.corners, ours.corners) if swapped else (ours.corners, theirs.corners)
    for attempt in range(3):
        moving, valid = warp(fine, to_fine, size)
        for side, to_side, rectangle in zip((coarse, fine), (to_coarse, to_fine), rectangles, strict=True):
            if rectangle is not None:
                valid &= _within(project(inverse(to_side), rectangle * side.size), size)
        moving = 255 - moving if registration.negative else moving
        tracks = track(fixed, moving, valid, levels=2 if attempt == 0 else 1)
        correction = tracks.correction(tolerance=1.2)
        drift = np.abs(cv2.perspectiveTransform(corners[None], correction)[0] - corners).max()
        if attempt == 2 or not 0.3 < drift < 0.3 * max(size):
            break
        to_fine = to_fine @ correction
    alignment = in_units(to_fine @ inverse(to_coarse), coarse.size, fine.size)
    if valid.mean() < 0.1 or not _is_plausible(alignment, coarse.size, fine.size):
        return None

    maps = _agreement_maps(fixed, moving, valid)
    shared = overlap(alignment)
    shape = shape_of(in_pixels(alignment, coarse.size, fine.size), shared * coarse.size)
    errors = tracks.errors(np.eye(3))
    covered = maps[0] > 0.5
    agreement = _weighted_agreement(maps, band=2)
    geometry = [
        np.log1p(registration.inliers) / 3,
        registration.negative,
        proposed.outline_correlation,
        proposed.edge_correlation,
        area(shared),
        area(overlap(inverse(alignment))),
        np.log(shape.scale),
        np.log(shape.stretch) * 4,
        shape.perspective * 2,
        min(abs(shape.tilt), 10) / 10,
        np.log(size[0] * size[1] / 200**2) / 2,
        len(errors) / 60,
        *((errors < limit).sum() / (len(errors) + 2) for limit in (0.15, 0.4, 1.2)),
        *np.ravel([quantiles(band[covered], (0.1, 0.5, 0.9)) for band in maps[1:3]], "F"),
        agreement,
        *(
            np.log1p(cv2.meanStdDev(side, mask=valid.view(np.uint8))[1].item()) / 3
            for side in (fixed, moving)
        ),
    ]
    return PairView(
        inverse(alignment) if swapped else alignment,
        np.stack([_stream(side, valid) for side in (fixed, moving)]),
        maps.astype(np.float16),
        np.array(geometry, np.float32),
        agreement,
        registration,
        float((errors < 0.4).sum() / max(len(errors), 1)),
        max(proposed.registrations, key=lambda found: found.inliers),
        proposed.only_in_part and agreement < _AGREES_ALL_OVER,
        proposed.edge_correlation,
    )


def _within(polygon: np.ndarray, size: Size) -> np.ndarray:
    mask = np.zeros(size[::-1], np.uint8)
    return cv2.fillConvexPoly(mask, polygon.clip(-1e4, 1e4).round().astype(np.int32), 1).view(bool)


def _weighted_agreement(maps: np.ndarray, band: int) -> float:
    weight = np.maximum(maps[4], maps[5]) * maps[0]
    return float((maps[band] * weight).sum() / (weight.sum() + 1))


def _is_plausible(alignment: np.ndarray, source: Size, target: Size) -> bool:
    shared = overlap(alignment)
    shares = area(shared), area(overlap(inverse(alignment)))
    if min(shares) < 0.015 or max(shares) < 0.08:
        return False
    shape = shape_of(in_pixels(alignment, source, target), shared * source)
    return shape.stretch < 3 and shape.perspective < 1.2


def _canvas(region: np.ndarray, bounds: Size) -> tuple[PixelBox, Size]:
    """A box around `region`, and its canvas: on the picture's own pixel grid, unless too large or small."""
    start, stop = region.min(0).round().clip(0, np.subtract(bounds, 1)), region.max(0).round()
    extent = np.maximum(stop - start, 1)
    size = np.maximum(extent * min(1, _CANVAS_SIDE / extent.max()), MAP_SIDE).round()
    left, top, right, bottom = np.r_[start, start + extent].astype(int).tolist()
    return (left, top, right, bottom), (int(size[0]), int(size[1]))


def _agreement_maps(fixed: np.ndarray, moving: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Coverage; correlation at three scales; each side's contrast at two; agreement of edge directions."""

    def cell_means(plane: np.ndarray) -> np.ndarray:
        down, across = (cell_weights(length, MAP_SIDE) for length in plane.shape)
        return down @ plane @ across.T

    def local_mean(plane: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(cell_means(plane), (3, 3), 0.6)

    inside = cv2.erode(valid.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
    half = max(MAP_SIDE, valid.shape[1] // 2), max(MAP_SIDE, valid.shape[0] // 2)
    ours, theirs = (
        edge_directions(cv2.resize(side, half, interpolation=cv2.INTER_AREA)) for side in (fixed, moving)
    )
    edges = 3 * local_mean(np.add(*cv2.split(ours * theirs)))
    pair, correlations, contrasts = [side.astype(np.float32) for side in (fixed, moving)], [], []
    for sigma in (0.8, 1.4, 3):
        smoother = [blurred(side, sigma) for side in pair]
        ours, theirs = ((side - smooth) * inside for side, smooth in zip(pair, smoother, strict=True))
        first, second, both = map(local_mean, (ours * ours, theirs * theirs, ours * theirs))
        correlations.append(both / np.sqrt((first + 0.02) * (second + 0.02)))
        contrasts.append([np.log1p(np.sqrt(energy)) / 2 for energy in (first, second)])
        pair = smoother
    coverage = cell_means(valid.astype(np.float32))
    return np.stack([coverage, *correlations, *contrasts[1], *contrasts[0], edges * coverage])


def _stream(grey: np.ndarray, valid: np.ndarray) -> np.ndarray:
    mean, spread = (float(moment.item()) for moment in cv2.meanStdDev(grey, mask=valid.view(np.uint8)))
    standard = (grey.astype(np.float32) - mean) * valid * np.float32(40 / (spread + 4))
    small = cv2.resize(standard, (STREAM_SIDE, STREAM_SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray((small + 128.5).clip(0, 255), np.uint8)
