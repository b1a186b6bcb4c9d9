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
from ..media.decode import LARGE_PIXELS, Decoded
from ..media.preview import open_preview
from ..registration.lens import Bend
from ..runtime.subprocesses import Caller
from .enlargement import pixel_repeat
from .ink import is_document
from .noise import NOISE_WIDTH, RESIDUAL_AT, UNEDITED_MISS, noise_evidence
from .overview import OVERVIEW_WIDTH, compare_overviews, reduce_for_overview
from .tile import TILE_SIDE, cut_tile

_LONGEST_REMAPPED = 32_000  # OpenCV's limit
_GEOMETRY_WIDTH = 11
_ON_WHOLE_PIXELS = 9  # where the geometry says that no pixel was resampled
_ROUNDING = 0.55  # grey levels; rounding each file to eight bits leaves about 0.35
EVIDENCE_WIDTH = _GEOMETRY_WIDTH + OVERVIEW_WIDTH + NOISE_WIDTH
OVERVIEW = slice(_GEOMETRY_WIDTH, _GEOMETRY_WIDTH + OVERVIEW_WIDTH)


@dataclass(frozen=True)
class FullPicture:
    decoded: Decoded
    overview: Image.Image
    is_document: bool
    is_deep: bool = False  # it really holds over eight bits a sample

    @classmethod
    def of(cls, decoded: Decoded, preview: bytes, is_deep: bool = False) -> FullPicture:
        overview = reduce_for_overview(open_preview(preview, "RGB"))
        return cls(decoded, overview, is_document(overview), is_deep)

    def pixels_only(self) -> FullPicture:
        """A decoder's own image class, and the metadata in it, may not survive pickling."""
        plain = self.decoded.image.copy()
        plain.info.clear()
        return replace(self, decoded=replace(self.decoded, image=plain))

    def bent(self, bend: Bend) -> FullPicture:
        """A very large picture stays as it is, and its tiles follow the bend as well as they can."""
        image = self.decoded.image
        if math.prod(image.size) <= LARGE_PIXELS and max(image.size) <= _LONGEST_REMAPPED:
            image = bend.apply(image)
        return replace(self, decoded=replace(self.decoded, image=image), overview=bend.apply(self.overview))

    @cached_property
    def pixel_repeat(self) -> int:
        return pixel_repeat(self.decoded.image)

    @cached_property
    def pixel_digest(self) -> bytes:
        digest = hashlib.sha256()
        for band in bands_of(self.decoded.image):
            digest.update(band.tobytes())
        return digest.digest()


def measure(
    a: FullPicture,
    b: FullPicture,
    alignment: np.ndarray,
    bends: tuple[Bend, Bend] | None = None,
    call: Caller = operator.call,
) -> np.ndarray:
    """(2, EVIDENCE_WIDTH) float16: for `a` as the parent of `b`, then for the reverse.

    Only the steps that need neither picture whole go through `call`.
    """
    parents = (a.bent(bends[0]), b.bent(bends[1])) if bends else (a, b)
    forward = _as_parent(parents[0], b, alignment, call)
    backward = _as_parent(parents[1], a, inverse(alignment), call)
    return np.nan_to_num([forward, backward]).clip(-100, 100).astype(np.float16)


def directions_of(verdict: Verdict) -> list[tuple[np.ndarray, np.ndarray]]:
    """Its evidence and alignment: from `a` to `b`, then the reverse."""
    forward, backward = np.frombuffer(verdict.evidence, np.float16).reshape(2, EVIDENCE_WIDTH)
    alignment = np.reshape(verdict.alignment, (3, 3))
    return [(forward, alignment), (backward, inverse(alignment))]


def dissimilarity(evidence: np.ndarray) -> float:
    """Of one direction's evidence: how far the parent, with the edit replayed, stays from the child."""
    has_tile = evidence[0]
    return float(evidence[OVERVIEW.stop + RESIDUAL_AT]) if has_tile else np.inf


def is_unchanged(evidence: np.ndarray) -> bool:
    """Of one direction's evidence: where they overlap, the two differ only by rounding."""
    misses = np.exp(evidence[OVERVIEW.stop :][UNEDITED_MISS].astype(float))
    return bool(evidence[0] and evidence[_ON_WHOLE_PIXELS] and misses.max() < _ROUNDING)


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
