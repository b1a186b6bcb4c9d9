"""Compares the host's rows and files with what we last read, and queues whatever differs."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from .models import Asset, Content, afresh, exclusively
from .sources import Source, sources

_CHUNK = 900


def queue_differences() -> Iterator[int]:
    """Yields how many of the host's rows it has just been through."""
    with exclusively():
        for model in (Asset, Content):
            model.objects.failing().update(**afresh())
        Asset.objects.exclude(source__in=sources()).read_again(urgent=False)
    for source in sources().values():
        for rows in _in_chunks(source.rows(), source.field.attname):
            _queue_changed(source, {str(key): name for key, name in rows if name})
            yield len(rows)
        for assets in _in_chunks(Asset.objects.filter(source=source.label), "object_id"):
            object_ids = {object_id for _, object_id in assets}
            _queue(source, object_ids - source.file_names(object_ids).keys())


def _queue_changed(source: Source, names: dict[str, str]) -> None:
    known = Asset.objects.filter(source=source.label, object_id__in=names)
    unchanged = {
        object_id
        for object_id, state, name, stamp in known.values_list("object_id", "state", "name", "stamp")
        if state == Asset.State.PENDING
        or (stamp and name == names[object_id] and stamp == source.stamp(name))
    }
    _queue(source, names.keys() - unchanged)


def _queue(source: Source, object_ids: set[str]) -> None:
    if object_ids:
        with exclusively():
            Asset.objects.queue(source.label, sorted(object_ids), urgent=False)


def _in_chunks(rows: QuerySet[Any], column: str) -> Iterator[list[tuple[Any, str]]]:
    """By key range, so that no cursor stays open while we write."""
    rest = in_order = rows.order_by("pk").values_list("pk", column)
    while chunk := list(rest[:_CHUNK]):
        yield chunk
        rest = in_order.filter(pk__gt=chunk[-1][0])
