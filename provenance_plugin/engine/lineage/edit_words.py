"""Says what was done to a parent to make its child."""

from collections.abc import Collection

import numpy as np

from ..geometry import area, in_pixels, inverse, shape_of
from ..overlaps import overlap
from ..records import Edit, Picture

_WORDS = {
    "tone": "brightness or contrast changed",
    "colour": "colours changed",
    "greyscale": "made greyscale",
    "negative": "made negative",
    "blur": "blurred",
    "sharpen": "sharpened",
    "overlay": "text or a mark added",
    "retouch": "retouched",
}


def describe_edits(
    parent: Picture, child: Picture, alignment: np.ndarray | None, seen: Collection[str]
) -> tuple[Edit, ...]:
    """`alignment` runs from parent to child; `seen` holds the kinds that the lineage network found."""
    named = [Edit(kind, words) for kind, words in _WORDS.items() if kind in seen]
    moved = [] if alignment is None else _geometric_edits(parent, child, alignment)
    return (*moved, *named, Edit("resave", f"saved as {child.encoding}"))


def _geometric_edits(parent: Picture, child: Picture, alignment: np.ndarray) -> list[Edit]:
    shared = overlap(alignment)
    shape = shape_of(in_pixels(alignment, parent.size, child.size), shared * parent.size)
    kept, filled = area(shared), area(overlap(inverse(alignment)))
    quarter_turns = round(shape.degrees / 90) % 4
    skewed = shape.perspective > 0.03
    tilted = abs(shape.tilt) > 0.3 and not skewed
    found = [
        (kept < 0.98, "crop", f"cropped to {kept:.0%}"),
        (shape.mirrored, "mirror", "mirrored"),
        (quarter_turns, "turn", f"turned {90 * quarter_turns}°"),
        (tilted, "rotate", f"rotated {abs(shape.tilt):.1f}°"),
        (skewed, "perspective", "perspective changed"),
        (shape.stretch > 1.04 and not skewed, "stretch", "stretched"),
        (shape.scale < 0.985, "downscale", f"reduced to {shape.scale:.0%}"),
        (shape.scale > 1.015, "upscale", f"enlarged to {shape.scale:.0%}"),
        (filled < 0.98 and not (tilted or skewed), "border", "border or backdrop added"),
    ]
    return [Edit(kind, words) for applies, kind, words in found if applies]
