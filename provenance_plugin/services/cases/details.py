"""Changes what a case says of its holder, its licence and its finding, so that no one's words are lost."""

import json
from collections.abc import Mapping
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from ...engine.core.errors import ProvenanceError
from ...models import Case, CaseEvent, exclusively, name_of

Details = Mapping[str, Any]  # by the name of a case's field


class EditConflict(ProvenanceError):
    """Someone else has given a field another value since the editor saw it."""

    def __init__(self, ours: Details, theirs: Mapping[str, CaseEvent], version: int) -> None:
        super().__init__(", ".join(theirs))
        self.ours = ours  # all that the editor changed
        self.theirs = theirs  # the event that last changed each such field
        self.version = version


def version_of(case_id: int) -> int:
    """What an editor must hand back to `edit`. Read it before the case's fields."""
    return CaseEvent.objects.filter(case=case_id).values_list("pk", flat=True).last() or 0


def edit(case: Case, details: Details, *, seen: int, by: Any) -> None:
    """Saves only the fields that the editor changed, so that edits of different fields both hold."""
    with exclusively():
        case.refresh_from_db()
        as_seen: dict[str, Any] = {}
        theirs = {}
        for event in case.events.filter(pk__gt=seen):
            for name, (before, _) in event.facts.get("changes", {}).items():
                as_seen.setdefault(name, before)
                theirs[name] = event
        changed = {
            name: value
            for name, value in details.items()
            if value != getattr(case, name) and (name not in as_seen or _as_json(value) != as_seen[name])
        }
        if conflicts := {name: theirs[name] for name in changed if name in theirs}:
            raise EditConflict(changed, conflicts, version_of(case.pk))
        if changed:
            _save(case, changed, CaseEvent.Kind.EDITED, by)


def fill_in(case: Case, details: Details, *, by: Any) -> None:
    """Inside `exclusively`, for a repeated protection. It fills empty fields, and only records the rest."""
    given = {name: value for name, value in details.items() if value and value != getattr(case, name)}
    declined = {name: value for name, value in given.items() if getattr(case, name)}
    filled = {name: value for name, value in given.items() if name not in declined}
    _save(case, filled, CaseEvent.Kind.PROTECTED_AGAIN, by, declined=declined)


def _save(case: Case, details: Details, kind: CaseEvent.Kind, by: Any, **facts: Any) -> None:
    changes = {name: [getattr(case, name), value] for name, value in details.items()}
    fields = {**details, "licence_lapsed": False} if "licence_ends" in details else details
    for name, value in fields.items():
        setattr(case, name, value)
    case.save(update_fields=list(fields))
    case.events.create(by=name_of(by), kind=kind, facts={"changes": changes, **facts})


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, cls=DjangoJSONEncoder))
