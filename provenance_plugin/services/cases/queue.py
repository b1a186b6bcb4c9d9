from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from ...models import Flag

STATES = {**dict(Flag.Outcome.choices), "withdrawn": _("Withdrawn"), "all": _("All")}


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
