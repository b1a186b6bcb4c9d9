"""Replays the tone, colour and filter edits that would turn one aligned picture into another."""

import cv2
import numpy as np

_KNOTS = np.array([12, 40, 80, 125, 170, 210, 240], np.float32) / 255
_TO_LUMA_CHROMA = np.array(
    [[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]], np.float32
)
_REACH = 2
_MOST_SAMPLES = 2500


def luma_chroma(rgb: np.ndarray) -> np.ndarray:
    """(H, W, 3) -> JPEG's Y, Cb and Cr, with the last two centred on 0."""
    return cv2.transform(rgb.astype(np.float32), _TO_LUMA_CHROMA)


def middle(values: np.ndarray) -> float:
    """The median, for a fraction of the overhead of numpy's, which adds up over thousands of pairs."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2]) if values.size else 0.0


def robust_fit(terms: np.ndarray, target: np.ndarray, ridge: float) -> np.ndarray:
    """(K, N), (C, N) -> (C, K). Samples that no fit explains, such as an overlay's, lose their say."""
    count = len(terms)
    weighted = both = np.concatenate([terms, target], out=np.empty((count + len(target), terms.shape[1])))
    for attempt in range(3):
        products = weighted @ weighted.T  # numpy computes only half of this
        solution = np.linalg.solve(
            products[:count, :count] + ridge * np.eye(count), products[:count, count:]
        ).T
        if attempt < 2:
            squared = np.square(solution @ both[:count] - both[count:]).sum(0)
            weighted = both * (1 / (1 + squared / (9 * middle(squared) + 0.1)))
    return np.asarray(solution, np.float32)


def match_tones(parent: np.ndarray, child: np.ndarray, valid: np.ndarray, cell: int) -> np.ndarray:
    """The RGB `parent` under the curves and channel mix that best give `child`, in luma and chroma.

    It is fitted on means over `cell` pixels square, which blur, sharpening and compression leave alone.
    """
    planes = np.ascontiguousarray(parent.transpose(2, 0, 1), np.float32) / 255
    terms = np.empty((3 * len(_KNOTS) + 6, *valid.shape), np.float32)
    terms[0], terms[1:4], terms[4], terms[5] = 1, planes, planes.max(0), planes.min(0)
    hinges = terms[6:].reshape(len(_KNOTS), *planes.shape)
    np.maximum(np.subtract(planes, _KNOTS[:, None, None, None], out=hinges), 0, out=hinges)

    coarse = max(1, valid.shape[1] // cell), max(1, valid.shape[0] // cell)
    whole = cv2.resize(valid.astype(np.float32), coarse, interpolation=cv2.INTER_AREA).ravel()
    whole = whole >= whole.max() - 0.01
    means = np.stack([cv2.resize(term, coarse, interpolation=cv2.INTER_AREA).ravel() for term in terms])
    wanted = cv2.resize(child, coarse, interpolation=cv2.INTER_AREA).reshape(-1, 3).T
    mix = robust_fit(means[:, whole], wanted[:, whole], ridge=1e-4)
    return np.asarray(terms.reshape(len(terms), -1).T @ mix.T).reshape(child.shape)


def match_filter(parent: np.ndarray, child: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """(H, W) `parent` under the blur, sharpening and slight misalignment that best give `child`."""
    height, width = parent.shape
    side = 2 * _REACH + 1
    padded = cv2.copyMakeBorder(parent, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_REFLECT_101)
    y, x = np.linspace(-1, 1, height, dtype=np.float32)[:, None], np.linspace(-1, 1, width, dtype=np.float32)
    across, down = cv2.Sobel(parent, -1, 1, 0, scale=1 / 8), cv2.Sobel(parent, -1, 0, 1, scale=1 / 8)
    wide = [cv2.GaussianBlur(parent, (0, 0), sigma) - parent for sigma in (1.8, 3.2)]
    others = np.stack(
        [*wide, across * x, across * y, down * x, down * y, parent - parent.mean(), np.ones_like(parent)]
    )

    inside = np.flatnonzero(cv2.erode(valid.view(np.uint8), np.ones((side, side), np.uint8), borderValue=0))
    if len(inside) < 100:
        return parent
    rows, columns = np.divmod(inside[:: len(inside) // _MOST_SAMPLES | 1], width)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side))[rows, columns].reshape(
        len(rows), -1
    )
    terms = np.vstack([windows.T - parent[rows, columns], others[:, rows, columns]])
    solution = robust_fit(terms, (child - parent)[None, rows, columns], ridge=10)[0]
    kernel = solution[: side * side].reshape(side, side)
    kernel[_REACH, _REACH] += 1 - kernel.sum()
    return np.asarray(cv2.filter2D(parent, -1, kernel) + np.tensordot(solution[side * side :], others, 1))
