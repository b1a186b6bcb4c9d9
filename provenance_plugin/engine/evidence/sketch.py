"""Compares every two files of a large tree, from small drawings of each on one common frame.

It costs microseconds for a pair, where measuring one costs tens of milliseconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..core.geometry import in_pixels, inverse, project, scaling, shape_of, shifting, warp
from ..core.overlaps import UNIT_CORNERS
from ..core.planes import blurred
from ..core.records import Picture
from ..media.preview import open_preview
from ..registration.optical_flow import track

SKETCH_WIDTH = 32
_THUMBNAIL, _PATCH = (40, 40), (128, 128)
_BLOCK = 16
_BLOCKS_EACH_WAY = _PATCH[0] // _BLOCK
_FILES_IN_THE_CONSENSUS = 128
_OVERLAID = 0.6  # of a block's detail. Noise leaves less than this unexplained, and a caption more.


@dataclass(frozen=True)
class Sketch:
    """One file on the frame of its tree's root, in about 40 kB."""

    alignment: np.ndarray  # from the root
    thumbnail: np.ndarray  # (H, W, 3) uint8: the whole frame
    in_thumbnail: np.ndarray  # (H, W) bool: where the file shows anything
    patch: np.ndarray  # (H, W) uint8: the middle of the frame, at the resolution of the root's preview
    in_patch: np.ndarray


def draw_sketches(root: bytes, previews: Sequence[bytes], alignments: Sequence[np.ndarray]) -> list[Sketch]:
    """Each alignment runs from the root to that preview."""
    reference = open_preview(root, "L")
    across, down = np.minimum(np.divide(_PATCH, reference.size), 1)
    window = shifting((1 - across) / 2, (1 - down) / 2) @ scaling(across, down)
    fixed = warp(reference, in_pixels(window, _PATCH, reference.size), _PATCH)[0]

    def draw(preview: bytes, alignment: np.ndarray) -> Sketch:
        small = open_preview(preview, "RGB", lambda size: (2 * _THUMBNAIL[0], 2 * _THUMBNAIL[1]))
        thumbnail = warp(small, in_pixels(alignment, _THUMBNAIL, small.size), _THUMBNAIL)
        grey = open_preview(preview, "L")
        to_grey = in_pixels(alignment @ window, _PATCH, grey.size)
        correction = track(fixed, *warp(grey, to_grey, _PATCH), levels=2, grid=5).correction(0.6)
        return Sketch(alignment, *thumbnail, *warp(grey, to_grey @ correction, _PATCH))

    return list(map(draw, previews, alignments, strict=True))


