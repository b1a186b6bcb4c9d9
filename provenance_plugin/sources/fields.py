"""A file field of the host's, shown to exactly those whom the host's own admin shows its row to."""

from collections.abc import Collection, Iterator
from typing import Any

from django.apps import apps
from django.contrib.admin import AdminSite, ModelAdmin
from django.contrib.admin.sites import all_sites
from django.contrib.admin.utils import quote
from django.contrib.auth import get_permission_codename
from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from .base import Shown, Source
from .files import StoredFile


class BadSource(ValueError):
    pass


class FieldSource(Source):
    def __init__(self, model: type[models.Model], field_name: str) -> None:
        self.model = model._meta.concrete_model or model
        field = self.model._meta.get_field(field_name)
        self.label = f"{self.model._meta.label}.{field.name}"
        if not isinstance(field, models.FileField):
            raise BadSource(f"{self.label!r} is a {type(field).__name__}, not a FileField or ImageField.")
        self.field = field

    @classmethod
    def named(cls, label: str) -> "FieldSource":
        try:
            app_label, model_name, field_name = str(label).split(".")
        except ValueError:
            raise BadSource(f"{label!r} is not of the form 'app.Model.file_field'.") from None
        try:
            return cls(apps.get_model(app_label, model_name), field_name)
        except (LookupError, FieldDoesNotExist) as error:
            raise BadSource(f"{label!r} was not found: {error}") from None

    def files_of(self, rows: "models.QuerySet[Any]") -> Iterator[tuple[Any, StoredFile | None]]:
        for key, name in rows.values_list("pk", self.field.attname):
            yield key, StoredFile(self.field.storage, name) if name else None

    def shown_to(self, request: HttpRequest, object_ids: Collection[str]) -> Iterator[Shown]:
        options = self.model._meta
        among = {f"{options.pk.name}__in": list(object_ids)}
        admins = [
            (site, host)
            for site in sorted(all_sites, key=lambda site: site.name)
            for model, host in site._registry.items()
            if issubclass(model, self.model)
        ]
        for site, host in admins:
            if site.has_permission(request) and host.has_view_or_change_permission(request):
                for row in host.get_queryset(request).filter(**among):
                    if host.has_view_or_change_permission(request, row):
                        yield Shown(self.object_id(row), str(row), _change_url(site, host, row))
        permissions = (
            f"{options.app_label}.{get_permission_codename(action, options)}" for action in ("view", "change")
        )
        if not admins and any(map(request.user.has_perm, permissions)):
            for row in self.model._default_manager.filter(**among):
                yield Shown(self.object_id(row), str(row), "")


def _change_url(site: AdminSite, host: "ModelAdmin[Any]", row: models.Model) -> str:
    try:
        return reverse(
            f"{site.name}:{host.opts.app_label}_{host.opts.model_name}_change", args=[quote(row.pk)]
        )
    except NoReverseMatch:
        return ""
