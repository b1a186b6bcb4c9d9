"""A file field of the host's, shown to exactly those whom the host's own admin shows its row to."""

from collections.abc import Collection, Iterator
from typing import Any

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.http import HttpRequest

from .admin_rules import rows_shown_to
from .base import BadSource, Shown, Source
from .files import StoredFile


class FieldSource(Source):
    def __init__(self, model: type[models.Model], field_name: str) -> None:
        self.model = model._meta.concrete_model or model
        field = self.model._meta.get_field(field_name)
        self.label = f"{self.model._meta.label}.{field.name}"
        if not isinstance(field, models.FileField):
            raise BadSource(f"{self.label!r} is a {type(field).__name__}, not a FileField or ImageField.")
        if isinstance(self.model._meta.pk, models.CompositePrimaryKey):
            raise BadSource(
                f"{self.label!r} is on a model with a composite primary key, which cannot be tracked. "
                "Give the model a key of one column, and a UniqueConstraint for the others."
            )
        self.field = field

    @classmethod
    def named(cls, label: str) -> FieldSource:
        try:
            app_label, model_name, field_name = str(label).split(".")
        except ValueError:
            raise BadSource(f"{label!r} is not of the form 'app.Model.file_field'.") from None
        try:
            return cls(apps.get_model(app_label, model_name), field_name)
        except (LookupError, FieldDoesNotExist) as error:
            raise BadSource(f"{label!r} was not found: {error}") from None

    def files_of(self, rows: models.QuerySet[Any]) -> Iterator[tuple[Any, StoredFile | None]]:
        for key, name in rows.values_list("pk", self.field.attname):
            yield key, StoredFile(self.field.storage, name) if name else None

    def shown_to(self, request: HttpRequest, object_ids: Collection[str]) -> Iterator[Shown]:
        for row, url in rows_shown_to(request, self.model, object_ids):
            yield Shown(self.object_id(row), str(row), url)
