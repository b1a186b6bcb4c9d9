"""Copyright work: cases, the works that they protect, their flags, and the record of both.

These rows outlive the assets that they are about. So beside each link to an asset is a `..._key`, a copy of
its id that stays, by which `services.deletions` tells who may still see the row.
"""

import uuid
from collections.abc import Iterable
from datetime import date
from typing import ClassVar, Self

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils.translation import gettext_lazy as _

from ..conf import config
from ..engine.core.kinship import Kinship
from .base import PrimaryModel, PrimaryQuerySet
from .jobs import Job, JobQuerySet
from .library import Asset


class Exhibit(PrimaryModel):
    """A picture from outside the library, which `sources.ExhibitSource` has analysed like any other."""

    name = models.CharField(max_length=255)
    file = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Case(PrimaryModel):
    class Kind(models.TextChoices):
        PROTECTED = "protected", _("Protected asset")
        REFERENCE = "reference", _("Protected reference picture")
        FOUND = "found", _("Picture found elsewhere")

    kind = models.CharField(max_length=10, choices=Kind)
    # The asset that it was opened on. What it protects is in `works`.
    subject = models.OneToOneField(Asset, models.SET_NULL, null=True, related_name="case")
    subject_key = models.BigIntegerField(default=0)
    exhibit_digest = models.CharField(max_length=64, blank=True, db_index=True)  # to notice one brought twice
    rights_holder = models.CharField(_("rights holder"), max_length=255, blank=True)
    licence_note = models.TextField(_("licence note"), blank=True)
    licensee = models.CharField(_("licensee"), max_length=255, blank=True)
    licence_ends = models.DateField(_("last day of the licence"), null=True, blank=True)
    licence_lapsed = models.BooleanField(default=False)  # that day has passed, and its flags were reopened
    found_where = models.CharField(_("where it was found"), max_length=2000, blank=True)
    found_on = models.DateField(_("when it was found"), null=True, blank=True)
    opened_by = models.TextField(blank=True)
    opened_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    flags_as_of = models.BigIntegerField(default=0)  # the id of the latest `FlagUpdate` that wrote to them

    class Meta:
        verbose_name = _("case")
        verbose_name_plural = _("cases")
        default_permissions = ()
        indexes = [models.Index(fields=["licence_lapsed", "licence_ends"], name="provenance_case_licence")]

    def __str__(self) -> str:
        return f"Case {self.pk}"


class WorkQuerySet(PrimaryQuerySet["Work"]):
    def in_force(self) -> Self:
        return self.filter(case__closed_at=None)


class Work(PrimaryModel):
    """A picture that a case protects, and the asset that held it then.

    While the case is open, the library keeps the picture's analysis and preview, with or without an asset.
    A case has several if twins were protected, or if a protected asset was given another picture.
    """

    case = models.ForeignKey(Case, models.CASCADE, related_name="works")
    asset = models.ForeignKey(Asset, models.SET_NULL, null=True, related_name="works")
    asset_key = models.BigIntegerField(db_index=True)
    digest = models.CharField(max_length=64, blank=True, db_index=True)  # empty until the asset is read
    # For reports that are made after the asset has gone:
    name = models.TextField(blank=True)
    first_seen_at = models.DateTimeField()

    objects: ClassVar = WorkQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Work {self.pk}"

    @classmethod
    def of(cls, case_id: int, asset: Asset) -> Work:
        return cls(
            case_id=case_id,
            asset=asset,
            asset_key=asset.pk,
            digest=asset.content.digest if asset.content else "",
            name=asset.name,
            first_seen_at=asset.first_seen_at,
        )


