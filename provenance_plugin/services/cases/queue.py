from django.db.models import QuerySet

from ...models import Flag

STATES = {**dict(Flag.Outcome.choices), "withdrawn": "Withdrawn", "all": "All"}


def flags_in(state: str, case_id: int | None = None, relation: str = "") -> QuerySet[Flag]:
    """A withdrawn flag is no longer open, but keeps any decision."""
    flags = Flag.objects.all()
    if state == Flag.Outcome.OPEN:
        flags = flags.filter(outcome=state, withdrawn_at=None)
    elif state == "withdrawn":
        flags = flags.exclude(withdrawn_at=None)
    elif state != "all":
        flags = flags.filter(outcome=state)
    if case_id:
        flags = flags.filter(case=case_id)
    return flags.filter(relation=relation) if relation else flags
