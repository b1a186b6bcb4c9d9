"""Goes through any number of rows in bounded memory, and in bounded transactions."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import QuerySet

from .jobs import exclusively

CHUNK = 900


def in_chunks[Rows: "QuerySet[Any]"](rows: Rows, key: str = "pk") -> Iterator[Rows]:
    """By ranges of a unique `key`, so that no cursor stays open while anyone writes."""
    rest = in_order = rows.order_by(key)
    while keys := list(rest.values_list(key, flat=True)[:CHUNK]):
        yield rest.filter(**{f"{key}__lte": keys[-1]})
        rest = in_order.filter(**{f"{key}__gt": keys[-1]})


def change_in_chunks[Rows: "QuerySet[Any]"](rows: Rows, change: Callable[[Rows], object]) -> None:
    """A transaction for each chunk, in which `change` gets those of its rows that still match."""
    for chunk in in_chunks(rows):
        with exclusively():
            change(rows.model.objects.filter(pk__in=list(chunk.values_list("pk", flat=True))))
