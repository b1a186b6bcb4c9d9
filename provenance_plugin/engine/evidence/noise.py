"""What is left of a child once a would-be parent, with the edit replayed, is taken away.

From the true parent, only the child's own compression is left. A grandparent or a sibling also
leaves the noise of the saves in between.
"""

import cv2
import numpy as np

from ..core.planes import luma_chroma, middle, planes_of, quantiles
from .fits import match_filter, match_tones
from .prnu import enhanced_prnu
from .tile import BLOCK, Tile

NOISE_WIDTH = 108
RESIDUAL_AT = 7  # where the log of the median block's residual stands
UNEDITED_MISS = slice(33, 37)  # the log of how far the untouched parent misses, in each band above the mean
_PRNU_SIDE = 96

_DCT_1D = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS)
_DCT = np.kron(_DCT_1D, _DCT_1D)
_RING = np.digitize(np.hypot(*np.indices((BLOCK, BLOCK))).ravel(), (0.5, 2.1, 3.7, 5.9))
_BANDS = np.eye(5, dtype=np.float32)[_RING] / np.bincount(_RING)  # (64, 5): means over rings of frequency


def noise_evidence(tile: Tile) -> np.ndarray:
    """(NOISE_WIDTH,)."""
    parent, child = planes_of(tile.parent), planes_of(tile.child)
    wanted, untouched = luma_chroma(child), luma_chroma(parent)
    toned = match_tones(parent, wanted, tile.valid)
    # JPEG's encoders and decoders round the luma too.
    luma, plain, graded = wanted[0].round(), untouched[0].round(), toned[0]
    filtered = match_filter(graded, luma, tile.valid)

    residual = filtered - luma
    coverage, bias, energy, size = map(
        _block_means, (tile.valid.astype(np.float32), residual, residual * residual, np.abs(residual))
    )
    covered = coverage == coverage.max()
    errors = np.sqrt(np.maximum(energy - bias * bias, 0)[covered])
    # Blocks under an overlay say nothing about noise.
    usable = covered & (size <= 3 * middle(errors) + 1)
    usable = usable if usable.any() else covered

    def spectrum(plane: np.ndarray) -> np.ndarray:
        return np.asarray((_blocks(plane)[usable] - 128) @ _DCT)

    stored = spectrum(luma)
    predictions = [spectrum(plane) for plane in (plain, graded, filtered)]
    steps = np.ones(BLOCK * BLOCK, np.float32) if tile.quantisation is None else tile.quantisation.ravel()
    if tile.quantisation is not None:
        stored = (stored / steps).round() * steps  # the file's own values, without the decoder's rounding
    ours, theirs, both = (
        _by_band(values) for values in (stored**2, predictions[1] ** 2, stored * predictions[1])
    )
    return np.concatenate([
        [tile.lossy, tile.quantisation is not None],
        [usable.sum() / covered.sum(), np.log(usable.sum()), _log(tile.slack)],
        _log(quantiles(errors, (0.1, 0.3, 0.5, 0.75, 0.9, 0.98))),
        np.log(steps) @ _BANDS,
        _log(ours)[1:],
        (_log(theirs) - _log(ours))[1:],
        (both / (theirs + 0.01))[1:].clip(-1, 3),
        _log(1 - both**2 / (ours * theirs + 1e-4), 1e-4)[1:],
        *(_residual_evidence(stored, predicted, steps) for predicted in predictions),
        [_grid_strength(plane) for plane in (luma, graded, residual.clip(-12, 12))],
        _chroma_evidence(wanted[1:], untouched[1:], toned[1:], usable),
        _level_evidence(parent[1][tile.valid], child[1][tile.valid]),
        _prnu_evidence(luma, graded, filtered),
    ])  # fmt: skip


def _log(values: np.ndarray | float, floor: float = 0.01) -> np.ndarray:
    return np.asarray(np.log(np.maximum(values, 0) + floor))


