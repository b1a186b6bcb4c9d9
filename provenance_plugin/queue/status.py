"""How far along the library is, and trying again."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from ..models import Asset, Content, FlagUpdate, Generation, Notice, Standing, WorkerHeartbeat, afresh
from ..models.chunks import change_in_chunks
from ..models.jobs import failing
from ..models.library import AssetQuerySet
from .dispatch import Role, wake_workers

COUNT_LABELS = {
    "analysed": _("analysed"),
    "pending": _("pending"),
    "skipped": _("skipped"),
    "failing": _("failing"),
    "missing": _("missing"),
    "passed_over": _("passed over"),
    "families": _("families"),
}


def _unfinished() -> list[QuerySet[Asset]]:
    """Two sets with nothing in common, as one query for both would read the whole table."""
    unplaced = Asset.objects.filter(content__in=Content.objects.unfinished())
    return [Asset.objects.unfinished(), unplaced.filter(state=Asset.State.READ)]


def failing_assets() -> QuerySet[Asset]:
    unread, unplaced = _unfinished()
    keys = unread.filter(failing()).values("pk").union(unplaced.filter(failing("content__")).values("pk"))
    return Asset.objects.filter(pk__in=keys)


def count_unanalysed(at_most: int | None = None) -> dict[str, int]:
    """No asset is counted twice. Those `passed_over` are not pictures, and are not named as if they were."""
    failed = failing_assets()[:at_most].count()
    finished = Asset.objects.filter(state__in=[Asset.State.READ, Asset.State.MISSING])
    return {
        "pending": sum(assets[:at_most].count() for assets in _unfinished()) - failed,
        "skipped": finished.filter(standing=Standing.SKIPPED)[:at_most].count(),
        "failing": failed,
        "missing": Asset.objects.missing()[:at_most].count(),
        "passed_over": finished.filter(standing=Standing.NOT_A_PICTURE)[:at_most].count(),
    }


def count_assets() -> dict[str, int]:
    others = count_unanalysed()
    return {"analysed": Asset.objects.count() - sum(others.values()), **others}


def pending_since() -> datetime | None:
    """When the job that has waited longest was queued. Neither a lease nor a retry moves that time."""
    times = (
        model.objects.in_progress().aggregate(since=Min("queued_at"))["since"] for model in (Asset, Content)
    )
    return min(filter(None, times), default=None)


def has_work_for(role: Role) -> bool:
    matching = Q(stage__in=[Content.Stage.MATCHING, Content.Stage.MATCHING_PARTS])
    contents = Content.objects.unfinished().available()
    if role == Role.GPU:
        backlog = Asset.objects.unfinished().available().filter(urgent__in=[False])
        return contents.filter(matching).exists() or backlog.exists()
    waiting = (
        contents.exclude(matching),
        Asset.objects.unfinished().available(),
        FlagUpdate.objects.available(),
    )
    return any(rows.exists() for rows in waiting)


@dataclass(frozen=True)
class Health:
    workers: list[WorkerHeartbeat]
    upgrading: bool
    undelivered: int  # notices that have failed twice or more
    stale_cases: int  # whose flags have twice or more failed to be brought up to date

    @classmethod
    def now(cls) -> Health:
        wanted = Generation.objects.exclude(wanted_version="").first()
        upgrading = False
        if wanted:
            ahead = Content.objects.filter(pk__gt=wanted.matched_to).order_by("pk")
            next_version = ahead.values_list("version", flat=True).first()
            is_matched = next_version in (None, wanted.wanted_version)
            upgrading = not (wanted.serving and is_matched) or wanted.unread_to > 0
        failures = Notice.objects.failing().count(), FlagUpdate.objects.failing().count()
        return cls(list(WorkerHeartbeat.objects.all()), upgrading, *failures)

    @property
    def has_worker(self) -> bool:
        return any(worker.is_alive for worker in self.workers)


def retry(assets: AssetQuerySet, *, urgent: bool) -> None:
    """Also those that were set aside."""

    def retry_chunk(chunk: AssetQuerySet) -> None:
        Content.objects.failing().filter(assets__in=chunk).update(urgent=urgent, **afresh())
        chunk.read_again(urgent=urgent)

    change_in_chunks(assets, retry_chunk)
    transaction.on_commit(wake_workers, assets.db)
