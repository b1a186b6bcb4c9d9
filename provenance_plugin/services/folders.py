"""Brings a folder's entries into step with its files, and tells a deletion from an outage."""

import os
import posixpath
from collections.abc import Callable, Iterator
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ..engine.core.errors import reason_for
from ..models import exclusively
from ..models.chunks import CHUNK, in_chunks
from ..models.entries import Entry
from ..sources import storage_roots
from ..sources.entries import as_text, location_of, name_at, object_id_for
from ..sources.folders import Directory, FolderSource, is_under, root_of
from .entries import remove_entries


class FolderListing:
    def __init__(self, source: FolderSource, *, forget_missing: bool) -> None:
        self._source, self._forget_missing = source, forget_missing
        self._started = timezone.now()
        self._left_out = _roots_inside(source)
        self._unreadable: set[str] = set()
        # For each directory that was read: since when its longest-known file, at any depth, has been listed.
        self._occupied_since: dict[str, datetime] = {}

    def run(self, advance: Callable[[int], object]) -> Iterator[str]:
        """Gives what went wrong, in words. `advance` is told how many more files have been listed."""
        for directory in self._source.walk(self._left_out):
            if directory.error:
                self._unreadable.add(directory.name)
                yield _("The folder %(name)r could not be listed: %(reason)s") % {
                    "name": as_text(directory.name or "."),
                    "reason": getattr(directory.error, "strerror", "") or reason_for(directory.error),
                }
                continue
            since = self._started
            for start in range(0, len(directory.files), CHUNK):
                since = min(since, self._record(directory, directory.files[start : start + CHUNK]))
            for name in _upwards(directory.name):
                self._occupied_since[name] = min(since, self._occupied_since.get(name, since))
            advance(len(directory.files))

        kept = 0
        for chunk in in_chunks(self._source.rows().filter(last_listed_at__lt=self._started)):
            deleted = [entry for entry in chunk if self._is_deleted(entry)]
            kept += len(chunk) - len(deleted)
            remove_entries(self._source, deleted)
        if kept and not self._unreadable:
            words = ngettext(
                "%(count)d file is kept as missing, as its folder is empty or not mounted. "
                "If it was deleted, run provenance_scan --forget-missing.",
                "%(count)d files are kept as missing, as their folder is empty or not mounted. "
                "If they were deleted, run provenance_scan --forget-missing.",
                kept,
            )
            yield words % {"count": kept}

    def _record(self, directory: Directory, names: list[str]) -> datetime:
        """Gives the time at which the first of them was first listed."""
        files, now = {object_id_for(name): name for name in names}, self._started
        rows, container = self._source.rows_among(files), location_of(directory.mount_point)
        sidecars = {
            key: list(map(location_of, directory.sidecars.get(name, ()))) for key, name in files.items()
        }
        with exclusively():
            known = {}
            for key, first_listed_at, former in rows.values_list("object_id", "first_listed_at", "sidecars"):
                known[key] = first_listed_at
                if former != sidecars[key]:
                    self._source.rows_among([key]).update(sidecars=sidecars[key])
            # A scan that began later may have been here already, and its mark must stay.
            rows.filter(last_listed_at__lt=now).update(last_listed_at=now, container=container)
            Entry.objects.bulk_create(
                Entry(
                    source=self._source.label,
                    object_id=object_id,
                    name=as_text(name),
                    location=location_of(name),
                    sidecars=sidecars[object_id],
                    container=container,
                    first_listed_at=now,
                    last_listed_at=now,
                )
                for object_id, name in files.items()
                if object_id not in known
            )
        return min(known.values(), default=now)

    def _is_deleted(self, entry: Entry) -> bool:
        """The nearest folder that remains must still hold a file that was once listed together with this one.

        A bare mount point holds none, even if something has been written into it since.
        """
        name = name_at(entry.location)
        if not self._source.covers(name, self._left_out):
            return True
        folders = list(_upwards(posixpath.dirname(name)))
        if self._unreadable.intersection(folders):
            return False
        if self._forget_missing:
            return True
        if entry.container and not os.path.ismount(name_at(entry.container)):
            return False
        nearest = next(folder for folder in folders if folder in self._occupied_since)
        return self._occupied_since[nearest] <= entry.last_listed_at


def _upwards(folder: str) -> Iterator[str]:
    parts = folder.split("/") if folder else []
    return ("/".join(parts[:depth]) for depth in range(len(parts), -1, -1))


def _roots_inside(source: FolderSource) -> list[str]:
    """The folders of other sources. A file that two sources listed would pass for its own duplicate."""
    storage, root = root_of(source.storage, source.prefix)
    return [
        posixpath.join(source.prefix, other.removeprefix(root).strip("/"))
        for other_storage, other in storage_roots().values()
        if other_storage is storage and other != root and is_under(other, root)
    ]
