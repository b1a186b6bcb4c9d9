from collections.abc import Mapping
from typing import Any

from .audience import Audience
from .entries import EntrySource


class InboxSource(EntrySource):
    """Files that another system sends over REST, under its own ids. We keep a copy of each."""

    setting, kind = "INBOXES", "inbox"
    option_types = EntrySource.option_types | {"WRITERS": (list, tuple)}

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        super().__init__(name, options)
        self.writers = Audience.named(options.get("WRITERS", ()))

    def is_open_to(self, user: Any) -> bool:
        return super().is_open_to(user) or self.writers.includes(user)
