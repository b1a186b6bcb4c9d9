"""What the two ways of carrying a search to a worker share: `query_rows` and `query_folder`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .dispatch import Role, wake_workers

Answer = dict[str, Any]
EXTENSION_SECONDS = 30  # that a worker asks for after each batch of a document's or video's pictures
_POLL_SECONDS = 0.015


class ClaimedQuery(Protocol):
    """A query that one worker has, which it may pass to another thread."""

    @property
    def file(self) -> Path: ...

    @property
    def with_forecast(self) -> bool:
        """Whether the caller also wants the tree that the file would be in."""

    def extend(self) -> bool:
        """Asks the caller to wait longer. False if it has gone."""

    def reply(self, answer: Answer) -> None: ...


@dataclass(frozen=True)
class Patience:
    seconds: float
    most_seconds: float  # with a worker's extensions

    def wait(self, look: Callable[[], tuple[Answer | None, float]]) -> Answer | None:
        """`look` gives any answer, and the Unix time that an extension runs to. None if no answer came."""
        wake_workers(Role.GPU)
        start, extended_to = time.time(), 0.0
        while time.time() < min(max(start + self.seconds, extended_to), start + self.most_seconds):
            time.sleep(_POLL_SECONDS)
            answer, extended_to = look()
            if answer:
                return answer
        return None
