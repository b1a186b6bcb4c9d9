"""The host's files and their distinct contents."""

import hashlib
import re
from collections.abc import Collection, Iterable
from dataclasses import asdict, astuple, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.apps import apps
from django.db import models, router
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ..engine.core.records import Capture, Credit, Declaration, Encoding, FileInfo, Picture, Placement
from .base import PrimaryModel
from .jobs import Job, JobQuerySet, afresh

if TYPE_CHECKING:
    from .pictures import Preview


class Standing(models.TextChoices):
    ORIGINAL = "original", _("Original")
    DERIVATIVE = "derivative", _("Derivative")
    IDENTICAL = "identical", _("Identical")  # to another file, with no further relatives in its tree
    SEPARATE_SHOT = "separate-shot", _("Separate shot")
    COMPOSITE = "composite", _("Composite")
    ALONE = "alone", _("Alone")
    PENDING = "pending", _("Pending")
    SKIPPED = "skipped", _("Skipped")
    NOT_A_PICTURE = "not-a-picture", _("Not a picture")


class Family(PrimaryModel):
    """Two or more assets that are copies of each other or shots of one scene."""

    class Meta:
        verbose_name = _("family")
        verbose_name_plural = _("families")
        default_permissions = ()

    def __str__(self) -> str:
        return f"Family {self.pk}"


def _queued(finished: Q, *, urgent: bool) -> dict[str, Any]:
    """Job fields for a row that is queued. One that was waiting keeps its urgency and its waiting time."""
    since = models.Case(models.When(finished, then=models.Value(timezone.now())), default=F("queued_at"))
    as_it_was = models.Case(models.When(finished, then=False), default=F("urgent"))
    return {"queued_at": since, "urgent": urgent or as_it_was, **afresh()}


class ContentQuerySet(JobQuerySet["Content"]):
    def unfinished(self) -> Self:
        return self.filter(stage__in=[*Content.UNMATCHED, Content.Stage.PLACING])

    def start_at(self, stage: str, *, urgent: bool) -> None:
        queued = _queued(Q(stage=Content.Stage.DONE), urgent=urgent)
        self.update(stage=stage, matched_to=None, requests=F("requests") + 1, **queued)

    def match_again(self, *, urgent: bool) -> None:
        """Those that are still being read will be matched afterwards anyway."""
        self.exclude(stage=Content.Stage.READING).start_at(Content.Stage.MATCHING, urgent=urgent)

    def place_again(self, *, urgent: bool) -> None:
        """Those that are still being read or matched will be placed afterwards anyway."""
        self.exclude(stage__in=Content.UNMATCHED).start_at(Content.Stage.PLACING, urgent=urgent)
        if urgent:  # An upload does not wait for the backlog that holds its twin.
            self.filter(stage__in=Content.UNMATCHED).update(urgent=True)

    def placements(self) -> dict[str, Placement]:
        return placements_of(self.values_list("digest", "lineage"))