class Sketches:
    def __init__(self, pictures: Sequence[Picture], sketches: Sequence[Sketch]) -> None:
        """The first picture is the root."""
        self._valid, self._tones, self._detail = map(np.stack, zip(*map(_looks, sketches), strict=True))
        self._noise = _InheritedNoise(sketches)
        root = pictures[0].size
        shapes = [
            shape_of(in_pixels(sketch.alignment, root, picture.size), UNIT_CORNERS * root)
            for picture, sketch in zip(pictures, sketches, strict=True)
        ]
        self._shapes = np.array(
            [(np.log(shape.scale), np.log(shape.stretch), shape.degrees, shape.mirrored) for shape in shapes],
            np.float32,
        )
        corners = np.array([project(inverse(one.alignment), UNIT_CORNERS) for one in sketches], np.float32)
        self._reach = np.hstack([-corners.min(1), corners.max(1)])  # to the left, top, right and bottom
        self._sides = np.sort([picture.size for picture in pictures])
        qualities = [picture.file.encoding.jpeg_quality or 0 for picture in pictures]
        self._own = np.c_[qualities, np.greater(qualities, 0), self._noise.levels].astype(np.float32)

    def evidence(self, children: np.ndarray) -> np.ndarray:
        """(children, all, SKETCH_WIDTH) float32: for each file as the parent of each of those."""
        scale, stretch, degrees, mirrored = _differences(self._shapes, children)
        beyond = _differences(self._reach, children)  # Only a border shows more than its parent does.
        distances = np.sort(np.abs(beyond), 0)
        shown = self._valid[children] @ self._valid.T
        evidence = [
            _log(self._distance(self._tones, children, shown), 0.3),
            _log(self._distance(self._detail, children, shown), 0.02),
            *_log([distances[0], distances[1], distances[3], scale, stretch], 0.003),
            *_log([beyond.max(0).clip(min=0), beyond.min(0).clip(max=0)], 0.003),
            np.tanh(20 * scale),
            _log((degrees + 180) % 360 - 180, 0.1),
            _log((degrees + 45) % 90 - 45, 0.1),
            np.abs(mirrored),
            *(_differences(self._sides, children) == 0),
            shown / (self._valid[children].sum(1, keepdims=True) + 1),
            *self._own.T[:, children, None],
            *self._own.T[:, None],
            *self._noise.evidence(children),
        ]
        return np.nan_to_num(np.stack(np.broadcast_arrays(*evidence), -1, dtype=np.float32), copy=False)

    def _distance(self, planes: np.ndarray, children: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """The root mean square, over what both show. `planes` is (files, pixels, channels), else 0."""
        valid, flat = self._valid, planes.reshape(len(planes), -1)
        squares = np.einsum("fpc,fpc->fp", planes, planes)
        total = squares[children] @ valid.T + valid[children] @ squares.T - 2 * flat[children] @ flat.T
        return np.sqrt(total.clip(min=0) / (shown + 1) / planes.shape[2])


class _InheritedNoise:
    """What each patch holds beside the picture that all of them show. Children inherit it."""

    def __init__(self, sketches: Sequence[Sketch]) -> None:
        basis = _ways_to_show(np.median([_band(one) for one in sketches[:_FILES_IN_THE_CONSENSUS]], 0))
        self._noise = np.empty((len(sketches), _BLOCKS_EACH_WAY**2, _BLOCK**2), np.float32)
        for blocks, sketch in zip(self._noise, sketches, strict=True):
            blocks[:] = _blocks(_band(sketch))
        detail = np.vecdot(self._noise, self._noise) + 2 * _BLOCK**2
        for blocks, ways in zip(self._noise.swapaxes(0, 1), basis, strict=True):
            blocks -= blocks @ ways @ ways.T
        energy = np.vecdot(self._noise, self._noise) + 0.05 * _BLOCK**2
        shown = np.array([_blocks(one.in_patch).all(1) for one in sketches])
        self._usable = (shown & (energy < _OVERLAID * detail)).astype(np.float32)
        self._noise *= (self._usable / np.sqrt(energy))[..., None]
        self._logs = np.log([energy / detail, detail]) * self._usable
        levels = self._logs[0].sum(1) / self._usable.sum(1).clip(min=1)
        # The nearer that a file is to the original, the less noise it has.
        self.levels = np.c_[levels, levels - levels.min()]

    def evidence(self, children: np.ndarray) -> list[np.ndarray]:
        flat, usable = self._noise.reshape(len(self._noise), -1), self._usable
        shared = usable[children] @ usable.T + 1
        correlation = flat[children] @ flat.T / shared
        correlation[range(len(children)), children] = 0
        more_noise, more_detail = (
            (logs[children] @ usable.T - usable[children] @ logs.T) / shared for logs in self._logs
        )
        return [
            np.log(shared),
            correlation,
            _log(1 - correlation, 0.01),
            correlation - correlation.max(1, keepdims=True),
            more_noise,
            np.tanh(5 * more_noise),
            more_detail,
            np.tanh(20 * more_detail),
        ]


def _ways_to_show(picture: np.ndarray) -> np.ndarray:
    """(blocks, pixels, ways), orthonormal: what tone edits, filters and slight shifts make of a block."""
    slopes = (cv2.Sobel(picture, -1, *order) for order in ((1, 0), (0, 1), (2, 0), (1, 1)))
    ways = [
        picture,
        picture * np.abs(picture),
        *slopes,
        *(blurred(picture, sigma) for sigma in (0.7, 1.4, 2.5)),
    ]
    return np.asarray(np.linalg.qr(np.stack(list(map(_blocks, ways)), -1))[0])


def _band(sketch: Sketch) -> np.ndarray:
    levels = sketch.patch.astype(np.float32)
    return levels - blurred(levels, 2.5)


def _blocks(patch: np.ndarray) -> np.ndarray:
    return patch.reshape(_BLOCKS_EACH_WAY, _BLOCK, -1, _BLOCK).swapaxes(1, 2).reshape(-1, _BLOCK**2)


def _looks(sketch: Sketch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By pixel: where it shows anything, its smooth colours, and its detail at an even contrast."""
    valid = cv2.erode(sketch.in_thumbnail.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)[
        ..., None
    ]

    def smoothed(planes: np.ndarray, sigma: float) -> np.ndarray:
        total, weight = (np.atleast_3d(blurred(side, sigma)) for side in (planes * valid, valid))
        return total / (weight + 1e-3)

    levels = sketch.thumbnail.astype(np.float32) - 128
    tones = smoothed(levels, 1.7)
    detail = (levels - tones) @ np.full((3, 1), 1 / 3, np.float32)
    detail /= np.sqrt(smoothed(detail * detail, 3.3) + 2)
    return valid.ravel(), (tones * valid).reshape(-1, 3), (detail * valid).reshape(-1, 1)


def _differences(rows: np.ndarray, children: np.ndarray) -> np.ndarray:
    """(files, C) -> (C, children, files)."""
    columns = np.ascontiguousarray(rows.T)
    return np.asarray(columns[:, children, None] - columns[:, None])


def _log(values: np.ndarray | Sequence[np.ndarray], floor: float) -> np.ndarray:
    return np.asarray(np.log(np.abs(values) + floor))
