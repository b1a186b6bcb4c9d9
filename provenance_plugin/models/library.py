"""The host's files, their distinct contents, and what is known about pairs of those."""

import re
from collections.abc import Collection, Iterable
from dataclasses import asdict, astuple, replace
from typing import Any, Self

from django.apps import apps
from django.db import models, router
from django.utils import timezone

from ..engine.core.records import (
    Capture,
    Credit,
    Declaration,
    Encoding,
    FileInfo,
    PairFacts,
    Picture,
    Placement,
    Verdict,
)
from .jobs import Job, JobQuerySet, afresh


class Standing(models.TextChoices):
    ORIGINAL = "original"
    DERIVATIVE = "derivative"
    IDENTICAL = "identical"  # to another file, with no further relatives in its tree
    SEPARATE_SHOT = "separate-shot", "Separate shot"
    COMPOSITE = "composite"
    ALONE = "alone"
    PENDING = "pending"
    SKIPPED = "skipped"
    NOT_A_PICTURE = "not-a-picture", "Not a picture"


class Family(models.Model):
    """Two or more assets that are copies of each other or shots of one scene."""

    class Meta:
        verbose_name_plural = "families"
        default_permissions = ()

    def __str__(self) -> str:
        return f"Family {self.pk}"


class ContentQuerySet(JobQuerySet["Content"]):
    def unfinished(self) -> Self:
        return self.filter(stage__in=[Content.Stage.MATCHING, Content.Stage.PLACING])

    def match_again(self, *, urgent: bool) -> None:
        self.update(stage=Content.Stage.MATCHING, urgent=urgent, **afresh())

    def place_again(self, *, urgent: bool) -> None:
        """Those that are still being matched will be placed afterwards anyway."""
        self.exclude(stage=Content.Stage.MATCHING).update(
            stage=Content.Stage.PLACING, urgent=urgent, **afresh()
        )
        if urgent:  # an upload does not wait for the backlog that holds its twin
            self.filter(stage=Content.Stage.MATCHING).update(urgent=True)

    def placements(self) -> dict[str, Placement]:
        return placements_of(self.values_list("digest", "lineage"))


class Content(Job):
    """One distinct run of bytes, analysed once for all the assets that hold it."""

    class Stage(models.TextChoices):
        MATCHING = "matching"
        PLACING = "placing"
        DONE = "done"

    digest = models.CharField(max_length=64)
    version = models.CharField(max_length=12)  # of the weights behind its matches and placement
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.MATCHING)
    width = models.PositiveIntegerField()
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

    family = models.ForeignKey(Family, models.SET_NULL, null=True, related_name="contents")
    lineage = models.JSONField(null=True)  # its `Placement`, which names other contents by digest

    objects = ContentQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["digest"], name="provenance_content_once")]
        indexes = [models.Index(fields=["stage", "urgent", "id"], name="provenance_content_queue")]

    def __str__(self) -> str:
        return self.digest

    @classmethod
    def of(cls, picture: Picture, version: str) -> "Content":
        return cls(
            digest=picture.digest,
            version=version,
            width=picture.size[0],
            height=picture.size[1],
            length=picture.file.length,
            declaration=astuple(picture.file.declaration),
            capture=asdict(picture.file.capture),
            **asdict(picture.file.encoding),
            **asdict(picture.file.credit),
        )

    @property
    def credit(self) -> Credit:
        return Credit(self.creator, self.notice, self.credit_line, self.usage_terms)

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.format, self.jpeg_quality, self.bit_depth)

    def file_info(self) -> FileInfo:
        declaration, capture = Declaration.from_json(self.declaration), Capture(**self.capture)
        return FileInfo(self.digest, self.length, self.encoding, declaration, self.credit, capture)

    def picture(self, descriptor: bytes) -> Picture:
        return Picture(self.file_info(), (self.width, self.height), bytes(self.preview.jpeg), descriptor)

    def placement(self) -> Placement:
        return _placement(self.digest, self.lineage)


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


class Preview(models.Model):
    """Kept in the database: it is under no public URL, needs no shared disk, and goes with its content."""

    content = models.OneToOneField(Content, models.CASCADE, primary_key=True)
    jpeg = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Preview {self.pk}"


