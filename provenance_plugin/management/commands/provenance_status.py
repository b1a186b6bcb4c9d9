import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from ...models import Asset, Family, FlagUpdate, Notice, Standing
from ...queue.status import COUNT_LABELS, Health, count_assets, failing_assets, pending_since

_FAILURES_IN_JSON = 100
_WARNING, _CRITICAL = 1, 2  # as monitoring systems read them


class Command(BaseCommand):
    help = "Prints counts by state, the files in trouble with their reasons, and each worker's device."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", dest="as_json", help="print JSON")
        parser.add_argument(
            "--max-wait",
            type=float,
            default=3600,
            metavar="SECONDS",
            help="exit with 2 if a file has been pending for longer (default: 3600)",
        )

    def handle(self, *args: Any, as_json: bool, max_wait: float, **options: Any) -> None:
        counts, health = {**count_assets(), "families": Family.objects.count()}, Health.now()
        since = pending_since()
        waited = max(0.0, (timezone.now() - since).total_seconds()) if since else None
        if as_json:
            self._print_json(counts, health, waited)
        else:
            self._print_text(counts, health, waited)
        if waited is not None and waited > max_wait:
            raise CommandError(
                _("A file has been pending for %(seconds).0f s.") % {"seconds": waited}, returncode=_CRITICAL
            )
        if counts["missing"]:
            raise CommandError(_("Some files are missing from their storage."), returncode=_WARNING)
        if counts["failing"] or health.undelivered or health.stale_cases:
            raise CommandError(_("Some files, cases or notifications keep failing."), returncode=_WARNING)

    def _print_json(self, counts: dict[str, int], health: Health, waited: float | None) -> None:
        workers = [
            {
                "host": w.host,
                "role": w.role,
                "device": w.device,
                "last_seen": w.seen_at.isoformat(),
                "alive": w.is_alive,
            }
            for w in health.workers
        ]
        failures = [
            {"source": asset.source, "object_id": asset.object_id, "name": asset.name, "reason": reason}
            for asset, reason in islice(_troubles(skipped=False), _FAILURES_IN_JSON)
        ]
        report = {
            **counts,
            "oldest_pending_seconds": waited,
            "upgrading": health.upgrading,
            "undelivered_notifications": health.undelivered,
            "failing_cases": health.stale_cases,
            "workers": workers,
            "failures": failures,
        }
        self.stdout.write(json.dumps(report, indent=1))

    def _print_text(self, counts: dict[str, int], health: Health, waited: float | None) -> None:
        for label, value in _lines(counts, health, waited):
            self.stdout.write(f"{label + ':':9} {value}")
        for asset, reason in _troubles(skipped=True):
            # Quoted, so that a file's name cannot send control characters to the terminal.
            self.stdout.write(f"{asset.name!r} ({asset.source} {asset.object_id}): {reason}")


def _lines(counts: dict[str, int], health: Health, waited: float | None) -> Iterator[tuple[str, object]]:
    yield from ((str(COUNT_LABELS[name]), count) for name, count in counts.items())
    if waited is not None:
        yield _("oldest"), _("pending for %(seconds).0f s") % {"seconds": waited}
    if health.upgrading:
        yield _("upgrade"), _("under way")
    for worker in health.workers:
        facts = {"device": worker.device, "host": worker.host, "time": timesince(worker.seen_at)}
        yield _("device"), _("%(device)s on %(host)s, last seen %(time)s ago") % facts
    if not health.workers:
        yield _("device"), _("none, as no worker or scan has run yet")
    for reason in Notice.objects.failing().values_list("reason", flat=True).distinct():
        yield _("notices"), _("undelivered: %(reason)s") % {"reason": reason}
    for reason in FlagUpdate.objects.failing().values_list("reason", flat=True).distinct():
        yield _("cases"), _("flags out of date: %(reason)s") % {"reason": reason}


def _troubles(*, skipped: bool) -> Iterator[tuple[Asset, str]]:
    lists = [failing_assets(), Asset.objects.missing(), *[Asset.objects.standing(Standing.SKIPPED)] * skipped]
    for asset in chain.from_iterable(
        one.select_related("content").order_by("pk").iterator() for one in lists
    ):
        yield asset, asset.trouble or (asset.content.trouble if asset.content else "")
