"""Goes down a worklist, by pages or to its end."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from ...engine.core.csv_text import csv_header, csv_lines
from ...engine.core.worklists import Worklist
from ...engine.core.worklists.wording import COLUMNS, as_cells, as_row
from ...models import Disposal, WorklistEntry
from ..visibility import AssetVisibility, Visible
from .advice import VisibleAdvice, visible_advice

_CHUNK = 200
_MOST_CHUNKS = 25  # of a page's size, that one page looks through for rows that the viewer may see
_NAMES = ("asset", "source", "object_id", "path", "title")
_COLUMNS = ("list", "outcome", *_NAMES, *(f"other_{name}" for name in _NAMES), *COLUMNS)


@dataclass(frozen=True)
class Listing:
    """The most bytes reclaimed first, and then the newest."""

    name: Worklist
    visibility: AssetVisibility
    outcome: str = Disposal.Outcome.OPEN
    exact_twins_only: bool = False

    def entries(self) -> QuerySet[WorklistEntry]:
        entries = WorklistEntry.objects.filter(worklist=self.name, outcome=self.outcome)
        entries = entries.filter(is_exact_twin=True) if self.exact_twins_only else entries
        return entries.order_by("-reclaimed", "-pk")

    def page(self, size: int, before: int | None = None) -> tuple[list[VisibleAdvice], int | None]:
        """The rows, and the next page's `before`: an entry's id, which tells nothing of a hidden file."""
        last = WorklistEntry.objects.filter(pk=before).first() if before else None
        if before and not last and self.name != Worklist.RETIRE:
            last = WorklistEntry(pk=before)  # These lists are in the order of ids alone.
        rows: dict[int, VisibleAdvice] = {}
        for _ in range(_MOST_CHUNKS):
            chunk = self._after(last, size + 1)
            rows |= visible_advice(chunk, self.visibility)
            if len(rows) > size:
                return list(rows.values())[:size], list(rows)[size - 1]
            if len(chunk) <= size:
                return list(rows.values()), None
            last = chunk[-1]
        return list(rows.values()), last.pk if last else None

    def chunks(self) -> Iterator[list[VisibleAdvice]]:
        """All of it, in bounded memory."""
        last = None
        while chunk := self._after(last, _CHUNK):
            yield list(visible_advice(chunk, self.visibility).values())
            last = chunk[-1]

    def as_csv(self) -> Iterator[str]:
        yield csv_header(_COLUMNS)
        for chunk in self.chunks():
            yield csv_lines(as_cells(row_of(shown), _COLUMNS) for shown in chunk)

    def _after(self, last: WorklistEntry | None, count: int) -> list[WorklistEntry]:
        """In two queries, as each is then one range of the index."""
        entries = self.entries()
        if last is None:
            return list(entries[:count])
        ties = list(entries.filter(reclaimed=last.reclaimed, pk__lt=last.pk)[:count])
        return ties + list(entries.filter(reclaimed__lt=last.reclaimed)[: count - len(ties)])


def row_of(shown: VisibleAdvice) -> dict[str, object]:
    """For CSV and REST."""
    name = shown.advice.worklist
    other = {f"other_{column}": cell for column, cell in _names(shown.other).items()}
    outcome = shown.outcome if name == Worklist.RETIRE else None
    return {"list": name, "outcome": outcome, **_names(shown.file), **other, **as_row(shown.advice)}


def _names(visible: Visible | None) -> dict[str, object]:
    if visible is None:
        return dict.fromkeys(_NAMES)
    asset = visible.asset
    return dict(
        zip(_NAMES, (asset.pk, asset.source, asset.object_id, asset.name, visible.title), strict=True)
    )
