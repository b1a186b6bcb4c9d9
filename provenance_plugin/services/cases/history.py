"""A flag's history as JSON, which is how pages show it and frozen reports keep it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from ...models import Flag, FlagEvent
from ..visibility import AssetVisibility
from .visibility import known_assets

Entry = dict[str, Any]


def history_of(flag: Flag) -> list[Entry]:
    return [
        {
            "at": time_of(event.at),
            "by": event.by,
            "kind": event.kind,
            "facts": event.facts,
            "note": event.note,
            "former_work": None if event.work_key == flag.work_key else event.work_key,
        }
        for event in FlagEvent.objects.filter(flag=flag)
    ]


def without_hidden_notes(history: Iterable[Entry], visibility: AssetVisibility) -> list[Entry]:
    """A note from a time when the flag was against another work can name that work."""
    entries = list(history)
    former = {key for entry in entries if (key := entry.get("former_work"))}
    hidden = former - known_assets(former, visibility).keys()
    return [entry | {"note": ""} if entry.get("former_work") in hidden else entry for entry in entries]


def time_of(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds")