class Alias(models.Model):
    """An id in a content's metadata, by which other files may refer to it."""

    content = models.ForeignKey(Content, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=200)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["name"], name="provenance_alias_name")]

    def __str__(self) -> str:
        return self.name


class Match(models.Model):
    """A stored `Verdict`, whether or not it found the two related."""

    a = models.ForeignKey(Content, models.CASCADE, related_name="+", db_index=False)
    b = models.ForeignKey(Content, models.CASCADE, related_name="+")
    version = models.CharField(max_length=12)
    derivative = models.FloatField()
    same_scene = models.FloatField()
    identical = models.BooleanField()
    related = models.BooleanField()
    alignment = models.JSONField()
    evidence = models.BinaryField()
    facts = models.JSONField(default=dict)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["a", "b"], name="provenance_match_once")]

    def __str__(self) -> str:
        return f"Match {self.a_id} and {self.b_id}"

    @classmethod
    def of(cls, verdict: Verdict, a_id: int, b_id: int, version: str) -> "Match":
        return cls(
            a_id=a_id,
            b_id=b_id,
            version=version,
            derivative=verdict.derivative,
            same_scene=verdict.same_scene,
            identical=verdict.identical,
            related=verdict.related,
            alignment=verdict.alignment,
            evidence=verdict.evidence,
            facts=asdict(verdict.facts),
        )

    def verdict(self, a: str, b: str) -> Verdict:
        return Verdict(
            a,
            b,
            self.derivative,
            self.same_scene,
            self.identical,
            tuple(self.alignment),
            bytes(self.evidence),
            PairFacts.from_dict(self.facts),
        )


def _as_number(key: str) -> int | None:
    return int(key) if re.fullmatch("-?[0-9]+", key) and int(key).bit_length() < 64 else None


class AssetQuerySet(JobQuerySet["Asset"]):
    def unfinished(self) -> Self:
        return self.filter(state=Asset.State.PENDING)

    def standing(self, standing: str) -> Self:
        """As `Asset.shown_standing` has it."""
        if standing == Standing.PENDING:
            return self.filter(models.Q(standing=standing) | models.Q(state=Asset.State.PENDING))
        return self.filter(standing=standing, state=Asset.State.READ)

    def queue(self, source: str, object_ids: Collection[str], *, urgent: bool) -> None:
        fields = {"state": Asset.State.PENDING, "urgent": urgent, **afresh()}
        self.bulk_create(
            [
                Asset(source=source, object_id=key, object_number=_as_number(key), **fields)
                for key in object_ids
            ],
            update_conflicts=True,
            unique_fields=["source", "object_id"],
            update_fields=list(fields),
        )

    def read_again(self, *, urgent: bool) -> None:
        self.update(state=Asset.State.PENDING, stamp="", urgent=urgent, **afresh())


class Asset(Job):
    """One file field of one of the host's rows."""

    class State(models.TextChoices):
        PENDING = "pending"
        READ = "read"

    source = models.CharField(max_length=200)
    object_id = models.CharField(max_length=255)
    object_number = models.BigIntegerField(null=True)  # the same, as no index serves a join through a cast
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    # What was last read:
    name = models.TextField(blank=True)
    stamp = models.CharField(max_length=64, blank=True)
    content = models.ForeignKey(Content, models.PROTECT, null=True, related_name="assets")
    first_seen_at = models.DateTimeField(default=timezone.now)  # with this content
    standing = models.CharField(max_length=16, choices=Standing, default=Standing.PENDING)

    objects = AssetQuerySet.as_manager()

    class Meta:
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
    def is_settled(self) -> bool:
        """Nothing is waiting to be done for it."""
        return self.state != self.State.PENDING and (
            self.content is None or self.content.stage == Content.Stage.DONE
        )

    def instance(self) -> models.Model | None:
        """The host's row, if it is still there."""
        try:
            model = apps.get_model(self.source.rpartition(".")[0])
        except LookupError:
            return None
        return model._base_manager.using(router.db_for_write(model)).filter(pk=self.object_id).first()
