"""Says what was done to a parent to make its child."""

from collections.abc import Collection

import numpy as np

from ..core.geometry import area, in_pixels, inverse, shape_of
from ..core.overlaps import overlap
from ..core.records import EDIT_KINDS, Edit, Picture


def describe_edits(
    parent: Picture, child: Picture, alignment: np.ndarray, seen: Collection[str]
) -> tuple[Edit, ...]:
    """`alignment` runs from parent to child; `seen` holds the kinds that the lineage network found."""
    named = [Edit(kind) for kind in EDIT_KINDS if kind in seen]
    moved = _geometric_edits(parent, child, alignment)
    return (*moved, *named, Edit("resave", child.file.encoding.jpeg_quality, child.file.encoding.format))


def _geometric_edits(parent: Picture, child: Picture, alignment: np.ndarray) -> list[Edit]:
    shared = overlap(alignment)
    shape = shape_of(in_pixels(alignment, parent.size, child.size), shared * parent.size)
    kept, filled = area(shared), area(overlap(inverse(alignment)))
    quarter_turns = round(shape.degrees / 90) % 4
    skewed = shape.perspective > 0.03
    tilted = abs(shape.tilt) > 0.3 and not skewed
    found = [
        (kept < 0.98, "crop", round(kept, 2)),
        (shape.mirrored, "mirror", None),
        (quarter_turns, "turn", 90 * quarter_turns),
        (tilted, "rotate", round(abs(shape.tilt), 1)),
        (skewed, "perspective", None),
        (shape.stretch > 1.04 and not skewed, "stretch", None),
        (shape.scale < 0.985, "downscale", round(shape.scale, 2)),
        (shape.scale > 1.015, "upscale", round(shape.scale, 2)),
        (filled < 0.98 and not (tilted or skewed), "border", None),
    ]
    return [Edit(kind, amount) for applies, kind, amount in found if applies]
