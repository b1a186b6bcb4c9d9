"""Assets point at contents, contents are joined by matches, and families are rebuilt from those."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import models, router, transaction
from django.db.models import Q
from django.utils import timezone

from .engine.records import Constraint, ConstraintKind, Declaration, Picture, Placement, Verdict

M = TypeVar("M", bound=models.Model)
MOST_CRASHES = 3


class WriteLock(models.Model):
    """One row, which `exclusively` locks."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "write lock"


@contextmanager
def exclusively() -> Iterator[None]:
    """A transaction that no other worker's overlaps. Compute outside it, and only store inside.

    It also makes content ids become visible in order, which lets an index catch up by id.
    """
    with transaction.atomic(router.db_for_write(WriteLock)):
        WriteLock.objects.select_for_update().get_or_create(pk=1)
        yield


class Job(models.Model):
    """A row that a worker claims under a lease. See `pipeline.leases`."""

    urgent = models.BooleanField(default=False)  # an upload, as against a scan's backlog
    lease = models.UUIDField(null=True)
    available_at = models.DateTimeField(default=timezone.now)  # when the lease or the wait for a retry ends
    claims = models.PositiveSmallIntegerField(default=0)  # that never ended, because the worker died
    failures = models.PositiveIntegerField(default=0)
    reason = models.TextField(blank=True)  # for failing, or for being skipped

    class Meta:
        abstract = True

    @property
    def trouble(self) -> str:
        if self.claims >= MOST_CRASHES and self.available_at < timezone.now():
            return f"set aside: a worker died on it {self.claims} times"
        return self.reason


def afresh() -> dict[str, Any]:
    """Job fields for a row that starts over. Whoever holds it loses the lease, and may store nothing."""
    return {"lease": None, "available_at": timezone.now(), "claims": 0, "failures": 0, "reason": ""}


class JobQuerySet(models.QuerySet[M]):
    def unfinished(self) -> Self:
        raise NotImplementedError

    def failing(self) -> Self:
        """A first failure may be a batch-mate's fault; the second try is alone."""
        crashing = Q(claims__gte=MOST_CRASHES, available_at__lt=timezone.now())
        return self.unfinished().filter(Q(failures__gte=2) | crashing)

    def in_progress(self) -> Self:
        return self.unfinished().exclude(pk__in=self.failing().values("pk"))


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

    def place_again(self, *, urgent: bool) -> None:
        """Those that are still being matched will be placed afterwards anyway."""
        self.exclude(stage=Content.Stage.MATCHING).update(
            stage=Content.Stage.PLACING, urgent=urgent, **afresh()
        )


class Content(Job):
    """One distinct run of bytes, analysed once for all the assets that hold it."""

    class Stage(models.TextChoices):
        MATCHING = "matching"
        PLACING = "placing"
        DONE = "done"

    digest = models.CharField(max_length=64)
    version = models.CharField(max_length=12)  # of the weights behind its descriptor, matches and placement
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.MATCHING)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    encoding = models.CharField(max_length=40)
    descriptor = models.BinaryField()

    declaration = models.JSONField()
    family = models.ForeignKey(Family, models.SET_NULL, null=True, related_name="contents")
    lineage = models.JSONField(null=True)  # its `Placement`, which names other contents by digest

    objects = ContentQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["digest", "version"], name="provenance_content_once")]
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
            encoding=picture.encoding,
            descriptor=picture.descriptor,
            declaration=astuple(picture.declaration),
        )

    def picture(self) -> Picture:
        return Picture(
            self.digest,
            (self.width, self.height),
            self.encoding,
            bytes(self.preview.jpeg),
            bytes(self.descriptor),
            Declaration(*map(tuple, self.declaration)),
        )

    def placement(self) -> Placement:
        return _placement(self.digest, self.lineage)


def _placement(digest: str, lineage: Any) -> Placement:
    return Placement.from_dict(lineage) if lineage else Placement(digest, digest)


def placements_of(digests_and_lineages: Iterable[tuple[str, Any]]) -> dict[str, Placement]:
    """While new weights are taking over, a stand-in can go before its twins, which then stand alone."""
    placements = {digest: _placement(digest, lineage) for digest, lineage in digests_and_lineages}
    return {
        digest: place if place.stand_in in placements else replace(place, stand_in=None)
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


class Match(models.Model):
    """A stored `Verdict`, whether or not it found the two related."""

    a = models.ForeignKey(Content, models.CASCADE, related_name="+", db_index=False)
    b = models.ForeignKey(Content, models.CASCADE, related_name="+")
    derivative = models.FloatField()
    same_scene = models.FloatField()
    identical = models.BooleanField()
    related = models.BooleanField()
    alignment = models.JSONField()
    evidence = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["a", "b"], name="provenance_match_once")]

    def __str__(self) -> str:
        return f"Match {self.a_id} and {self.b_id}"

    @classmethod
    def of(cls, verdict: Verdict, a_id: int, b_id: int) -> "Match":
        return cls(
            a_id=a_id,
            b_id=b_id,
            derivative=verdict.derivative,
            same_scene=verdict.same_scene,
            identical=verdict.identical,
            related=verdict.related,
            alignment=verdict.alignment,
            evidence=verdict.evidence,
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
        )


class AssetQuerySet(JobQuerySet["Asset"]):
    def unfinished(self) -> Self:
        return self.filter(state=Asset.State.PENDING)

    def queue(self, source: str, object_ids: Collection[str], *, urgent: bool) -> None:
        fields = {"state": Asset.State.PENDING, "urgent": urgent, **afresh()}
        self.bulk_create(
            [Asset(source=source, object_id=object_id, **fields) for object_id in object_ids],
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
        SKIPPED = "skipped"

    source = models.CharField(max_length=200)
    object_id = models.CharField(max_length=255)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    # What was last read:
    name = models.TextField(blank=True)
    stamp = models.CharField(max_length=64, blank=True)
    content = models.ForeignKey(Content, models.PROTECT, null=True, related_name="assets")

    objects = AssetQuerySet.as_manager()

    class Meta:
        default_permissions = ("view",)
        constraints = [models.UniqueConstraint(fields=["source", "object_id"], name="provenance_asset_once")]
        indexes = [models.Index(fields=["state", "urgent", "id"], name="provenance_asset_queue")]

    def __str__(self) -> str:
        return f"Asset {self.pk}"

    @property
    def is_settled(self) -> bool:
        """Nothing is waiting to be done for it."""
        return self.state != self.State.PENDING and (
            self.content is None or self.content.stage == Content.Stage.DONE
        )


class Decision(models.Model):
    """A stored `Constraint`. It names contents by digest, so it outlives rebuilds and new weights."""

    kind = models.CharField(max_length=16, choices=[(str(kind), str(kind)) for kind in ConstraintKind])
    a = models.CharField(max_length=64, db_index=True)
    b = models.CharField(max_length=64, db_index=True)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(blank=True)
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Decision {self.pk}: {self.kind}"

    def constraint(self) -> Constraint:
        return Constraint(ConstraintKind(self.kind), self.a, self.b)


class WorkerSighting(models.Model):
    host = models.CharField(max_length=255, primary_key=True)
    device = models.CharField(max_length=40)
    seen_at = models.DateTimeField(auto_now=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.host
