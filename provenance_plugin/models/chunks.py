from collections.abc import Iterator
from typing import Any, TypeVar

from django.db.models import QuerySet

CHUNK = 900
Rows = TypeVar("Rows", bound="QuerySet[Any]")


def in_chunks(rows: Rows, key: str = "pk") -> Iterator[Rows]:
    """By ranges of a unique `key`, so that no cursor stays open while anyone writes."""
    rest = in_order = rows.order_by(key)
    while keys := list(rest.values_list(key, flat=True)[:CHUNK]):
        yield rest.filter(**{f"{key}__lte": keys[-1]})
        rest = in_order.filter(**{f"{key}__gt": keys[-1]})
