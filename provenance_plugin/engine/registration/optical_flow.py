"""Measures what is left of the misalignment between two nearly aligned pictures."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..core.geometry import fit_homography, project

_GRID = 9
_WINDOW = 17


@dataclass(frozen=True)
class Tracks:
    """Patches of the fixed picture, and where each was found in the moving one."""

    fixed: np.ndarray  # (N, 2)
    moving: np.ndarray  # (N, 2)

    def correction(self, tolerance: float) -> np.ndarray:
        """The homography from fixed to moving; the identity where too few patches agree on one."""
        matrix = fit_homography(self.fixed, self.moving, tolerance)
        agreed = matrix is not None and (self.errors(matrix) < tolerance).sum() >= max(5, len(self.fixed) / 5)
        return matrix if matrix is not None and agreed else np.eye(3)

    def shifted(self, x: int, y: int) -> Tracks:
        """From a window's coordinates to those of the picture in which it starts at (x, y)."""
        corner = np.array([x, y])
        return Tracks(self.fixed + corner, self.moving + corner)

    def errors(self, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(np.hypot(*(project(matrix, self.fixed) - self.moving).T))


def track(fixed: np.ndarray, moving: np.ndarray, valid: np.ndarray, levels: int, grid: int = _GRID) -> Tracks:
    """Both are (H, W) grey. Each pyramid level doubles the reach, from about 3 px."""
    height, width = valid.shape
    steps = (np.arange(grid) + 0.5) / grid
    x, y = np.meshgrid((3 + steps * (width - 6)).astype(int), (3 + steps * (height - 6)).astype(int))
    inside = cv2.erode(valid.view(np.uint8), np.ones((11, 11), np.uint8)).view(bool)
    starts = np.c_[x.ravel(), y.ravel()].astype(np.float32)[
        inside[y.clip(0, height - 1), x.clip(0, width - 1)].ravel()
    ]
    if len(starts) == 0:
        return Tracks(starts, starts)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        _texture(fixed),
        _texture(moving),
        starts,
        starts.copy(),
        winSize=(_WINDOW, _WINDOW),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.01),
        minEigThreshold=1e-3,
    )
    kept = found.ravel() == 1
    return Tracks(starts[kept] + 0.5, ends[kept] + 0.5)


def _texture(grey: np.ndarray) -> np.ndarray:
    """Evens out brightness and contrast, which optical flow assumes to be unchanged."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 0.8)
    band = smooth - cv2.blur(smooth, (11, 11))
    band /= np.sqrt(cv2.blur(band * band, (15, 15)) + 4)
    return cv2.addWeighted(band, 48, band, 0, 127.5, dtype=cv2.CV_8U)
