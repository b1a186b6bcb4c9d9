"""Notices the host's saves and deletes. Nothing here touches a file, and nothing here may fail a request."""

import logging
from functools import partial
from typing import Any

from django.apps import apps
from django.core.signals import setting_changed
from django.db import models, router, transaction
from django.db.backends.signals import connection_created
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from ..models import Asset
from ..sources import sources_of
from .dispatch import wake_workers

logger = logging.getLogger(__name__)


def connect() -> None:
    # Signals name the exact class, so proxies and subclasses each need their own connection.
    for model in apps.get_models():
        if sources_of(model):
            post_save.connect(on_change, model)
            post_delete.connect(on_change, model)


def on_change(
    instance: models.Model, using: str, update_fields: frozenset[str] | None = None, **kwargs: Any
) -> None:
    for source in sources_of(type(instance)):
        if update_fields is None or source.field.name in update_fields:
            is_saved = kwargs.get("signal") is post_save
            name = str(vars(instance).get(source.field.attname) or "") if is_saved else ""
            transaction.on_commit(partial(_queue, source.label, source.object_id(instance), name), using)


def _queue(source: str, object_id: str, name: str) -> None:
    """The worker finds out what happened: a file can be overwritten without its name changing."""
    try:
        same_name = Asset.objects.filter(source=source, object_id=object_id, name=name)
        if not (name and same_name.recheck(urgent=True)):
            Asset.objects.queue(source, [object_id], urgent=True)
        wake_workers()
    except Exception:
        logger.exception("Could not queue %s %s; provenance_scan will pick it up.", source, object_id)


@receiver(connection_created)
def _wait_for_sqlite_writers(connection: Any, **kwargs: Any) -> None:
    """By default, a SQLite transaction that has read and then meets our worker's write fails at once.

    That would fail the host's upload. One that takes the write lock when it begins waits its turn.
    """
    shared_with_us = connection.vendor == "sqlite" and connection.alias == router.db_for_write(Asset)
    if shared_with_us and "transaction_mode" not in connection.settings_dict["OPTIONS"]:
        connection.transaction_mode = "IMMEDIATE"


@receiver(setting_changed)
def _reconnect(setting: str, **kwargs: Any) -> None:
    if setting == "PROVENANCE":
        connect()
