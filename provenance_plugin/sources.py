"""The host's file fields, as PROVENANCE["SOURCES"] names them. We only ever read from them."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db import models, router

from .conf import config


class BadSource(ValueError):
    pass


@dataclass(frozen=True)
class Source:
    model: type[models.Model]
    field: models.FileField

    @classmethod
    def named(cls, label: str) -> "Source":
        try:
            app_label, model_name, field_name = str(label).split(".")
        except ValueError:
            raise BadSource(f"{label!r} is not of the form 'app.Model.file_field'.") from None
        try:
            model = apps.get_model(app_label, model_name)._meta.concrete_model
            field = model._meta.get_field(field_name)
        except (LookupError, FieldDoesNotExist) as error:
            raise BadSource(f"{label!r} was not found: {error}") from None
        if not isinstance(field, models.FileField):
            raise BadSource(f"{label!r} is a {type(field).__name__}, not a FileField or ImageField.")
        return cls(model, field)

    @property
    def label(self) -> str:
        return f"{self.model._meta.label}.{self.field.name}"

    def object_id(self, instance: models.Model) -> str:
        """A child in multi-table inheritance may have a key of its own, so ask for this model's."""
        key = self.model._meta.pk
        return str(key.to_python(getattr(instance, key.attname)))

    def rows(self) -> "models.QuerySet[Any]":
        # The primary database, since a lagging replica would make a new row look deleted.
        return self.model._base_manager.using(router.db_for_write(self.model))

    def file_names(self, object_ids: Collection[str]) -> dict[str, str]:
        """Leaves out rows that are gone or have no file."""
        rows = self.rows().filter(pk__in=object_ids).values_list("pk", self.field.attname)
        return {str(key): name for key, name in rows if name}

    def open(self, name: str) -> BinaryIO:
        return cast(BinaryIO, self.field.storage.open(name, "rb"))

    def stamp(self, name: str) -> str:
        """Changes when the file does, and costs no download. Empty if the storage cannot tell."""
        storage = self.field.storage
        try:
            return f"{storage.size(name)}@{storage.get_modified_time(name).timestamp()}"
        except Exception:  # reading the file will meet the same trouble, and record it
            return ""


def sources() -> dict[str, Source]:
    """By label. Those that are named wrongly are left to the system checks to report."""
    found = []
    for label in config().sources:
        with suppress(BadSource):
            found.append(Source.named(label))
    return {source.label: source for source in found}
