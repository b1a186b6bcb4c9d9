"""Where pictures come from: the file fields in PROVENANCE["SOURCES"], and those that contrib apps add."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from django.apps import apps
from django.core.signals import setting_changed
from django.db.models import Model
from django.db.models.fields.files import FieldFile
from django.dispatch import receiver

from ..conf import config
from ..models import Asset
from .base import Source
from .exhibits import EXHIBITS
from .fields import BadSource, FieldSource
from .files import Located

__all__ = [
    "EXHIBITS",
    "BadSource",
    "FieldSource",
    "Located",
    "Source",
    "asset_of",
    "by_source",
    "field_sources",
    "locate",
    "sources",
    "sources_of",
]


@cache
def field_sources() -> dict[str, FieldSource]:
    """By label. Those that are named wrongly are left to the system checks to report."""
    found = []
    for label in config().sources:
        with suppress(BadSource):
            found.append(FieldSource.named(label))
    found += [app.provenance_source() for app in apps.get_app_configs() if hasattr(app, "provenance_source")]
    return {source.label: source for source in found}


def sources() -> dict[str, Source]:
    return {**field_sources(), EXHIBITS.label: EXHIBITS}


def sources_of(model: type[Model]) -> list[FieldSource]:
    return [source for source in field_sources().values() if issubclass(model, source.model)]


def asset_of(file: FieldFile, *, create: bool = False) -> Asset | None:
    for source in sources_of(type(file.instance)):
        if source.field.name == file.field.name and file.instance.pk is not None:
            key = {"source": source.label, "object_id": source.object_id(file.instance)}
            assets = Asset.objects.select_related("content")
            return (
                assets.get_or_create({"urgent": True}, **key)[0] if create else assets.filter(**key).first()
            )
    return None


def by_source(assets: Iterable[Asset]) -> dict[Source, dict[str, Asset]]:
    """Then by object id. Leaves out those whose source is no longer tracked."""
    tracked = sources()
    grouped: dict[Source, dict[str, Asset]] = defaultdict(dict)
    for asset in assets:
        if asset.source in tracked:
            grouped[tracked[asset.source]][asset.object_id] = asset
    return grouped


def locate(assets: Iterable[Asset]) -> dict[int, Located | None]:
    """By asset id, as `Source.locate`."""
    return {
        members[object_id].pk: file
        for source, members in by_source(assets).items()
        for object_id, file in source.locate(members).items()
        if object_id in members
    }


@receiver(setting_changed)
def _forget_sources(setting: str, **kwargs: Any) -> None:
    if setting in ("PROVENANCE", "INSTALLED_APPS"):
        field_sources.cache_clear()
