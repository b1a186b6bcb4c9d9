"""Homographies between pictures.

Pixel coordinates start at the picture's corner, so the first pixel's centre is (0.5, 0.5). An
*alignment* maps one picture's unit square to another's, and so holds at any resolution.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from .overlaps import overlap
from .records import Size

PixelBox = tuple[int, int, int, int]  # left, top, right and bottom

_MOST_PIXELS_COPIED = 1_000_000
_SHORT_BY = 1.2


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
    # The last row of `mapped` holds each corner's depth, by which a homography divides.
    mapped = (matrix[:, :2] @ region.T + matrix[:, 2:]).tolist()
    x, y, w = (sum(row) / len(row) for row in mapped)
    (a, b), (c, d) = ((matrix[:2, :2] - np.outer((x / w, y / w), matrix[2, :2])) / w).tolist()
    mirrored = a * d - b * c < 0
    if mirrored:
        a, c = -a, -c
    turning, skewing = math.hypot(a + d, c - b) / 2, math.hypot(a - d, c + b) / 2
    depth = list(map(abs, mapped[2]))
    return Shape(
        scale=math.sqrt(abs(a * d - b * c)),
        stretch=(turning + skewing) / max(turning - skewing, 1e-9),
        degrees=math.degrees(math.atan2(c - b, a + d)),
        mirrored=mirrored,
        perspective=math.log(max(depth) / max(min(depth), 1e-9)),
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


def warp(
    source: Image.Image, to_source: np.ndarray, size: Size, mode: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `source` on a canvas of `size`, without aliasing. Gives the pixels and where they are valid.

    With a `mode`, only the part that is drawn is converted to it.
    """
    seen = overlap(in_units(to_source, size, source.size)) * size
    valid = np.zeros(size[::-1], np.uint8)
    box, shrink = (0, 0, 1, 1), 1.0
    if len(seen) > 2:
        cv2.fillConvexPoly(valid, ((seen - 0.5) * 16).round().astype(np.int32), 1, shift=4)
        shrink = max(1.0, shape_of(to_source, seen).scale)
        footprint = project(to_source, seen)
        left, top = np.maximum(footprint.min(0) - 4 * shrink, 0).astype(int).tolist()
        right, bottom = np.minimum(footprint.max(0) + 4 * shrink + 1, source.size).astype(int).tolist()
        box = left, top, right, bottom
    part = _nearly_reduced(source, box, shrink, mode)
    to_part = scaling(part.shape[1] / (box[2] - box[0]), part.shape[0] / (box[3] - box[1]))
    between_centres = (
        shifting(-0.5, -0.5) @ to_part @ shifting(-box[0], -box[1]) @ to_source @ shifting(0.5, 0.5)
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpPerspective(part, between_centres, size, None, flags, cv2.BORDER_REPLICATE)
    return pixels, valid.view(bool)


def resized(
    source: Image.Image, size: Size, box: PixelBox | None = None, mode: str | None = None
) -> np.ndarray:
    """The pixels that `warp` gives for an upright box, or the whole picture, in a fraction of its time."""
    left, top, right, bottom = box = box or (0, 0, *source.size)
    shrink = math.sqrt((right - left) * (bottom - top) / math.prod(size))
    return cv2.resize(_nearly_reduced(source, box, shrink, mode), size, interpolation=cv2.INTER_CUBIC)


def _nearly_reduced(source: Image.Image, box: PixelBox, shrink: float, mode: str | None) -> np.ndarray:
    """Stopping a little short of the final scale leaves the second step some detail to lose."""
    width, height = box[2] - box[0], box[3] - box[1]
    # A crop's edges keep what lies beyond them out, but a master's would be too large to copy.
    if shrink <= _SHORT_BY or width * height <= _MOST_PIXELS_COPIED:
        source, box = _in_mode(source.crop(box), mode), (0, 0, width, height)
    if shrink > _SHORT_BY:
        size = max(1, round(width * _SHORT_BY / shrink)), max(1, round(height * _SHORT_BY / shrink))
        source = _in_mode(source.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=3), mode)
    return np.asarray(source)


def _in_mode(image: Image.Image, mode: str | None) -> Image.Image:
    return image if mode in (None, image.mode) else image.convert(mode)
