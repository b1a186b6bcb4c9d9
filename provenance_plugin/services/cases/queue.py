from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils.translation import gettext_lazy as _

from ...models import Flag
from ..visibility import AssetVisibility
from .visibility import visible_flags

STATES = {**dict(Flag.Outcome.choices), "withdrawn": _("Withdrawn"), "all": _("All")}
_MOST_COUNTED = 20  # for each case in a list, since the host is asked about every flag


class OpenFlags(NamedTuple):
    number: int
    or_more: bool


def flags_in(state: str, case_id: int | None = None, relation: str = "") -> QuerySet[Flag]:
    """A withdrawn flag is no longer open, but keeps any decision.

    A found picture's flag is in its own case, and in the case of the work.
    """
    flags = Flag.objects.all()
    if state == Flag.Outcome.OPEN:
        flags = flags.filter(outcome=state, withdrawn_at=None)
    elif state == "withdrawn":
        flags = flags.exclude(withdrawn_at=None)
    elif state != "all":
        flags = flags.filter(outcome=state)
    if case_id:
        flags = flags.filter(Q(case=case_id) | Q(work_case=case_id))
    return flags.filter(relation=relation) if relation else flags


def count_open_flags(case_ids: Collection[int], visibility: AssetVisibility) -> dict[int, OpenFlags]:
    """Those that the viewer may see. A superuser gets the whole count, with no question to the host."""
    own = flags_in(Flag.Outcome.OPEN).filter(case__in=case_ids)
    found = flags_in(Flag.Outcome.OPEN).filter(work_case__in=case_ids).exclude(case=F("work_case"))
    counts: Counter[int] = Counter()
    cut_short = set()
    for flags, case in ((own, "case_id"), (found, "work_case_id")):
        totals = dict(flags.values_list(case).annotate(Count("pk")))
        if visibility.request is None or getattr(visibility.request.user, "is_superuser", False):
            counts.update(totals)
            continue
        ranked = flags.annotate(rank=Window(RowNumber(), partition_by=case, order_by="-pk"))
        newest = visible_flags(list(ranked.filter(rank__lte=_MOST_COUNTED)), visibility)
        counts.update(getattr(shown.flag, case) for shown in newest.values())
        cut_short |= {key for key, total in totals.items() if total > _MOST_COUNTED}
    return {key: OpenFlags(counts[key], key in cut_short) for key in case_ids}