class Flag(PrimaryModel):
    """One file that may be a copy or a use of one work. A decision is about that pair of pictures."""

    class Outcome(models.TextChoices):
        OPEN = "open", _("Open")
        INFRINGING = "infringing", _("Infringing")
        LICENSED = "licensed", _("Licensed")
        OUR_OWN = "our-own", _("Our own")
        NOT_A_COPY = "not-a-copy", _("Not a copy")

    case = models.ForeignKey(Case, models.CASCADE, related_name="flags", db_index=False)
    asset = models.ForeignKey(Asset, models.SET_NULL, null=True, related_name="flags")
    asset_key = models.BigIntegerField(default=0)
    digest = models.CharField(max_length=64)
    # A protected work or, for a found picture that has none, the earliest version held.
    work = models.ForeignKey(Asset, models.SET_NULL, null=True, related_name="+")
    work_key = models.BigIntegerField(default=0)
    work_digest = models.CharField(max_length=64, blank=True)
    # The case that protects the work. It differs from `case` only for a found picture.
    work_case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="+")
    relation = models.CharField(max_length=12, choices=[(str(kind), kind.capitalize()) for kind in Kinship])
    second_shot = models.BooleanField(default=False)  # the files are too poor to rule one out
    places = models.JSONField(default=list)  # of a use: each one's region, page and seconds
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.OPEN)
    # A licence for this use alone. With neither field set, a licensed flag is under its work's licence.
    licensee = models.CharField(max_length=255, blank=True)
    licence_ends = models.DateField(null=True, db_index=True)
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    revision = models.PositiveIntegerField(default=1)  # a reviewer must name the one that they saw
    raised_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("flag")
        verbose_name_plural = _("flags")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["case", "asset", "work_key"], name="provenance_flag_pair_once")
        ]
        indexes = [models.Index(fields=["outcome", "id"], name="provenance_flag_queue")]

    def __str__(self) -> str:
        return f"Flag {self.pk}"

    @property
    def rights(self) -> Case:
        """The case that names the work's holder and licence."""
        return self.work_case or self.case

    @property
    def licence(self) -> tuple[str, date | None]:
        """The licensee and the last day: of this use's own licence, or else of the work's."""
        holder = self if self.licensee or self.licence_ends else self.rights
        return holder.licensee, holder.licence_ends


class Event(PrimaryModel):
    """A line of history, which `display.cases` puts into words."""

    at = models.DateTimeField(auto_now_add=True)
    by = models.TextField(blank=True)  # empty for what a worker did
    kind = models.CharField(max_length=16, default="")
    facts = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        abstract = True
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.kind


class FlagEvent(Event):
    class Kind(models.TextChoices):
        DECIDED = "decided"  # outcome, and any licensee and licence_ends
        REOPENED = "reopened"  # by a person or, with a `why` and the former outcome, by a worker
        ASSIGNED = "assigned"  # to
        NOTE = "note"
        PURGED = "purged"  # report
        WITHDRAWN = "withdrawn"  # why
        RAISED_AGAIN = "raised-again"

    class Why(models.TextChoices):
        FILE_GONE = "file-gone"
        FILE_REPLACED = "file-replaced"
        FILE_PROTECTED = "file-protected"
        UNSUPPORTED = "unsupported"
        CASE_CLOSED = "case-closed"
        OTHER_WORK = "other-work"
        OTHER_RELATION = "other-relation"
        LICENCE_ENDED = "licence-ended"

    flag = models.ForeignKey(Flag, models.CASCADE, related_name="events")
    note = models.TextField(blank=True)
    work_key = models.BigIntegerField(null=True)  # the flag's at the time, since a note can name the work


class CaseEvent(Event):
    class Kind(models.TextChoices):
        EDITED = "edited"  # changes: each field's value before and after
        PROTECTED_AGAIN = "protected-again"  # changes, and `declined`: values that would have replaced others
        FILE_REPLACED = "file-replaced"
        FILE_DELETED = "file-deleted"
        WORK_DROPPED = "work-dropped"
        MERGED = "merged"  # into
        LICENCE_ENDED = "licence-ended"
        CLOSED = "closed"
        REOPENED = "reopened"

    case = models.ForeignKey(Case, models.CASCADE, related_name="events")


class Report(PrimaryModel):
    """A flag's evidence as it stood when it was decided."""

    flag = models.ForeignKey(Flag, models.CASCADE, related_name="reports")
    frozen_at = models.DateTimeField(auto_now_add=True)
    evidence = models.JSONField()  # as `cases.evidence.gather` gives it
    assets = models.ManyToManyField(Asset, related_name="reports")  # all that the evidence names
    work_preview = models.BinaryField()
    flagged_preview = models.BinaryField()

    class Meta:
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Report {self.pk}"


class DeletedAsset(PrimaryModel):
    """Who could see an asset when its row was deleted, after which the host can no longer be asked."""

    key = models.BigIntegerField(primary_key=True)
    viewers = models.JSONField()  # true or false, by the user's primary key

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Deleted asset {self.pk}"


class FlagUpdateQuerySet(JobQuerySet["FlagUpdate"]):
    def request(self, case_ids: Iterable[int]) -> None:
        """Inside `exclusively`. The new row has a higher id than any update that is under way."""
        case_ids = sorted(set(case_ids))
        self.filter(case__in=case_ids, lease=None).delete()
        self.bulk_create(FlagUpdate(case_id=key) for key in case_ids)


class FlagUpdate(Job):
    """A case whose flags may be out of step with the forests."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")

    objects: ClassVar = FlagUpdateQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Flag update {self.pk}"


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

    objects: ClassVar = NoticeQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Notice {self.pk}"
