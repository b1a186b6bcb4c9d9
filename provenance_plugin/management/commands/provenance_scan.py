import time
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _
from tqdm import tqdm

from ...conf import config
from ...engine.core.errors import ProvenanceError
from ...engine.core.records import MethodName
from ...engine.core.versions import READER_VERSION
from ...engine.runtime.memory import tune_process
from ...models import Asset, Content, FlagUpdate, Generation
from ...queue.dispatch import has_broker, wake_workers
from ...queue.scan import differences, retry_failures
from ...queue.status import COUNT_LABELS, Health, count_assets
from ...services.listings import refresh_listings
from ...sources import entry_sources, library_sources
from ...worker import start_worker
from ...worker.background import Background

_POLL_SECONDS = 0.5
_RECOUNT_SECONDS = 2
_WAKE_SECONDS = 10
SOME_FILES_FAILED = 3  # the exit status


class Command(BaseCommand):
    help = "Finds new, changed and vanished files in every source, and returns when all are analysed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--forget-missing",
            action="store_true",
            help="take the files of an empty or unmounted folder, or an empty collection, as deleted",
        )

    def run_from_argv(self, argv: list[str]) -> None:
        tune_process()  # This is not reached through `call_command`, where the process is the host's.
        super().run_from_argv(argv)

    def handle(self, *args: Any, verbosity: int, forget_missing: bool, **options: Any) -> None:
        try:
            is_all_listed = self._list(verbosity, forget_missing)
            rows = sum(source.rows().count() for source in library_sources().values())
            retry_failures()
            with tqdm(desc=_("Checking"), total=rows, unit=_("file"), disable=not verbosity) as bar:
                for difference in differences():
                    difference.queue()
                    bar.update(difference.checked)
            with nullcontext() if has_broker() else Background():
                self._wait_for_analysis(verbosity)
        except ProvenanceError as error:
            raise CommandError(error) from error
        except KeyboardInterrupt:
            raise CommandError(
                _("Interrupted. Run provenance_scan again to go on from here."), returncode=130
            ) from None

        counts = count_assets()
        if verbosity:
            self.stdout.write(
                ", ".join(f"{count} {COUNT_LABELS[state]}" for state, count in counts.items()) + "."
            )
        if counts["failing"] or counts["missing"]:
            raise CommandError(
                _("Some files are missing or could not be analysed; provenance_status gives the reasons."),
                returncode=SOME_FILES_FAILED,
            )
        if not is_all_listed:
            raise CommandError(_("Some sources could not be read in full."), returncode=SOME_FILES_FAILED)

    def _list(self, verbosity: int, forget_missing: bool) -> bool:
        """False if anything went wrong."""
        is_whole = True
        with tqdm(desc=_("Listing"), unit=_("file"), disable=not (verbosity and entry_sources())) as bar:
            for problem in refresh_listings(bar.update, forget_missing=forget_missing):
                is_whole = False
                bar.clear()
                self.stderr.write(problem)
        return is_whole

    def _wait_for_analysis(self, verbosity: int) -> None:
        if not (has_broker() or _steps_left() or _has_other_work()):
            return  # without loading torch
        advance = _celery_waker() if has_broker() else start_worker().step
        title = _("Analysing on Celery workers") if has_broker() else _("Analysing")
        steps = _steps_left()
        with tqdm(desc=title, total=steps, unit=_("step"), disable=not verbosity) as bar:
            busy = True
            while (left := _steps_left()) or busy:
                bar.update(max(0, steps - left - bar.n))
                recount_at = time.monotonic() + _RECOUNT_SECONDS  # counting a large backlog takes a while
                while (busy := advance()) and time.monotonic() < recount_at:
                    pass
                if not busy and _steps_left():
                    time.sleep(_POLL_SECONDS)
            bar.update(steps - bar.n)


def _steps_left() -> int:
    """A file is read, then matched, then placed."""
    contents = Content.objects.in_progress()
    return (
        3 * Asset.objects.in_progress().count()
        + contents.filter(stage__in=Content.UNMATCHED).count()
        + contents.count()
        + FlagUpdate.objects.in_progress().count()
    )


def _has_other_work() -> bool:
    version = config().weights.version(MethodName(config().method))
    is_current = Generation.objects.filter(wanted_version=version, wanted_reader=READER_VERSION).exists()
    return not is_current or Health.now().upgrading


def _celery_waker() -> Callable[[], bool]:
    next_wake = 0.0

    def wake_now_and_then() -> bool:
        nonlocal next_wake
        if time.monotonic() >= next_wake:
            next_wake = time.monotonic() + _WAKE_SECONDS
            wake_workers()
        return False

    return wake_now_and_then
