"""The work that runs in threads beside the analysis, so that neither waits for the other."""

import logging
import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from django.db import connections, reset_queries

from ..queue.dispatch import Role
from ..queue.query_folder import QueryFolder
from ..signals import resend_lost
from . import import_engine
from .notify import channels, retry_deliveries

if TYPE_CHECKING:
    from ..engine.stages import Engine
    from .library import DatabaseLibrary

_NOTICE_POLL_SECONDS = 0.5
_SIGNAL_POLL_SECONDS = 5
_QUERY_POLL_SECONDS = 0.05
_RETRY_SECONDS = 2
_LAST_ROUND_SECONDS = 10  # for which a scan that has ended goes on starting deliveries

logger = logging.getLogger(__name__)


class Background:
    """A thread for each channel of notices, one for lost signals, and one for searches that come as files.

    A worker starts it and leaves it running. A scan uses it as a context, which first makes failed deliveries
    due, and at the end waits for those that are due.
    """

    def __init__(self, role: Role = Role.ALL) -> None:
        self._jobs: list[tuple[Callable[[], bool], float]] = []
        if role != Role.GPU:
            self._jobs += [(channel.deliver, _NOTICE_POLL_SECONDS) for channel in channels()]
            self._jobs.append((resend_lost, _SIGNAL_POLL_SECONDS))
        if role != Role.CPU and (folder := QueryFolder.of_database()):
            self._jobs.append((_FolderSearch(folder, role).answer_next, _QUERY_POLL_SECONDS))
        self._threads = [
            threading.Thread(target=self._repeat, args=job, name="provenance-background", daemon=True)
            for job in self._jobs
        ]
        self._ending = threading.Event()
        self._deadline = math.inf

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> None:
        retry_deliveries()
        self.start()

    def __exit__(self, interruption: type[BaseException] | None, *details: object) -> None:
        self._deadline = time.monotonic() + (0 if interruption else _LAST_ROUND_SECONDS)
        self._ending.set()
        if not interruption:
            for thread in self._threads:
                thread.join()

    def _repeat(self, job: Callable[[], bool], pause: float) -> None:
        while time.monotonic() < self._deadline:
            is_last_round = self._ending.is_set()
            try:
                reset_queries()
                if job():
                    continue
                wait = pause
            except Exception as error:
                logger.warning("Background work failed (%r); trying again.", error)
                connections.close_all()
                wait = _RETRY_SECONDS
            if is_last_round:
                break
            self._ending.wait(wait)
        connections.close_all()


class _FolderSearch:
    """Answers by reading alone, as the caller may hold the write lock.

    The worker's own engine may then be stuck halfway through a batch, waiting for that lock. So this loads
    another, when the first query comes.
    """

    def __init__(self, folder: QueryFolder, role: Role) -> None:
        self._folder, self._role = folder, role
        self._loaded: tuple[Engine, DatabaseLibrary] | None = None

    def answer_next(self) -> bool:
        if (query := self._folder.claim()) is None:
            return False
        import_engine()
        from .search import answer, watchdog
        from .serving import serving_engine

        with watchdog():
            if self._loaded is None or not self._loaded[1].is_serving():
                self._loaded = serving_engine(self._role.device(), read_only=True)
            answer(query, *self._loaded)
        return True
