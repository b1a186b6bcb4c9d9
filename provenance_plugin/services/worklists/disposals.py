"""Records which redundant files stay and which go. Nothing here touches a host's row or file."""

import uuid
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet

from ...engine.core.worklists import Worklist
from ...models import Disposal, WorklistEntry, exclusively, name_of
from ...models.chunks import change_in_chunks
from ..visibility import AssetVisibility
from .advice import VisibleAdvice, visible_advice
from .listing import Listing

MOST_AT_ONCE = 500  # files that one request may name
MOST_BY_RULE = 5_000  # so that one request takes seconds


def decide(asset_ids: Collection[int], outcome: str, visibility: AssetVisibility, by: Any) -> int:
    """Gives how many changed. A file that is decided already stays so, unless the outcome reopens it."""
    entries = WorklistEntry.objects.filter(worklist=Worklist.RETIRE, asset__in=asset_ids)
    shown = list(visible_advice(list(entries), visibility).values())
    if outcome != Disposal.Outcome.OPEN:
        return _record(shown, outcome, uuid.uuid4(), by)
    with exclusively():
        return _reopen(Disposal.objects.filter(asset__in=[one.file.asset.pk for one in shown]))


def retire_exact_twins(visibility: AssetVisibility, by: Any) -> tuple[int, bool]:
    """Gives how many were marked, and whether that was all."""
    action, count = uuid.uuid4(), 0
    for chunk in Listing(Worklist.RETIRE, visibility, exact_twins_only=True).chunks():
        if count >= MOST_BY_RULE:
            return count, False
        count += _record(
            [one for one in chunk if one.advice.is_exact_twin], Disposal.Outcome.RETIRE, action, by
        )
    return count, True


def last_action(by: Any) -> uuid.UUID | None:
    return Disposal.objects.filter(by=name_of(by)).order_by("-pk").values_list("action", flat=True).first()


def undo(by: Any) -> bool:
    """Takes back this person's latest decision that still stands. False if there is none."""
    if action := last_action(by):
        change_in_chunks(Disposal.objects.filter(action=action), _reopen)
    return action is not None


def _record(shown: Sequence[VisibleAdvice], outcome: str, action: uuid.UUID, by: Any) -> int:
    contents = {one.file.asset.pk: one.file.content for one in shown}
    with exclusively():
        entries = WorklistEntry.objects.filter(
            worklist=Worklist.RETIRE, asset__in=contents, outcome=Disposal.Outcome.OPEN
        )
        held = entries.values_list("asset", "asset__content")
        due = [key for key, content_id in held if content_id == contents[key].pk]
        Disposal.objects.filter(asset__in=due).delete()  # These were about other pixels.
        Disposal.objects.bulk_create(
            Disposal(
                asset_id=key,
                fingerprint=contents[key].fingerprint,
                outcome=outcome,
                action=action,
                by=name_of(by),
            )
            for key in due
        )
        return entries.filter(asset__in=due).update(outcome=outcome)


def _reopen(disposals: QuerySet[Disposal]) -> int:
    WorklistEntry.objects.filter(asset__in=disposals.values("asset")).update(outcome=Disposal.Outcome.OPEN)
    return disposals.delete()[0]
