"""Changes to the entries of sources that have no model."""

from collections.abc import Collection

from ..models import Asset, exclusively
from ..models.entries import Entry
from ..sources.entries import EntrySource
from .deletions import remember_viewers


def remove_entries(source: EntrySource, entries: Collection[Entry], *, urgent: bool = False) -> None:
    """Only our rows go. A worker then forgets their assets, as it does when a host deletes a row."""
    if object_ids := [entry.object_id for entry in entries]:
        remember_viewers(Asset.objects.filter(source=source.label, object_id__in=object_ids))
        with exclusively():
            source.rows_among(object_ids).delete()
            Asset.objects.queue(source.label, object_ids, urgent=urgent)
