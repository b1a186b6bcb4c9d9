"""What a case's page says of its surroundings: the other shots of its scene, and why it has no flag."""

from enum import StrEnum

from ...models import Case, FlagUpdate, Standing
from ..forests import family_of
from ..visibility import AssetVisibility, Visible
from .visibility import VisibleCase


class NoFlag(StrEnum):
    CLOSED = "closed"
    WAITING = "waiting"
    NO_PICTURE = "no-picture"
    OTHER_SHOTS = "other-shots"
    NO_SOURCE = "no-source"
    NO_COPY = "no-copy"


def is_waiting(shown: VisibleCase) -> bool:
    """A worker has yet to read one of its files, or to bring its flags into step."""
    holders = [shown.subject, *(file.holder for _, file in shown.works)]
    return (
        any(holder and holder.asset.shown_standing == Standing.PENDING for holder in holders)
        or FlagUpdate.objects.filter(case=shown.case).exists()
    )


def other_shots(shown: VisibleCase, visibility: AssetVisibility) -> list[Visible]:
    if not (picture := shown.file.picture):
        return []
    root, placements = picture.content.placement().root, family_of(picture.content).placements()
    holders = visibility.holders(digest for digest, place in placements.items() if place.root != root)
    return [visible for found in holders.values() for visible in found]


def why_no_flag(shown: VisibleCase, waiting: bool, has_other_shots: bool) -> NoFlag:
    """It reads only what the viewer may see, so it gives no hidden copy away."""
    if shown.case.closed_at:
        return NoFlag.CLOSED
    if waiting:
        return NoFlag.WAITING
    if not shown.file.picture:
        return NoFlag.NO_PICTURE
    if has_other_shots:
        return NoFlag.OTHER_SHOTS
    return NoFlag.NO_SOURCE if shown.case.kind == Case.Kind.FOUND else NoFlag.NO_COPY