class Content(Job):
    """A file: one distinct run of bytes, analysed once for all the assets that hold it."""

    class Stage(models.TextChoices):
        READING = "reading"  # the pages or frames of a long file
        MATCHING = "matching"
        MATCHING_PARTS = "parts"  # It has more pictures than one batch takes.
        PLACING = "placing"
        DONE = "done"

    UNMATCHED = (Stage.READING, Stage.MATCHING, Stage.MATCHING_PARTS)

    digest = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=64, blank=True)  # of its pixels; see `fingerprint_of`
    reader = models.CharField(max_length=12, blank=True)  # the version of the code that read it
    version = models.CharField(max_length=12)  # of the code and weights behind its matches and placement

    stage = models.CharField(max_length=8, choices=Stage, default=Stage.MATCHING)
    queued_at = models.DateTimeField(default=timezone.now)
    resume_at = models.FloatField(null=True)  # the page or second from which its parts are yet to be read
    matched_to = models.BigIntegerField(null=True)  # the last picture that was matched, by falling id
    # A rebuild compares these counts before and after it computes, to learn what happened meanwhile.
    requests = models.PositiveBigIntegerField(default=0)
    rebuilds = models.PositiveBigIntegerField(default=0)
    # Other bytes with the same pixels, which replaced it. It keeps its place until they can take it.
    successor = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    width = models.PositiveIntegerField()  # of its whole picture
    height = models.PositiveIntegerField()
    length = models.PositiveBigIntegerField(null=True)
    format = models.CharField(max_length=40)
    jpeg_quality = models.PositiveSmallIntegerField(null=True)
    bit_depth = models.PositiveSmallIntegerField(null=True)
    capture = models.JSONField(default=dict)
    declaration = models.JSONField()
    creator = models.TextField(blank=True)
    notice = models.TextField(blank=True)
    credit_line = models.TextField(blank=True)
    usage_terms = models.TextField(blank=True)
    caption = models.TextField(blank=True)

    family = models.ForeignKey(Family, models.SET_NULL, null=True, related_name="contents")
    lineage = models.JSONField(null=True)  # its `Placement`, which names other contents by digest
    losses = models.JSONField(default=list)  # how its `lost_ancestor` depends on corrections, if it does

    objects: ClassVar = ContentQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["digest"], name="provenance_content_once")]
        indexes = [
            models.Index(fields=["stage", "urgent", "id"], name="provenance_content_queue"),
            models.Index(fields=["fingerprint"], name="provenance_content_pixels"),
        ]

    def __str__(self) -> str:
        return self.digest

    @staticmethod
    def facts_of(whole: Picture) -> dict[str, Any]:
        """The fields that reading a file gives."""
        return {
            "fingerprint": fingerprint_of(whole),
            "width": whole.size[0],
            "height": whole.size[1],
            "length": whole.file.length,
            "declaration": astuple(whole.file.declaration),
            "capture": asdict(whole.file.capture),
            **asdict(whole.file.encoding),
            **asdict(whole.file.credit),
        }

    @property
    def preview(self) -> Preview:
        return self.pictures.select_related("preview").get(pk=self.pk).preview

    @property
    def credit(self) -> Credit:
        return Credit(self.creator, self.notice, self.credit_line, self.usage_terms, self.caption)

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.format, self.jpeg_quality, self.bit_depth)

    def file_info(self) -> FileInfo:
        declaration, capture = Declaration.from_json(self.declaration), Capture(**self.capture)
        return FileInfo(self.digest, self.length, self.encoding, declaration, self.credit, capture)

    def has_pixels_of(self, other: Content) -> bool:
        return self.pk == other.pk or self.fingerprint == other.fingerprint != ""

    def placement(self) -> Placement:
        return _placement(self.digest, self.lineage)


def fingerprint_of(whole: Picture) -> str:
    """The same for files that differ only in their metadata, as it is a hash of the size and the preview.

    Two documents can share a cover, so a document or video goes by its bytes.
    """
    if whole.is_cover:
        return whole.digest
    return hashlib.sha256(b"%dx%d" % whole.size + whole.preview).hexdigest()


def _placement(digest: str, lineage: Any) -> Placement:
    return Placement.from_dict(lineage) if lineage else Placement(digest, digest)


def placements_of(digests_and_lineages: Iterable[tuple[str, Any]]) -> dict[str, Placement]:
    """A twin whose stand-in is not among them stands for itself."""
    placements = {digest: _placement(digest, lineage) for digest, lineage in digests_and_lineages}
    return {
        digest: replace(place, stand_in=None)
        if place.stand_in and place.stand_in not in placements
        else place
        for digest, place in placements.items()
    }


class Alias(PrimaryModel):
    """An id in a content's metadata, by which other files may refer to it."""

    content = models.ForeignKey(Content, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=200)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["name"], name="provenance_alias_name")]

    def __str__(self) -> str:
        return self.name


def _as_number(key: str) -> int | None:
    return int(key) if re.fullmatch("-?[0-9]+", key) and int(key).bit_length() < 64 else None


