"""All that the pixels say about whether one file was made from another."""

import hashlib
import math
import operator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from ..core.geometry import area, in_pixels, inverse, shape_of
from ..core.overlaps import UNIT_CORNERS, overlap
from ..core.records import Verdict
from ..media.bands import bands_of
from ..media.decode import Decoded
from ..media.preview import open_preview
from ..runtime.subprocesses import Caller
from .noise import NOISE_WIDTH, RESIDUAL_AT, noise_evidence
from .overview import OVERVIEW_WIDTH, compare_overviews, reduce_for_overview
from .tile import TILE_SIDE, cut_tile

_MOST_PIXELS_SENT = 1_000_000
_GEOMETRY_WIDTH = 11
EVIDENCE_WIDTH = _GEOMETRY_WIDTH + OVERVIEW_WIDTH + NOISE_WIDTH
OVERVIEW = slice(_GEOMETRY_WIDTH, _GEOMETRY_WIDTH + OVERVIEW_WIDTH)


@dataclass(frozen=True)
class FullPicture:
    decoded: Decoded
    overview: Image.Image

    @classmethod
    def of(cls, decoded: Decoded, preview: bytes) -> "FullPicture":
        return cls(decoded, reduce_for_overview(open_preview(preview, "RGB")))

    def pixels_only(self) -> "FullPicture":
        """A decoder's own image class, and the metadata in it, may not survive pickling."""
        plain = self.decoded.image.copy()
        plain.info.clear()
        return replace(self, decoded=replace(self.decoded, image=plain))

    @cached_property
    def pixel_digest(self) -> bytes:
        digest = hashlib.sha256()
        for band in bands_of(self.decoded.image):
            digest.update(band.tobytes())
        return digest.digest()


def measure(
    a: FullPicture, b: FullPicture, alignment: np.ndarray, call: Caller = operator.call
) -> np.ndarray:
    """(2, EVIDENCE_WIDTH) float16: for `a` as the parent of `b`, then for the reverse.

    All of it goes through `call` if the pictures are small, and otherwise the steps that need neither whole.
    """
    if max(math.prod(side.decoded.size) for side in (a, b)) <= _MOST_PIXELS_SENT:
        return call(_both_ways, a.pixels_only(), b.pixels_only(), alignment, operator.call)
    return _both_ways(a, b, alignment, call)


def _both_ways(a: FullPicture, b: FullPicture, alignment: np.ndarray, call: Caller) -> np.ndarray:
    both = np.stack([_as_parent(a, b, alignment, call), _as_parent(b, a, inverse(alignment), call)])
    return np.nan_to_num(both).clip(-100, 100).astype(np.float16)


def directions_of(verdict: Verdict) -> list[tuple[np.ndarray, np.ndarray]]:
    """Its evidence and alignment: from `a` to `b`, then the reverse."""
    forward, backward = np.frombuffer(verdict.evidence, np.float16).reshape(2, EVIDENCE_WIDTH)
    alignment = np.reshape(verdict.alignment, (3, 3))
    return [(forward, alignment), (backward, inverse(alignment))]


def dissimilarity(evidence: np.ndarray) -> float:
    """Of one direction's evidence: how far the parent, with the edit replayed, stays from the child."""
    has_tile = evidence[0]
    return float(evidence[OVERVIEW.stop + RESIDUAL_AT]) if has_tile else np.inf


def _as_parent(parent: FullPicture, child: FullPicture, alignment: np.ndarray, call: Caller) -> np.ndarray:
    size = child.decoded.size
    overview = call(compare_overviews, parent.overview, child.overview, alignment, TILE_SIDE / np.array(size))
    tile = cut_tile(parent.decoded, child.decoded, alignment, overview.focus, overview.negative)
    shared = overlap(inverse(alignment))
    if tile is None:
        to_parent, region = in_pixels(inverse(alignment), size, parent.decoded.size), shared * size
    else:
        to_parent, region = tile.to_parent, UNIT_CORNERS * tile.valid.shape[::-1]
    shape = shape_of(to_parent, region)
    geometry = [
        tile is not None,
        np.log(shape.scale),
        np.tanh(30 * np.log(shape.scale)),
        np.log(abs(np.log(shape.scale)) + 1e-3),
        np.log(np.log(shape.stretch) + 1e-3),
        np.log(abs(shape.tilt) + 0.02),
        np.log(shape.perspective + 2e-3),
        shape.mirrored,
        abs(shape.degrees) > 45,
        np.allclose(to_parent, to_parent.round(), atol=1e-6),
        np.log(max(1 - area(shared), 0) + 3e-3),
    ]
    noise = np.zeros(NOISE_WIDTH) if tile is None else call(noise_evidence, tile)
    return np.concatenate([geometry, overview.evidence, noise])
