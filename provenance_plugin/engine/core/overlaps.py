"""The little geometry that a web process needs to draw alignments, without OpenCV."""

from collections.abc import Iterable, Sequence

import numpy as np

UNIT_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
_SIDES = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 1], [0, -1, 1]], float)  # x, y, w - x and w - y


def overlap(alignment: np.ndarray) -> np.ndarray:
    """(N, 2): the part of the source's unit square that lands in the target's. Empty if none does."""
    polygon = UNIT_CORNERS.tolist()  # numpy's overhead would be most of the time
    signed = alignment if alignment[2] @ (0.5, 0.5, 1) > 0 else -alignment
    # Clipping in homogeneous coordinates stays right when a corner lies beyond the horizon.
    for across, down, offset in (_SIDES @ signed).tolist():
        depth = [across * x + down * y + offset for x, y in polygon]
        kept = []
        for index, (x, y) in enumerate(polygon):
            before, here = depth[index - 1], depth[index]
            if before * here < 0:
                (last_x, last_y), share = polygon[index - 1], before / (before - here)
                kept.append([last_x + (x - last_x) * share, last_y + (y - last_y) * share])
            if here >= 0:
                kept.append([x, y])
        polygon = kept
    return np.array(polygon).reshape(-1, 2)


def compose(steps: Iterable[tuple[Sequence[float], bool]]) -> list[float]:
    """One alignment for several in a row, each given row by row and with whether to take it backwards."""
    whole = np.eye(3)
    for alignment, backwards in steps:
        matrix = np.reshape(alignment, (3, 3))
        whole = (np.linalg.inv(matrix) if backwards else matrix) @ whole
    return (whole / (whole[2] @ (0.5, 0.5, 1))).ravel().tolist()


def outline(alignment: Sequence[float]) -> str:
    """SVG points for the part of the target that the source covers. Empty if that is all of it."""
    x, y = overlap(np.linalg.inv(np.reshape(alignment, (3, 3)))).T
    covers_all = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 > 0.98
    return (
        "" if covers_all else " ".join(f"{across:.4f},{down:.4f}" for across, down in zip(x, y, strict=True))
    )
