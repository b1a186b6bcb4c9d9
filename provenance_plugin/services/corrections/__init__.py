"""People's corrections of lineage."""

from .actions import correct, foresee, undo
from .pixels import follow_pixels
from .visibility import (
    State,
    VisibleAction,
    VisibleCorrection,
    actions_on,
    visible_actions,
    visible_corrections,
)

__all__ = [
    "State",
    "VisibleAction",
    "VisibleCorrection",
    "actions_on",
    "correct",
    "follow_pixels",
    "foresee",
    "undo",
    "visible_actions",
    "visible_corrections",
]
