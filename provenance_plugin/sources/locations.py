"""Tells whether two assets are one stored file, without asking a storage or the host."""

import posixpath
from collections.abc import Hashable, Iterable

from django.core.files.storage import FileSystemStorage, Storage

from ..models import Asset
from . import FieldSource, library_sources
from .folders import FolderSource, root_of


def locations_of(assets: Iterable[Asset]) -> dict[int, Hashable]:
    """By id. Where it cannot be told, the same name is taken for the same file, as a warning does no harm."""
    tracked, assets = library_sources(), list(assets)
    roots: dict[str, tuple[object, str] | None] = {}
    for label in {asset.source for asset in assets}:
        match tracked.get(label):
            case FieldSource() as source:
                roots[label] = _root(source.field.storage)
            case FolderSource() as source:
                roots[label] = _root(source.storage)
            case None:
                roots[label] = None, ""
            case _:  # We keep a copy for each asset, whatever name its sender gave.
                roots[label] = None
    return {
        asset.pk: (root[0], posixpath.join(root[1], asset.name))
        if (root := roots[asset.source])
        else asset.pk
        for asset in assets
    }


def _root(storage: Storage) -> tuple[object, str]:
    """Two fields can each have a storage object of their own for one bucket."""
    if isinstance(storage, FileSystemStorage):
        return root_of(storage)
    bucket = getattr(storage, "bucket_name", None) or getattr(storage, "azure_container", None)
    return bucket, str(getattr(storage, "location", "")).strip("/")
