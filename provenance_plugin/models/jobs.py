"""Pending work is rows. `queue.leases` hands them to workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, ClassVar, Self

from django.db import models, router, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import ngettext

from .base import PrimaryModel, PrimaryQuerySet

MOST_CRASHES = 3
_ALIVE = timedelta(minutes=2)


class WriteLock(PrimaryModel):
    """One row, which `exclusively` locks."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "write lock"


@contextmanager
def exclusively() -> Iterator[None]:
    """A transaction that no other worker's overlaps. Compute outside it, and only store inside.

    It also makes the ids of contents and descriptors become visible in order, so readers can catch up by id.
    """
    with transaction.atomic(router.db_for_write(WriteLock)):
        WriteLock.objects.select_for_update().get_or_create(pk=1)
        yield


def name_of(user: Any) -> str:
    """Records hold a name and not a key, so that they outlive the account."""
    return user.get_username() if user else ""


class Job(PrimaryModel):
    """A row that a worker claims under a lease."""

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
            words = ngettext(
                "set aside: a worker died or hung on it %(count)d time",
                "set aside: a worker died or hung on it %(count)d times",
                self.claims,
            )
            return words % {"count": self.claims}
        return self.reason


def afresh() -> dict[str, Any]:
    """Job fields for a row that starts over. Whoever holds it loses the lease, and may store nothing."""
    return {"lease": None, "available_at": timezone.now(), "claims": 0, "failures": 0, "reason": ""}


class JobQuerySet[M: models.Model](PrimaryQuerySet[M]):
    def unfinished(self) -> Self:
        return self

    def available(self) -> Self:
        return self.filter(available())

    def failing(self) -> Self:
        return self.unfinished().filter(failing())

    def in_progress(self) -> Self:
        return self.unfinished().exclude(failing())


def available() -> Q:
    return Q(available_at__lte=timezone.now(), claims__lt=MOST_CRASHES)


def failing(path: str = "") -> Q:
    """A first failure may be a batch-mate's fault; the second try is alone."""
    crashing = Q((f"{path}claims__gte", MOST_CRASHES), (f"{path}available_at__lt", timezone.now()))
    return Q((f"{path}failures__gte", 2)) | crashing


class QueryQuerySet(JobQuerySet["Query"]):
    def unfinished(self) -> Self:
        return self.filter(answer__isnull=True, expires_at__gt=timezone.now())


class Query(Job):
    """A picture that someone is waiting to hear about. It is deleted once answered or expired."""

    file = models.BinaryField()
    with_forecast = models.BooleanField(default=False)  # of its place, which takes more comparisons
    answer = models.JSONField(null=True)
    expires_at = models.DateTimeField()

    objects: ClassVar = QueryQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Query {self.pk}"


class WorkerHeartbeat(PrimaryModel):
    host = models.CharField(max_length=255)
    role = models.CharField(max_length=8)
    device = models.CharField(max_length=40)
    seen_at = models.DateTimeField(auto_now=True)

    class Meta:
        default_permissions = ()
        ordering = ["host", "role"]

    def __str__(self) -> str:
        return self.host

    @property
    def is_alive(self) -> bool:
        return timezone.now() - self.seen_at < _ALIVE
