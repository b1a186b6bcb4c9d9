"""How far along the library is, and trying again."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Min, QuerySet

from ..models import Asset, Content, Generation, Notice, Standing, WorkerHeartbeat, afresh, exclusively
from ..models.jobs import failing
from ..models.library import AssetQuerySet
from .dispatch import wake_workers


def _unfinished() -> list[QuerySet[Asset]]:
    """Two sets with nothing in common, as one query for both would read the whole table."""
    return [
        Asset.objects.unfinished(),
        Asset.objects.filter(content__in=Content.objects.unfinished()).exclude(state=Asset.State.PENDING),
    ]


def failing_assets() -> QuerySet[Asset]:
    unread, unplaced = _unfinished()
    keys = unread.filter(failing()).values("pk").union(unplaced.filter(failing("content__")).values("pk"))
    return Asset.objects.filter(pk__in=keys)


def count_unanalysed(at_most: int | None = None) -> dict[str, int]:
    failed = failing_assets()[:at_most].count()
    return {
        "pending": sum(assets[:at_most].count() for assets in _unfinished()) - failed,
        "skipped": Asset.objects.standing(Standing.SKIPPED)[:at_most].count(),
        "failing": failed,
    }


def count_assets() -> dict[str, int]:
    """Leaves out files that are not pictures."""
    others = count_unanalysed()
    pictures = Asset.objects.count() - Asset.objects.standing(Standing.NOT_A_PICTURE).count()
    return {"analysed": pictures - sum(others.values()), **others}


def pending_since() -> datetime | None:
    """When the job that has waited longest became ready."""
    times = (
        model.objects.in_progress().aggregate(since=Min("available_at"))["since"]
        for model in (Asset, Content)
    )
    return min(filter(None, times), default=None)


@dataclass(frozen=True)
class Health:
    workers: list[WorkerHeartbeat]
    upgrading: bool
    undelivered: int  # notices that have failed twice or more

    @classmethod
    def now(cls) -> "Health":
        wanted = Generation.objects.exclude(wanted_version="").defer("weights").first()
        upgrading = False
        if wanted:
            ahead = Content.objects.filter(pk__gt=wanted.matched_to).order_by("pk")
            next_version = ahead.values_list("version", flat=True).first()
            upgrading = not wanted.serving or next_version not in (None, wanted.wanted_version)
        return cls(list(WorkerHeartbeat.objects.all()), upgrading, Notice.objects.failing().count())

    @property
    def has_worker(self) -> bool:
        return any(worker.is_alive for worker in self.workers)


def retry(assets: AssetQuerySet, *, urgent: bool) -> None:
    """Also those that were set aside."""
    with exclusively():
        Content.objects.failing().filter(assets__in=assets).update(urgent=urgent, **afresh())
        assets.read_again(urgent=urgent)
        transaction.on_commit(wake_workers, assets.db)
