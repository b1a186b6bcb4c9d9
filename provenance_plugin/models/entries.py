from django.db import models
from django.utils import timezone

from .base import PrimaryModel


class Entry(PrimaryModel):
    """A file of a source that has no model. It stands where a host's row would."""

    source = models.CharField(max_length=200)
    object_id = models.CharField(max_length=255)
    name = models.TextField()
    title = models.TextField(blank=True)
    url = models.TextField(blank=True)  # of its page in the system that it came from
    location = models.TextField()  # its name in the storage, percent-encoded, as a name need not be UTF-8
    sidecars = models.JSONField(default=list)  # the locations of those that a folder's file was listed with

    # What held it when it was last listed: a mount point, or a IIIF manifest.
    container = models.TextField(blank=True)
    first_listed_at = models.DateTimeField(default=timezone.now)
    last_listed_at = models.DateTimeField(default=timezone.now)

    # Only for a file of which we keep a copy:
    digest = models.CharField(max_length=64, blank=True)
    fetched_at = models.DateTimeField(null=True)
    validators = models.JSONField(default=dict)  # the headers that make the next request conditional

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["source", "object_id"], name="provenance_entry_key")]

    def __str__(self) -> str:
        return self.title or self.name
