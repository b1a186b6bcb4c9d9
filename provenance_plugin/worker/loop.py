"""What Celery's tasks, `provenance_worker` and `provenance_scan` all run."""

import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.db import reset_queries
from django.db.models import QuerySet
from django.utils import timezone

from ..conf import config
from ..engine.core.records import MethodName
from ..engine.stages import Engine
from ..models import Asset, Content, Generation, Query, WorkerHeartbeat, exclusively
from ..queue.dispatch import Role
from ..queue.leases import J, Lease, leased
from .ingest import read_assets
from .library import DatabaseLibrary
from .match import match_contents
from .notify import deliver_notices
from .rebuild import place_contents
from .search import answer_query, drop_expired_queries
from .upgrade import Upgrade

Stage = Callable[[Lease[J], Engine, DatabaseLibrary], None]
_HEARTBEAT_SECONDS = 20
_HEARTBEATS_KEPT = timedelta(days=7)


class Worker:
    engine: Engine
    library: DatabaseLibrary

    def __init__(self, role: Role = Role.ALL) -> None:
        self.role = role
        self._weights, self._method = config().weights, MethodName(config().method)
        self.engine = Engine(self._weights, self._method)  # first, so that broken weights are never wanted
        self._upgrade = Upgrade(self._weights, self.engine.version)
        self.library = DatabaseLibrary(self._upgrade.generation, self.engine.version)
        self._next_heartbeat = 0.0

    def warm_up(self) -> None:
        self._follow_serving_index()
        self.engine.warm_up()
        if self.role != Role.CPU:
            self.library.catch_up()

    def step(self) -> bool:
        """Do one batch of the most pressing work. False if there was none."""
        reset_queries()  # under DEBUG, Django would keep thousands, with the previews in them
        self._report_in()
        self._follow_serving_index()
        return any(work() for roles, work in self._agenda() if self.role in (Role.ALL, roles))

    def _agenda(self) -> Iterator[tuple[Role, Callable[[], bool]]]:
        """People who are waiting, then uploads, then the backlog, then an upgrade."""
        yield Role.GPU, partial(self._search, Query.objects.unfinished(), 1, answer_query)
        for urgent in (True, False):
            # SQLite uses no index for a bare boolean, which is what `urgent=urgent` would become.
            assets = Asset.objects.filter(urgent__in=[urgent])
            contents = Content.objects.filter(urgent__in=[urgent])
            # Earlier stages go first, so that a scan searches a full index and rebuilds each family once.
            yield Role.CPU, partial(self._work, assets.filter(state=Asset.State.PENDING), 32, read_assets)
            yield (
                Role.GPU,
                partial(self._search, contents.filter(stage=Content.Stage.MATCHING), 48, match_contents),
            )
            yield (
                Role.CPU,
                partial(self._work, contents.filter(stage=Content.Stage.PLACING), 100, place_contents),
            )
            if urgent:
                yield Role.CPU, deliver_notices
        yield Role.CPU, self._upgrade.step

    def _search(self, waiting: QuerySet[J], most: int, stage: Stage[J]) -> bool:
        """Loading a large index must not count against a batch's time limit."""
        if not waiting.exists():
            return False
        self.library.catch_up()
        return self._work(waiting, most, stage)

    def _work(self, waiting: QuerySet[J], most: int, stage: Stage[J]) -> bool:
        with leased(waiting, most) as lease:
            if lease:
                stage(lease, self.engine, self.library)
        return lease is not None

    def _follow_serving_index(self) -> None:
        if self.library.is_serving():
            return
        serving = Generation.objects.get(serving=True)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "descriptor.safetensors")
            path.write_bytes(serving.weights)
            self.engine = Engine(replace(self._weights, descriptor=path), self._method)
        self.library = DatabaseLibrary(serving.pk, self.engine.version)

    def _report_in(self) -> None:
        if time.monotonic() >= self._next_heartbeat:
            self._next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
            with exclusively():
                WorkerHeartbeat.objects.update_or_create(
                    {"device": self.engine.device}, host=socket.gethostname(), role=self.role
                )
                WorkerHeartbeat.objects.filter(seen_at__lt=timezone.now() - _HEARTBEATS_KEPT).delete()
            drop_expired_queries()
