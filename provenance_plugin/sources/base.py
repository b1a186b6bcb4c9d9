from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db import router
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from .files import Located


class BadSource(ValueError):
    """The settings describe a source wrongly."""


class Shown(NamedTuple):
    """A row that someone may see."""

    object_id: str
    title: str
    url: str  # of its page in the host's admin, if it has one


class Source(ABC):
    """Rows that each hold a file. We only ever read a host's rows and files."""

    model: type[Model]
    label: str

    def object_id(self, instance: Model) -> str:
        """A child in multi-table inheritance may have a key of its own, so ask for this model's."""
        key = self.model._meta.pk
        return str(key.to_python(getattr(instance, key.attname)))

    def rows(self) -> QuerySet[Any]:
        # The primary database, since a lagging replica would make a new row look deleted.
        return self.model._base_manager.using(router.db_for_write(self.model))

    def rows_among(self, object_ids: Collection[str]) -> QuerySet[Any]:
        return self.rows().filter(pk__in=list(object_ids))

    def locate(self, object_ids: Collection[str]) -> dict[str, Located | None]:
        """Leaves out rows that are gone, and gives None for those with no file."""
        return {str(key): file for key, file in self.files_of(self.rows_among(object_ids))}

    @abstractmethod
    def files_of(self, rows: QuerySet[Any]) -> Iterator[tuple[Any, Located | None]]:
        """Each row's key and file."""

    @abstractmethod
    def shown_to(self, request: HttpRequest, object_ids: Collection[str]) -> Iterator[Shown]:
        """The host's own rule for who may see what."""
