"""Measures the smooth bend that a lens correction leaves between two pictures."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import in_pixels, project, resized, warp
from ..core.planes import middle
from ..media.decode import fit_within
from .optical_flow import track

_CANVAS_SIDE = 320
_GRID = 12
_FEWEST_TRACKS = 40  # about three for each term that is fitted
# These are in pixels of the canvas. Simulated corrections are followed to about a tenth of one.
_TOLERANCE = 0.35
_LEAST_BEND = 0.7
# Pyramid levels, stiffness, and the share of the tracks that must be followed. Parallax and a subject's
# movement fit no smooth bend so well.
_ROUNDS = ((3, 0.3, 0), (2, 0.05, 0.1), (2, 0.01, 0.3), (1, 0, 0.55), (1, 0, 0.7))
_MAP_STEP = 8  # A bend is so smooth that its map can be interpolated from every eighth pixel.


@dataclass(frozen=True)
class Bend:
    """Moves each point of a picture's unit square by a polynomial."""

    coefficients: np.ndarray  # (terms, 2)

    @classmethod
    def fitted(cls, points: np.ndarray, moved: np.ndarray, stiffness: float = 0) -> Bend:
        """Both are (N, 2). Points that the fit misses by far lose their say."""
        terms, steps, weights = _terms(points), moved - points, np.ones((len(points), 1))
        ridge = (stiffness + 1e-6) * np.eye(terms.shape[1])
        for _ in range(6):
            weighted = (terms * weights * weights).T
            coefficients = np.linalg.solve(weighted @ terms + ridge, weighted @ steps)
            misses = np.hypot(*(terms @ coefficients - steps).T)[:, None]
            weights = 1 / (1 + np.square(misses / (2 * middle(misses) + 1e-5)))
        return cls(coefficients)

    def move(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points + _terms(points) @ self.coefficients)

    def apply(self, image: Image.Image) -> Image.Image:
        """The picture in which each point shows what `image` has at that point's moved place."""
        width, height = image.size
        across, down = (np.linspace(0, side, side // _MAP_STEP + 2) for side in image.size)
        points = np.stack(np.meshgrid(across / width, down / height), -1)
        sparse = (self.move(points.reshape(-1, 2)) * image.size - 0.5).reshape(points.shape)
        to_sparse = np.array([[1 / across[1], 0, 0.5 / across[1]], [0, 1 / down[1], 0.5 / down[1]]])
        steps = (sparse - (points * image.size - 0.5)).astype(np.float32)
        x, y = (
            cv2.warpAffine(plane, to_sparse, image.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            for plane in cv2.split(steps)
        )
        flags = cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP
        return Image.fromarray(cv2.remap(np.asarray(image), x, y, flags, None, cv2.BORDER_REPLICATE))


def _terms(points: np.ndarray) -> np.ndarray:
    """A cubic holds barrel distortion about any centre. The last two terms add a lens's next order."""
    x, y = (2 * points - 1).T
    far = np.square(x * x + y * y)
    of_x, of_y = ([np.ones_like(side), side, side * side, side * side * side] for side in (x, y))
    cubic = [of_x[across] * of_y[down] for across in range(4) for down in range(4 - across)]
    return np.array([*cubic, x * far, y * far]).T


def find_bends(a: Image.Image, b: Image.Image, alignment: np.ndarray) -> tuple[Bend, Bend] | None:
    """For two grey pictures: a bend of `a`, and one of `b`, either of which makes `alignment` exact."""
    size = fit_within(a.size, _CANVAS_SIDE)
    fixed = resized(a, size)
    drawn, valid = warp(b, in_pixels(alignment, size, b.size), size)
    bend, moving = Bend(np.zeros((_terms(np.zeros((1, 2))).shape[1], 2))), drawn
    # At first only the middle can be tracked, so the fit starts stiff and reaches outward with each round.
    for levels, stiffness, least_followed in _ROUNDS:
        tracks = track(fixed, moving, valid, levels, grid=_GRID)
        if len(tracks.fixed) < _FEWEST_TRACKS:
            return None
        points, found = tracks.fixed / size, bend.move(tracks.moving / size)
        bend = Bend.fitted(points, found, stiffness)
        followed = np.hypot(*((bend.move(points) - found) * size).T) < _TOLERANCE
        if followed.mean() < least_followed:
            return None
        moving = np.asarray(bend.apply(Image.fromarray(drawn)))

    points, found = points[followed], bend.move(points[followed])
    flat = cv2.findHomography(points, found)[0]
    if flat is None or np.quantile(np.hypot(*((project(flat, points) - found) * size).T), 0.9) < _LEAST_BEND:
        return None
    return Bend.fitted(found, points), Bend.fitted(project(alignment, points), project(alignment, found))
