from django.db import models

from .base import PrimaryModel


class PendingSignal(PrimaryModel):
    """A signal that is yet to be sent. It commits with its change, so it outlives a crash."""

    name = models.CharField(max_length=32)
    sender = models.CharField(max_length=200)  # a model's label
    subject_id = models.BigIntegerField()  # of the asset or flag that it is about
    due_at = models.DateTimeField(db_index=True)  # when its process counts as dead, and a worker sends it
    resends = models.PositiveSmallIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
