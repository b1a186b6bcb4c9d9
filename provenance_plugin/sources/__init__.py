"""Where pictures come from: file fields, and the sources that need no model."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from django.apps import apps
from django.core.files.storage import Storage
from django.core.signals import setting_changed
from django.db.models import Model
from django.db.models.fields.files import FieldFile
from django.dispatch import receiver

from ..conf import config, given_settings
from ..models import Asset
from .base import BadSource, Source
from .entries import EntrySource
from .exhibits import EXHIBITS
from .fields import FieldSource
from .files import Located
from .folders import FolderSource, root_of
from .iiif import IiifSource
from .inboxes import InboxSource

__all__ = [
    "ENTRY_KINDS",
    "EXHIBITS",
    "BadSource",
    "EntrySource",
    "FieldSource",
    "Located",
    "Source",
    "asset_of",
    "by_source",
    "entry_sources",
    "field_sources",
    "library_sources",
    "locate",
    "sources",
    "sources_of",
    "storage_roots",
]

ENTRY_KINDS: tuple[type[EntrySource], ...] = (FolderSource, InboxSource, IiifSource)


@cache
def field_sources() -> dict[str, FieldSource]:
    """By label. Those that are named wrongly are left to the system checks to report."""
    found = []
    for label in config().sources:
        with suppress(BadSource):
            found.append(FieldSource.named(label))
    found += [app.provenance_source() for app in apps.get_app_configs() if hasattr(app, "provenance_source")]
    return {source.label: source for source in found}


@cache
def entry_sources() -> dict[str, EntrySource]:
    """By label. As with fields, mistakes are left to the system checks."""
    found = []
    for kind in ENTRY_KINDS:
        named = given_settings()[kind.setting]
        for name, options in named.items() if isinstance(named, dict) else ():
            with suppress(BadSource):
                found.append(kind(name, options))
    return {source.label: source for source in found}


def library_sources() -> dict[str, FieldSource | EntrySource]:
    return {**field_sources(), **entry_sources()}


def sources() -> dict[str, Source]:
    return {**library_sources(), EXHIBITS.label: EXHIBITS}


def storage_roots() -> dict[str, tuple[Storage | None, str]]:
    """Where each source's files lie, as `root_of` gives it."""
    roots = {label: root_of(source.field.storage) for label, source in field_sources().items()}
    return roots | {
        label: root_of(source.storage, source.prefix) for label, source in entry_sources().items()
    }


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
        entry_sources.cache_clear()
