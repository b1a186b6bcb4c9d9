"""Pages of rows that a viewer may see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db.models import Model, QuerySet
from django.http import Http404

PAGE_SIZE = 40
_MOST_CHUNKS = 25


def one_or_404[Row](visible: dict[int, Row]) -> Row:
    """What is hidden looks the same as what does not exist."""
    for row in visible.values():
        return row
    raise Http404("Not found.")


@dataclass(frozen=True)
class Page[Row]:
    rows: list[Row]
    before: int | None  # where the next page starts


def newest_first[M: Model, Row](
    everything: QuerySet[M], show: Callable[[Sequence[M]], dict[int, Row]], before: int | None = None
) -> Page[Row]:
    """`show` gives a row, by id and in order, for each object that the viewer may see.

    The host's rule can be any Python code, which SQL cannot count or paginate by. So a page walks down the
    ids until it is full, or has looked long enough.
    """
    rows: dict[int, Row] = {}
    for _ in range(_MOST_CHUNKS):
        rest = everything if before is None else everything.filter(pk__lt=before)
        chunk = list(rest.order_by("-pk")[: PAGE_SIZE + 1])
        rows |= show(chunk)
        if len(rows) > PAGE_SIZE:
            return Page(list(rows.values())[:PAGE_SIZE], list(rows)[PAGE_SIZE - 1])
        if len(chunk) <= PAGE_SIZE:
            return Page(list(rows.values()), None)
        before = chunk[-1].pk
    return Page(list(rows.values()), before)
