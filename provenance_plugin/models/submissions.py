from django.db import models
from django.utils import timezone

from .base import PrimaryModel


class Submission(PrimaryModel):
    """The last form that was sent from one rendering of a page. It is kept for minutes, to spot a repeat."""

    page = models.CharField(max_length=64, primary_key=True)  # a digest of the page's CSRF token
    form = models.CharField(max_length=64)  # a digest of the address, the fields and the files
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    answer = models.JSONField(null=True)  # the redirect and its messages; None while the view runs

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Submission {self.page}"
