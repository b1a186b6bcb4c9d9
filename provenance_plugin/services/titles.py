"""Finds assets by the words of their titles and file names.

A title is whatever the host's `__str__` returns, so no index holds it. The database proposes the rows that
have the words in their text columns, and the titles of the newest assets are read as well.
"""

from collections.abc import Sequence

from django.db.models import CharField, IntegerField, Max, Min, Q, TextField

from ..models import Asset
from ..models.library import AssetQuerySet
from ..sources import FieldSource, entry_sources, field_sources
from ..sources.folders import FolderSource
from .visibility import AssetVisibility, Visible

_TITLES_READ = 1000  # about a fifth of a second
_MOST_ROWS = 10_000  # of each source; their keys have to fit in one query
_MOST_WORDS = 10


class TitleSearch:
    def __init__(self, text: str, visibility: AssetVisibility) -> None:
        self._words, self._visibility = text.split()[:_MOST_WORDS], visibility

    def candidates(self, assets: AssetQuerySet) -> AssetQuerySet:
        """More than match. Pass each page of them through `matches`."""
        newest = self.matches(list(assets.order_by("-pk")[:_TITLES_READ]))
        wanted = Q(pk__in=list(newest)) | self._in_any_of(["name"])
        for source in field_sources().values():
            keys = self._rows_with_words(source, assets.filter(source=source.label))
            wanted |= Q(source=source.label, object_id__in=keys)
        for label, entries in entry_sources().items():
            if not isinstance(entries, FolderSource):  # Its files have names, and no titles.
                titled = entries.rows().filter(self._in_any_of(["title", "name"]))
                wanted |= Q(source=label, object_id__in=titled.values("object_id"))
        return assets.filter(wanted)

    def matches(self, assets: Sequence[Asset]) -> dict[int, Visible]:
        return {
            key: visible
            for key, visible in self._visibility.among(assets).items()
            if all(
                word.casefold() in f"{visible.title} {visible.asset.name}".casefold() for word in self._words
            )
        }

    def _rows_with_words(self, source: FieldSource, assets: AssetQuerySet) -> list[str]:
        options, rows = source.model._meta, source.rows()
        if isinstance(options.pk, IntegerField):  # so that only the rows of these assets are read
            ends = assets.aggregate(low=Min("object_number", default=0), high=Max("object_number", default=0))
            rows = rows.filter(pk__range=(ends["low"], ends["high"]))
        columns = [field.name for field in options.fields if isinstance(field, CharField | TextField)]
        keys = rows.filter(self._in_any_of(columns)).order_by("-pk").values_list("pk", flat=True)
        return [str(key) for key in keys[:_MOST_ROWS]]

    def _in_any_of(self, columns: Sequence[str]) -> Q:
        every_word = Q()
        for word in self._words:
            anywhere = Q(pk__in=[])
            for column in columns:
                anywhere |= Q((f"{column}__icontains", word))
            every_word &= anywhere
        return every_word
