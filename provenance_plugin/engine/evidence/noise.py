"""What is left of a child once a would-be parent, with the edit replayed, is taken away.

From the true parent, only the child's own compression is left. A grandparent or a sibling also
leaves the noise of the saves in between.
"""

import cv2
import numpy as np

from .fits import luma_chroma, match_filter, match_tones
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
    wanted, untouched = luma_chroma(tile.child), luma_chroma(tile.parent)
    toned = match_tones(tile.parent, wanted, tile.valid, cell=4)
    luma, plain, graded = (np.ascontiguousarray(side[..., 0]) for side in (wanted, untouched, toned))
    luma, plain = luma.round(), plain.round()  # as JPEG's encoders and decoders do
    filtered = match_filter(graded, luma, tile.valid)

    coverage = _blocks(tile.valid).mean(1)
    covered = coverage == coverage.max()
    residuals = _blocks(filtered - luma)
    errors = residuals[covered].std(1)
    # Blocks under an overlay say nothing about noise.
    usable = covered & (np.abs(residuals).mean(1) <= 3 * np.median(errors) + 1)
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
        _log(np.quantile(errors, (0.1, 0.3, 0.5, 0.75, 0.9, 0.98))),
        np.log(steps) @ _BANDS,
        _log(ours)[1:],
        (_log(theirs) - _log(ours))[1:],
        (both / (theirs + 0.01))[1:].clip(-1, 3),
        _log(1 - both**2 / (ours * theirs + 1e-4), 1e-4)[1:],
        *(_residual_evidence(stored, predicted, steps) for predicted in predictions),
        [_grid_strength(plane) for plane in (luma, graded, np.clip(filtered - luma, -12, 12))],
        _chroma_evidence(wanted, untouched, toned, usable),
        _level_evidence(tile),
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


def _by_band(values: np.ndarray) -> np.ndarray:
    return np.asarray(values.mean(0) @ _BANDS)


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
    for turned in (plane, plane.T):
        jumps = np.sqrt(np.abs(np.diff(turned, axis=0))).mean(1)
        strength += float(_log(jumps[BLOCK - 1 :: BLOCK].mean()) - _log(jumps.mean()))
    return strength


def _chroma_evidence(
    wanted: np.ndarray, untouched: np.ndarray, toned: np.ndarray, usable: np.ndarray
) -> np.ndarray:
    shares = (usable / (usable.sum() * 2 * BLOCK**2)).astype(np.float32).reshape(len(wanted) // BLOCK, -1)
    weights = shares.repeat(2 * BLOCK, 1).repeat(BLOCK, 0)  # of each pixel's two chromas

    def typical(chroma: np.ndarray) -> float:
        return float(np.vdot(np.abs(chroma), weights))

    ours, plain, graded = (cv2.merge(cv2.split(side)[1:]) for side in (wanted, untouched, toned))
    sizes = [typical(plain - ours)]
    for chroma in (graded - ours, ours, plain):
        middle, wide = cv2.blur(chroma, (3, 3)), cv2.blur(chroma, (9, 9))
        sizes += [typical(chroma - middle), typical(middle - wide), typical(wide)]
    return _log(np.array(sizes))


def _level_evidence(tile: Tile) -> np.ndarray:
    """In a lossless save, a tone curve maps each level to just one, and leaves a comb in the histogram."""
    before, after = (side[..., 1][tile.valid].astype(np.intp) for side in (tile.parent, tile.child))
    curve = np.bincount(before, after, 256) / np.bincount(before, minlength=256).clip(min=1)
    miss = np.abs(after - curve[before])
    counts = np.bincount(after, minlength=256)
    comb = np.abs(np.diff(counts[1:-1], 2)).sum() / (len(after) + 1)
    return np.array(
        [
            (miss < 0.01).sum() / (len(miss) + 1),
            _log(miss.sum() / (len(miss) + 1)),
            _log(comb),
            (counts > 0).mean(),
            (before == after).sum() / (len(miss) + 1),
        ]
    )


def _prnu_evidence(luma: np.ndarray, graded: np.ndarray, filtered: np.ndarray) -> np.ndarray:
    top, left = (max(0, (side - _PRNU_SIDE) // 2) for side in luma.shape)
    ours, theirs = (
        enhanced_prnu(plane[top : top + _PRNU_SIDE, left : left + _PRNU_SIDE]) for plane in (luma, graded)
    )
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
