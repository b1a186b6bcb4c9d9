"""Homographies between pictures.

Pixel coordinates start at the picture's corner, so the first pixel's centre is (0.5, 0.5). An
*alignment* maps one picture's unit square to another's, and so holds at any resolution.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from .overlaps import overlap
from .records import Size

_MOST_PIXELS_COPIED = 1_000_000


def scaling(x: float, y: float) -> np.ndarray:
    return np.array([[x, 0, 0], [0, y, 0], [0, 0, 1.0]])


def shifting(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def inverse(matrix: np.ndarray) -> np.ndarray:
    return np.linalg.inv(matrix)


def project(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, 2) -> (N, 2)."""
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def in_pixels(alignment: np.ndarray, source: Size, target: Size) -> np.ndarray:
    return np.asarray(scaling(*target) @ alignment @ scaling(1 / source[0], 1 / source[1]))


def in_units(matrix: np.ndarray, source: Size, target: Size) -> np.ndarray:
    return np.asarray(scaling(1 / target[0], 1 / target[1]) @ matrix @ scaling(*source))


def area(polygon: np.ndarray) -> float:
    return float(cv2.contourArea(polygon.astype(np.float32))) if len(polygon) > 2 else 0.0


def shares_of(alignment: np.ndarray) -> tuple[float, float]:
    """How much of the first picture, and of the second, the two have in common."""
    return area(overlap(alignment)), area(overlap(inverse(alignment)))


def common_area(one: np.ndarray, other: np.ndarray) -> float:
    """Of two convex polygons. OpenCV is now and then far out, and then their order matters."""
    return cv2.intersectConvexConvex(one.astype(np.float32), other.astype(np.float32))[0]


@dataclass(frozen=True)
class Shape:
    """What a homography does around one point."""

    scale: float
    stretch: float  # longest axis over shortest; 1 where proportions are kept
    degrees: float  # clockwise, after any mirroring left to right
    mirrored: bool
    perspective: float  # how much the scale varies across the region; 0 for an affine map

    @property
    def tilt(self) -> float:
        """Degrees from the nearest quarter turn."""
        return (self.degrees + 45) % 90 - 45


def shape_of(matrix: np.ndarray, region: np.ndarray) -> Shape:
    """`region` is a polygon in the matrix's source coordinates."""
    centre = region.mean(0)
    origin, across, down = project(matrix, centre + np.array([[0, 0], [0.01, 0], [0, 0.01]]))
    (a, c), (b, d) = (across - origin) * 100, (down - origin) * 100
    mirrored = bool(a * d - b * c < 0)
    if mirrored:
        a, c = -a, -c
    turning, skewing = np.hypot(a + d, c - b) / 2, np.hypot(a - d, c + b) / 2
    depth = np.abs(region @ matrix[2, :2] + matrix[2, 2])
    return Shape(
        scale=float(np.sqrt(abs(a * d - b * c))),
        stretch=float((turning + skewing) / max(turning - skewing, 1e-9)),
        degrees=float(np.degrees(np.arctan2(c - b, a + d))),
        mirrored=mirrored,
        perspective=float(np.log(depth.max() / max(depth.min(), 1e-9))),
    )


def fit_homography(source: np.ndarray, target: np.ndarray, tolerance: float) -> np.ndarray | None:
    """The simplest of similarity, affine map and homography that explains the pairs, outliers aside."""
    source, target = source.astype(np.float32), target.astype(np.float32)
    best, best_cost = None, np.inf
    for freedom in (4, 6, 8):
        if len(source) < freedom or best_cost < 0.08 * len(source):
            break
        if freedom == 8:
            # Dear on unrelated points, and perspective seldom hides this many from an affine map.
            if len(source) > 25 and best_cost > 0.8 * len(source):
                break
            matrix = cv2.findHomography(source, target, cv2.RANSAC, tolerance, maxIters=150)[0]
        else:
            estimate = cv2.estimateAffinePartial2D if freedom == 4 else cv2.estimateAffine2D
            rows = estimate(source, target, ransacReprojThreshold=tolerance, maxIters=100)[0]
            matrix = None if rows is None else np.vstack([rows, (0, 0, 1)])
        if matrix is None or not abs(np.linalg.det(matrix)) > 1e-6:
            continue
        errors = np.square(project(matrix, source) - target).sum(1) / tolerance**2
        cost = np.fmin(errors, 1).sum() + 0.3 * freedom
        if cost < 0.85 * best_cost:
            best, best_cost = matrix, cost
    return best


def warp(source: Image.Image, to_source: np.ndarray, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """Draw `source` on a canvas of `size`, without aliasing. Gives the pixels and where they are valid."""
    seen = overlap(in_units(to_source, size, source.size)) * size
    valid = np.zeros(size[::-1], np.uint8)
    if len(seen) > 2:
        cv2.fillConvexPoly(valid, ((seen - 0.5) * 16).round().astype(np.int32), 1, shift=4)
        shrink = max(1.0, shape_of(to_source, seen).scale)
        footprint = project(to_source, seen)
        left, top = np.maximum(footprint.min(0) - 4 * shrink, 0).astype(int).tolist()
        right, bottom = np.minimum(footprint.max(0) + 4 * shrink + 1, source.size).astype(int).tolist()
        box, to_source = (left, top, right, bottom), shifting(-left, -top) @ to_source
        width, height = right - left, bottom - top
        if shrink > 1.2:
            # Stopping a little short of the final scale leaves the second step some detail to lose.
            reduced = max(1, round(width * 1.2 / shrink)), max(1, round(height * 1.2 / shrink))
            to_source = scaling(reduced[0] / width, reduced[1] / height) @ to_source
            # A crop's edges keep what lies beyond them out, but a master's would be too large to copy.
            if width * height <= _MOST_PIXELS_COPIED:
                source, box = source.crop(box), (0, 0, width, height)
            source = source.resize(reduced, Image.Resampling.BICUBIC, box, reducing_gap=3)
        else:
            source = source.crop(box)
    between_centres = shifting(-0.5, -0.5) @ to_source @ shifting(0.5, 0.5)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpPerspective(np.asarray(source), between_centres, size, None, flags, cv2.BORDER_REPLICATE)
    return pixels, valid.astype(bool)
