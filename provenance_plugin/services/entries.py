"""Changes to the entries of sources that have no model, and to the copies that we keep for some."""

import logging
import posixpath
import uuid
from collections.abc import Collection, Iterable
from typing import Any, BinaryIO

from django.core.files import File

from ..engine.media.files import digest_of
from ..models import Asset, exclusively
from ..models.entries import Entry
from ..sources.entries import EntrySource, location_of, name_at
from .deletions import remember_viewers

logger = logging.getLogger(__name__)


def keep_copy(source: EntrySource, object_id: str, file: BinaryIO, *, urgent: bool, **fields: Any) -> bool:
    """Adds or replaces an entry, and queues its asset. True if it is new.

    The copy gets a name of its own, so a failure leaves the former one whole, and no caller chooses a path.
    """
    digest, rows = digest_of(file), source.rows_among([object_id])
    assets = Asset.objects.filter(source=source.label, object_id=object_id)
    same = rows.filter(digest=digest).first()
    if same and has_copy(source, same):
        with exclusively():
            if rows.filter(digest=digest).update(**fields):
                assets.exclude(name=fields["name"]).recheck(urgent=urgent)
                return False

    file.seek(0)
    token = uuid.uuid4().hex
    location = location_of(source.storage.save(posixpath.join(source.prefix, token[:2], token), File(file)))
    unused = [location]
    try:
        with exclusively():
            former = list(rows.values_list("location", flat=True))
            fields |= {"location": location, "digest": digest}
            Entry.objects.update_or_create(fields, source=source.label, object_id=object_id)
            Asset.objects.queue(source.label, [object_id], urgent=urgent)
        unused = former
    finally:
        _delete_copies(source, unused)
    return not former


def has_copy(source: EntrySource, entry: Entry) -> bool:
    return source.storage.exists(name_at(entry.location))


def remove_entries(source: EntrySource, entries: Collection[Entry], *, urgent: bool = False) -> None:
    """Only our rows and our copies go. A worker then forgets the assets, as when a host deletes a row."""
    if object_ids := [entry.object_id for entry in entries]:
        remember_viewers(Asset.objects.filter(source=source.label, object_id__in=object_ids))
        with exclusively():
            rows = source.rows_among(object_ids)
            copies = list(rows.exclude(digest="").values_list("location", flat=True))
            rows.delete()
            Asset.objects.queue(source.label, object_ids, urgent=urgent)
        _delete_copies(source, copies)


def _delete_copies(source: EntrySource, locations: Iterable[str]) -> None:
    for name in map(name_at, locations):
        try:
            source.storage.delete(name)
        except Exception:  # The change itself has been made, so its caller must not hear that it failed.
            logger.exception("Could not delete %s, a copy that %s no longer needs.", name, source.label)