class AssetQuerySet(JobQuerySet["Asset"]):
    def unfinished(self) -> Self:
        return self.filter(state__in=Asset.UNFINISHED)

    def missing(self) -> Self:
        """Those whose file was analysed, and cannot be read now."""
        return self.filter(state=Asset.State.MISSING).exclude(content=None)

    def first_holders(self, contents: object) -> Self:
        """For each of these contents, the asset whose file is opened, unless all its files are missing."""
        usable = self.filter(content__in=contents).exclude(state=Asset.State.MISSING)
        firsts = usable.values("content").annotate(first=models.Min("pk")).values_list("first", flat=True)
        return self.filter(pk__in=list(firsts))

    def standing(self, standing: str) -> Self:
        """As `Asset.shown_standing` has it."""
        if standing == Standing.PENDING:
            return self.filter(Q(standing=standing) | Q(state=Asset.State.PENDING))
        shown = [state for state in Asset.State if state != Asset.State.PENDING]
        return self.filter(standing=standing, state__in=shown)

    def queue(self, source: str, object_ids: Collection[str], *, urgent: bool) -> None:
        """For rows that are new, gone, or hold another file: nothing is shown of them until they are read."""
        known = self.filter(source=source, object_id__in=object_ids)
        if known.update(state=Asset.State.PENDING, **_asset_queued(urgent)) < len(object_ids):
            new = [
                Asset(source=source, object_id=key, object_number=_as_number(key), urgent=urgent)
                for key in object_ids
            ]
            self.bulk_create(new, ignore_conflicts=True)

    def recheck(self, *, urgent: bool, **fields: Any) -> int:
        """For rows whose file is probably as it was: what is known of them stays on show."""
        state = models.Case(
            models.When(state=Asset.State.PENDING, then=F("state")), default=models.Value(Asset.State.RECHECK)
        )
        return self.update(state=state, **_asset_queued(urgent) | {"reason": F("reason")} | fields)

    def read_again(self, *, urgent: bool) -> None:
        """Even if the storage reports the same size and date."""
        self.recheck(urgent=urgent, stamp="")


def _asset_queued(urgent: bool) -> dict[str, Any]:
    return _queued(~Q(state__in=Asset.UNFINISHED), urgent=urgent)


class Asset(Job):
    """One file field of one of the host's rows."""

    class State(models.TextChoices):
        PENDING = "pending"
        RECHECK = "recheck"
        READ = "read"
        MISSING = "missing"  # Workers look for its file now and then.

    UNFINISHED = (State.PENDING, State.RECHECK)

    source = models.CharField(max_length=200)
    object_id = models.CharField(max_length=255)
    object_number = models.BigIntegerField(null=True)  # the same, as no index serves a join through a cast
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    queued_at = models.DateTimeField(default=timezone.now)
    # What was last read, and by which version of the code:
    reader = models.CharField(max_length=12, blank=True)
    name = models.TextField(blank=True)
    stamp = models.CharField(max_length=64, blank=True)
    sidecar = models.JSONField(default=dict)  # the fields of `Credit` that the XMP files beside it state
    content = models.ForeignKey(Content, models.PROTECT, null=True, related_name="assets")
    first_seen_at = models.DateTimeField(default=timezone.now)  # with this content
    standing = models.CharField(max_length=16, choices=Standing, default=Standing.PENDING)

    objects: ClassVar = AssetQuerySet.as_manager()

    class Meta:
        verbose_name = _("asset")
        verbose_name_plural = _("assets")
        default_permissions = ()
        permissions = [
            ("view_lineage", "Can view lineage"),
            ("correct_lineage", "Can correct lineage"),
            ("decide_flags", "Can protect works and decide flags"),
        ]
        constraints = [models.UniqueConstraint(fields=["source", "object_id"], name="provenance_asset_once")]
        indexes = [
            models.Index(fields=["state", "urgent", "id"], name="provenance_asset_queue"),
            models.Index(fields=["standing", "id"], name="provenance_asset_standing"),
            models.Index(
                fields=["source", "standing", "state", "object_number"], name="provenance_asset_filter"
            ),
        ]

    def __str__(self) -> str:
        return f"Asset {self.pk}"

    @property
    def shown_standing(self) -> Standing:
        return Standing.PENDING if self.state == self.State.PENDING else Standing(self.standing)

    @property
    def sidecar_credit(self) -> Credit:
        return Credit(**self.sidecar)

    @property
    def credit(self) -> Credit | None:
        return self.content.credit | self.sidecar_credit if self.content else None

    @property
    def is_missing(self) -> bool:
        return self.state == self.State.MISSING and self.content_id is not None

    @property
    def is_settled(self) -> bool:
        """Nothing is waiting to be done for it."""
        return self.state not in self.UNFINISHED and (
            self.content is None or self.content.stage == Content.Stage.DONE
        )

    def instance(self) -> models.Model | None:
        """The host's row, if it is still there."""
        try:
            model = apps.get_model(self.source.rpartition(".")[0])
        except LookupError:
            return None
        return model._base_manager.using(router.db_for_write(model)).filter(pk=self.object_id).first()
