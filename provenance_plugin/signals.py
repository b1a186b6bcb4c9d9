"""Sent after the change has committed, by the process that made it. See docs/integration.md."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db import router, transaction
from django.dispatch import Signal

from .models import Asset

__all__ = ["analysed", "derivative_flagged", "lineage_changed"]

analysed = Signal()  # sender: the host's model; asset
lineage_changed = Signal()  # sender: the host's model; asset
derivative_flagged = Signal()  # sender: Flag; flag


def send_on_commit(signal: Signal, messages: Callable[[], Iterable[dict[str, Any]]]) -> None:
    """`messages` is called only if anyone listens. A receiver's error is logged, and stops nothing."""
    if signal.receivers:
        waiting = list(messages())
        transaction.on_commit(
            lambda: [signal.send_robust(**message) for message in waiting], router.db_for_write(Asset)
        )