def _blocks(plane: np.ndarray) -> np.ndarray:
    """(H, W) -> (blocks, 64)."""
    height, width = plane.shape
    return (
        plane.reshape(height // BLOCK, BLOCK, width // BLOCK, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK * BLOCK)
    )


def _block_means(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA).ravel()


def _by_band(values: np.ndarray) -> np.ndarray:
    """(blocks, 64) -> (5,)."""
    return np.asarray(np.full(len(values), 1 / len(values), np.float32) @ values @ _BANDS)


def _residual_evidence(stored: np.ndarray, predicted: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """How large the residual is, and whether saving the prediction would give the child's coefficients."""
    miss = np.abs(predicted - stored)
    in_steps = miss / steps
    kept = (np.abs(stored) > steps / 2).astype(np.float32)
    count = _by_band(kept) + 1e-3
    # Rounding to a step spreads the miss evenly, and the cosine averages 0. It is near 1 where the
    # "parent" was really made from the child, and so already sits on the child's lattice.
    on_lattice = _by_band(kept * np.cos(np.float32(2 * np.pi) * np.minimum(in_steps, 0.75))) / count
    return np.concatenate([
        _log(_by_band(miss)),
        _log(_by_band((in_steps > 0.5).astype(np.float32)), 1e-3)[:4],
        _log(_by_band(np.clip(miss - steps / 2, 0, 20)), 1e-3),
        on_lattice[:4],
    ])  # fmt: skip


def _grid_strength(plane: np.ndarray) -> float:
    """Above 0 where a plane jumps more across the child's block borders than within its blocks."""
    strength = 0.0
    for steps in (cv2.absdiff(plane[1:], plane[:-1]), cv2.absdiff(plane[:, 1:], plane[:, :-1]).T):
        jumps = np.sqrt(steps) @ np.full(steps.shape[1], 1 / steps.shape[1], np.float32)
        strength += float(_log(jumps[BLOCK - 1 :: BLOCK].mean()) - _log(jumps.mean()))
    return strength


def _chroma_evidence(
    ours: np.ndarray, plain: np.ndarray, graded: np.ndarray, usable: np.ndarray
) -> np.ndarray:
    """Each is two planes of chroma: the child's, and the parent's before and after matching its tones."""
    mask = usable.view(np.uint8).reshape(ours.shape[1] // BLOCK, -1).repeat(BLOCK, 1).repeat(BLOCK, 0)

    def total(plane: np.ndarray) -> float:
        return cv2.norm(plane, cv2.NORM_L1, mask)

    def by_scale(plane: np.ndarray) -> list[float]:
        narrow, wide = cv2.blur(plane, (3, 3)), cv2.blur(plane, (9, 9))
        return [total(plane - narrow), total(narrow - wide), total(wide)]

    totals = [
        [total(before - wanted), *by_scale(after - wanted), *by_scale(wanted), *by_scale(before)]
        for wanted, before, after in zip(ours, plain, graded, strict=True)
    ]
    return _log(np.mean(totals, 0) / np.count_nonzero(mask))


def _level_evidence(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """In a lossless save, a tone curve maps each level to just one, and leaves a comb in the histogram."""
    before, after = before.astype(np.intp), after.astype(np.intp)
    curve = np.bincount(before, after, 256) / np.bincount(before, minlength=256).clip(min=1)
    miss = np.abs(after - curve[before])
    counts = np.bincount(after, minlength=256)
    comb = np.abs(np.diff(counts[1:-1], 2)).sum() / (len(after) + 1)
    return np.array(
        [
            np.count_nonzero(miss < 0.01) / (len(miss) + 1),
            _log(miss.sum() / (len(miss) + 1)),
            _log(comb),
            (counts > 0).mean(),
            np.count_nonzero(before == after) / (len(miss) + 1),
        ]
    )


def _prnu_evidence(luma: np.ndarray, graded: np.ndarray, filtered: np.ndarray) -> np.ndarray:
    top, left = (max(0, (side - _PRNU_SIDE) // 2) for side in luma.shape)
    window = np.s_[top : top + _PRNU_SIDE, left : left + _PRNU_SIDE]
    ours, theirs = enhanced_prnu(np.array([luma[window], graded[window]]))
    energy, other_energy, shared = (float(np.mean(values)) for values in (ours**2, theirs**2, ours * theirs))
    correlation = shared / np.sqrt(energy * other_energy + 1e-8)
    return np.array(
        [
            _log(1 - correlation, 1e-3),
            _log(energy, 1e-3),
            _log(other_energy, 1e-3),
            _log(np.abs(filtered - graded).mean()),
        ]
    )
