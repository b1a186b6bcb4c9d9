import logging
import signal
import time
from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import Error, connections, reset_queries

from ...engine.errors import ProvenanceError

_POLL_SECONDS = 0.25
_DATABASE_RETRY_SECONDS = 3

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Analyses uploads as they arrive, with no broker. Stop it with Ctrl-C or SIGTERM."

    def handle(self, *args: Any, **options: Any) -> None:
        from ...pipeline.worker import Worker

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that leases are handed back
        with suppress(KeyboardInterrupt):
            try:
                worker = Worker()
                worker.engine.warm_up()
            except ProvenanceError as error:
                raise CommandError(error) from error
            self.stdout.write(f"Provenance worker ready, on {worker.engine.device}.")
            while True:
                reset_queries()
                try:
                    if not worker.step():
                        time.sleep(_POLL_SECONDS)
                except Error as error:
                    logger.warning("The database is unavailable (%s); trying again.", error)
                    connections.close_all()
                    time.sleep(_DATABASE_RETRY_SECONDS)
