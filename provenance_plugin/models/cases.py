"""Copyright work. No row here names a host's file, except a frozen report."""

import uuid
from typing import Self

from django.conf import settings
from django.db import models

from ..conf import config
from ..engine.core.kinship import Kinship
from .jobs import Job, JobQuerySet
from .library import Asset


class Exhibit(models.Model):
    """A picture from outside the library, which `sources.ExhibitSource` has analysed like any other."""

    name = models.CharField(max_length=255)
    file = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Case(models.Model):
    class Kind(models.TextChoices):
        PROTECTED = "protected", "Protected asset"
        REFERENCE = "reference", "Protected reference picture"
        FOUND = "found", "Picture found elsewhere"

    kind = models.CharField(max_length=10, choices=Kind)
    subject = models.OneToOneField(Asset, models.SET_NULL, null=True, related_name="case")
    rights_holder = models.CharField(max_length=255, blank=True)
    licence_note = models.TextField(blank=True)
    found_where = models.CharField(max_length=2000, blank=True)
    found_on = models.DateField(null=True, blank=True)
    opened_by = models.TextField(blank=True)
    opened_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Case {self.pk}"


class Flag(models.Model):
    """One file that may be a copy of one work."""

    class Outcome(models.TextChoices):
        OPEN = "open"
        INFRINGING = "infringing"
        LICENSED = "licensed"
        OUR_OWN = "our-own", "Our own"
        NOT_A_COPY = "not-a-copy", "Not a copy"

    case = models.ForeignKey(Case, models.CASCADE, related_name="flags", db_index=False)
    asset = models.ForeignKey(Asset, models.SET_NULL, null=True, related_name="flags")
    # The case's subject or, where that was found elsewhere, the library's file that is closest to it.
    work = models.ForeignKey(Asset, models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=64)  # of the flagged file, to notice its replacement
    relation = models.CharField(max_length=12, choices=[(str(kind), kind.capitalize()) for kind in Kinship])
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.OPEN)
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    revision = models.PositiveIntegerField(default=1)  # a reviewer must name the one that they saw
    raised_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["case", "asset"], name="provenance_flag_once")]
        indexes = [models.Index(fields=["outcome", "id"], name="provenance_flag_queue")]

    def __str__(self) -> str:
        return f"Flag {self.pk}"


class FlagEvent(models.Model):
    flag = models.ForeignKey(Flag, models.CASCADE, related_name="events")
    at = models.DateTimeField(auto_now_add=True)
    by = models.TextField(blank=True)  # empty for what a rebuild did
    what = models.TextField()
    note = models.TextField(blank=True)

    class Meta:
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.what


class Report(models.Model):
    """A flag's evidence as it stood when it was decided."""

    flag = models.ForeignKey(Flag, models.CASCADE, related_name="reports")
    frozen_at = models.DateTimeField(auto_now_add=True)
    evidence = models.JSONField()  # as `cases.evidence.gather` gives it
    work_preview = models.BinaryField()
    flagged_preview = models.BinaryField()

    class Meta:
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Report {self.pk}"


class NoticeQuerySet(JobQuerySet["Notice"]):
    def unfinished(self) -> Self:
        """Those for an address that has left the settings wait for its return, and count for nothing."""
        channels = [webhook.key for webhook in config().webhooks] + [Notice.EMAIL] * bool(config().email_to)
        return self.filter(channel__in=channels)


class Notice(Job):
    """News of a flag, yet to be delivered. It is written in the transaction that raises the flag."""

    EMAIL = "e-mail"

    flag = models.ForeignKey(Flag, models.CASCADE, related_name="+")
    channel = models.CharField(max_length=64)  # EMAIL, or a webhook's key
    token = models.UUIDField(default=uuid.uuid4)  # lets a receiver drop a repeat

    objects = NoticeQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Notice {self.pk}"
