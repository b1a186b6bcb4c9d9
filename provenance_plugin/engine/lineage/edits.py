"""Says what was done to a parent to make its child. It names only what was measured."""

from collections.abc import Collection

from ..core.geometry import in_pixels, shape_of
from ..core.overlaps import overlap
from ..core.records import EDIT_KINDS, Edit
from .facts import Step

# The least that each must amount to, just above the errors of registration.
_LEAST_CUT = 0.02  # of the area
_LEAST_SCALING = 0.015
_LEAST_STRETCH = 1.04
_LEAST_TILT = 0.3  # degrees
_LEAST_PERSPECTIVE = 0.03
_LENS_SLACK = (
    10  # A homography follows a lens correction by cropping and scaling a little, though nobody did.
)


def describe_edits(step: Step, seen: Collection[str]) -> tuple[Edit, ...]:
    """`seen` holds the kinds that the lineage network found."""
    edits = _geometric_edits(step)
    if not step.unchanged:
        edits += [Edit(kind) for kind in EDIT_KINDS if kind in seen]
    if step.deep == (True, False):
        edits.append(Edit("depth"))
    if not step.is_lossless_jpeg_edit:
        encoding = step.child.file.encoding
        edits.append(Edit("resave", encoding.jpeg_quality, encoding.format))
    return tuple(edits)


def _geometric_edits(step: Step) -> list[Edit]:
    to_child = in_pixels(step.alignment, step.parent.size, step.child.size)
    shape = shape_of(to_child, overlap(step.alignment) * step.parent.size)
    slack = _LENS_SLACK if step.bent else 1
    quarter_turns = round(shape.degrees / 90) % 4
    skewed = shape.perspective > _LEAST_PERSPECTIVE * slack
    tilted = abs(shape.tilt) > _LEAST_TILT * slack and not skewed
    found = [
        (step.kept < 1 - _LEAST_CUT * slack, "crop", round(step.kept, 2)),
        (shape.mirrored, "mirror", None),
        (quarter_turns, "turn", 90 * quarter_turns),
        (tilted, "rotate", round(abs(shape.tilt), 1)),
        (skewed, "perspective", None),
        (step.bent, "lens", None),
        (shape.stretch > _LEAST_STRETCH**slack and not skewed, "stretch", None),
        (shape.scale < 1 - _LEAST_SCALING * slack, "downscale", round(shape.scale, 2)),
        (shape.scale > 1 + _LEAST_SCALING * slack, "upscale", round(shape.scale, 2)),
        (step.filled < 1 - _LEAST_CUT * slack and not (tilted or skewed), "border", None),
    ]
    return [Edit(kind, amount) for applies, kind, amount in found if applies]
