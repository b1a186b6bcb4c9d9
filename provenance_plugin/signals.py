"""Sent after the change has committed, by the process that made it. See docs/integration.md."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.db import router, transaction
from django.dispatch import Signal
from django.utils import timezone

from .conf import config
from .models import MOST_CRASHES, Asset, Flag, exclusively
from .models.signals import PendingSignal

__all__ = ["analysed", "derivative_flagged", "lineage_changed"]

analysed = Signal()  # sender: the host's model; asset
lineage_changed = Signal()  # sender: the host's model; asset
derivative_flagged = Signal()  # sender: Flag; flag

Message = dict[str, Any]
_SIGNALS = {
    "analysed": analysed,
    "lineage_changed": lineage_changed,
    "derivative_flagged": derivative_flagged,
}

logger = logging.getLogger(__name__)


def send_on_commit(signal: Signal, messages: Callable[[], Iterable[Message]]) -> None:
    """`messages` is called only if anyone listens. A receiver's error is logged, and stops nothing."""
    if signal.receivers and (waiting := list(messages())):
        name = next(name for name, known in _SIGNALS.items() if known is signal)
        rows = PendingSignal.objects.bulk_create(
            PendingSignal(
                name=name,
                sender=message["sender"]._meta.label,
                subject_id=message[_argument(signal)].pk,
                due_at=_lease_end(),
            )
            for message in waiting
        )
        # Robust, as a failure to delete the rows must not fail the request whose change has committed.
        transaction.on_commit(
            lambda: _send(signal, waiting, [row.pk for row in rows]), router.db_for_write(Asset), robust=True
        )


def resend_lost() -> bool:
    """Sends one signal whose process died first. False if there is none."""
    due = PendingSignal.objects.filter(due_at__lte=timezone.now())
    if not due.exists():
        return False
    with exclusively():
        if (row := due.order_by("due_at", "pk").first()) is None:
            return False
        PendingSignal.objects.filter(pk=row.pk).update(due_at=_lease_end(), resends=row.resends + 1)
    signal = _SIGNALS[row.name]
    subject = (Flag if signal is derivative_flagged else Asset).objects.filter(pk=row.subject_id).first()
    if row.resends >= MOST_CRASHES:
        logger.error("Gave up on %s for %s, as its receivers keep killing workers.", row.name, subject)
    elif subject:
        with suppress(LookupError):  # the host has removed the model
            signal.send_robust(apps.get_model(row.sender), **{_argument(signal): subject})
    row.delete()
    return True


def _send(signal: Signal, messages: list[Message], keys: list[int]) -> None:
    """While it works it keeps putting off the rest, so that slow receivers do not look like a crash."""
    rows = PendingSignal.objects.filter(pk__in=keys)
    renew_at = timezone.now() + _lease() / 3
    for message, key in zip(messages, keys, strict=True):
        signal.send_robust(**message)
        if timezone.now() > renew_at:
            rows.filter(pk__lte=key).delete()
            rows.update(due_at=_lease_end())
            renew_at = timezone.now() + _lease() / 3
    rows.delete()


def _argument(signal: Signal) -> str:
    return "flag" if signal is derivative_flagged else "asset"


def _lease() -> timedelta:
    return timedelta(seconds=config().lease_seconds)


def _lease_end() -> datetime:
    return timezone.now() + _lease()
