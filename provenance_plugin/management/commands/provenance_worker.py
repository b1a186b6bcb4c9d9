import logging
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any

import django
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error, connections

from ...engine.core.errors import ProvenanceError
from ...engine.runtime.memory import tune_process
from ...queue.dispatch import Role

_POLL_SECONDS = 0.025
_POLLS_IN_A_NAP = 6
_RETRY_SECONDS = 2
_CANNOT_START = 78

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Analyses uploads as they arrive, with no broker. Stop it with Ctrl-C or SIGTERM."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--role", choices=list(map(str, Role)), default="all", help="which stages to take"
        )

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        """The work is done by a child, which is replaced if a file kills or hangs it."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        while True:
            child = multiprocessing.get_context("spawn").Process(target=_work, args=[Role(role), os.getpid()])
            try:
                child.start()
                child.join()
            except KeyboardInterrupt:
                child.terminate()
                child.join()
                return
            if child.exitcode == _CANNOT_START:
                raise CommandError("The worker cannot start.")
            logger.warning("The worker ended with status %s; starting another.", child.exitcode)
            time.sleep(_RETRY_SECONDS)


def _work(role: Role, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes it on, once
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that leases are handed back
    tune_process()
    django.setup()
    from ...worker.background import Background  # which needs Django to be set up

    Background(role).start()
    worker = None
    with suppress(KeyboardInterrupt):
        while os.getppid() == parent:
            try:
                worker = worker or _start(role)
                if not worker.step():
                    _nap()
            except Error as error:
                logger.warning("The database is unavailable (%s); trying again.", error)
                connections.close_all()
                time.sleep(_RETRY_SECONDS)


def _nap() -> None:
    """Someone waits for a search or an upload, and each costs one query to look for."""
    from ...models import Asset, Query  # a spawned child imports this module before Django is set up

    for _ in range(_POLLS_IN_A_NAP):
        time.sleep(_POLL_SECONDS)
        uploads = Asset.objects.unfinished().filter(urgent__in=[True]).available()
        if Query.objects.unfinished().exists() or uploads.exists():
            return


def _start(role: Role) -> Any:
    try:
        from ...worker import start_worker

        worker = start_worker(role)
        worker.warm_up()
    except ProvenanceError as error:
        print(error, file=sys.stderr)
        sys.exit(_CANNOT_START)
    print(f"Provenance worker ready, on {worker.engine.device}. {worker.engine.where_it_runs()}", flush=True)
    return worker
