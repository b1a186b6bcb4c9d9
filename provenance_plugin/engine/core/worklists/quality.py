"""Works out how much of the original picture each version still has, from the edits that led to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ..kinship import Placements
from ..records import Caveat, Digest, Encoding, Placement
from .records import Ground

_TOLERANCE = 0.97  # Shares and scales are stored to two decimals, and multiply along a chain.
_USUAL_DEPTH = 8
_MARKS = {"overlay", "border"}
_MECHANICAL = {"downscale", "upscale", "depth", "resave"}  # These can be made again with nobody's judgement.
_LOSSY = {"JPEG", "WebP", "AVIF", "HEIF", "GIF"}


@dataclass(frozen=True)
class Quality:
    """Shares and scales are relative to the tree's root."""

    frame: float = 1.0  # the share of the picture that it shows
    scale: float = 1.0  # of its pixels
    detail: float = 1.0  # the least scale that it has been through, so an enlargement earns nothing
    depth: int = _USUAL_DEPTH
    marks: int = 0
    alterations: int = 0
    lossy_saves: int = 0
    jpeg_quality: int = 100  # the lowest that it has been through
    generation: int = 0

    @property
    def is_enlarged(self) -> bool:
        return self.detail < _TOLERANCE * self.scale


@dataclass(frozen=True)
class Criterion:
    merit: Ground
    shortfall: Ground
    measure: Callable[[Quality], float]  # More is better.
    tolerance: float = 1.0

    def is_worse(self, one: Quality, other: Quality) -> bool:
        return self.measure(one) < self.tolerance * self.measure(other)


FRAME = Criterion(Ground.FULLEST, Ground.CROPPED, lambda q: q.frame, _TOLERANCE)
DETAIL = Criterion(Ground.SHARPEST, Ground.LESS_DETAIL, lambda q: q.detail, _TOLERANCE)
DEPTH = Criterion(Ground.DEEPEST, Ground.FEWER_BITS, lambda q: q.depth)
MARKS = Criterion(Ground.UNMARKED, Ground.MARKED, lambda q: -q.marks)
# Each one decides only among the versions that tie on those before it.
CRITERIA = (
    FRAME,
    DETAIL,
    DEPTH,
    MARKS,
    Criterion(Ground.LEAST_ALTERED, Ground.ALTERED, lambda q: -q.alterations),
    # The lowest quality decides, and the number of saves breaks a tie.
    Criterion(
        Ground.LEAST_COMPRESSED, Ground.MORE_COMPRESSED, lambda q: q.jpeg_quality - q.lossy_saves / 100
    ),
)


def is_lossy(encoding: Encoding) -> bool:
    return encoding.jpeg_quality is not None or encoding.format in _LOSSY


def has_own_edits(place: Placement) -> bool:
    return any(edit.kind not in _MECHANICAL for edit in place.edits)


def quality_of(
    digest: Digest, placements: Placements, encodings: Mapping[Digest, Encoding], known: dict[Digest, Quality]
) -> Quality:
    """`known` gains the file and its ancestors, each after its parent. An ancestor may have no encoding."""
    line, next_up = [], digest
    while next_up in placements and next_up not in known:
        line.append(next_up)
        next_up = placements[next_up].parent or ""
    for step in reversed(line):
        place, encoding = placements[step], encodings.get(step)
        parent = known.get(place.parent or "")
        depth = (encoding and encoding.bit_depth) or _USUAL_DEPTH
        if parent and parent.lossy_saves and place.caveat != Caveat.SIBLINGS:
            depth = min(depth, parent.depth)  # Saving a JPEG in 16 bits gives it none.
        quality = replace(_after_edits(parent, place) if parent else Quality(), depth=depth)
        if encoding and is_lossy(encoding):
            lowest = min(quality.jpeg_quality, encoding.jpeg_quality or quality.jpeg_quality)
            quality = replace(quality, lossy_saves=quality.lossy_saves + 1, jpeg_quality=lowest)
        known[step] = quality
    return known[digest]


def _after_edits(parent: Quality, place: Placement) -> Quality:
    amounts = {edit.kind: edit.amount for edit in place.edits}
    factor = amounts.get("downscale") or amounts.get("upscale") or 1.0
    scale = parent.scale * factor
    # Siblings were both made from a file that is not held, so the larger one is no enlargement of the other.
    are_siblings = place.caveat == Caveat.SIBLINGS and not parent.is_enlarged
    return replace(
        parent,
        frame=parent.frame * (amounts.get("crop") or 1.0),
        scale=scale,
        detail=scale if are_siblings else min(parent.detail, scale),
        marks=parent.marks + len(amounts.keys() & _MARKS),
        alterations=parent.alterations + len(amounts.keys() - _MARKS - _MECHANICAL - {"crop"}),
        generation=parent.generation + 1,
    )
