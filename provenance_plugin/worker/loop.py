"""What Celery's tasks, `provenance_worker` and `provenance_scan` all run."""

import logging
import socket
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from django.db import reset_queries
from django.db.models import QuerySet
from django.utils import timezone

from ..conf import config
from ..engine.core.errors import MissingWeights, NoWorker
from ..engine.core.records import DeviceChoice, MethodName
from ..engine.runtime.device import CPU, why_no_gpu
from ..engine.stages import Engine
from ..models import Asset, Content, Generation, Job, Query, WorkerHeartbeat, exclusively
from ..queue.dispatch import Role
from ..queue.leases import Lease, leased
from ..queue.query_rows import drop_expired
from .cases import update_cases
from .ingest import read_assets
from .library import DatabaseLibrary
from .match import MATCHED_AT_ONCE, match_contents
from .parts import PartReader
from .rebuild import place_contents
from .search import answer_query
from .serving import serving_engine
from .upgrade import Upgrade

type Stage[J: Job] = Callable[[Lease[J], Engine, DatabaseLibrary], None]
Work = Callable[[], bool]  # does one batch, and says whether there was any

_READ_AT_ONCE, _PLACED_AT_ONCE = 32, 100
_HEARTBEAT_SECONDS = 20
_HEARTBEATS_KEPT = timedelta(days=7)
# How many batches of more pressing work may go ahead, before a stream of it has to give way once.
_UPLOADS_PATIENCE, _BACKLOG_PATIENCE = 8, 32

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Turn:
    works: list[tuple[Role, Work]]  # The first that has anything to do takes the turn.
    patience: int


class Worker:
    engine: Engine
    library: DatabaseLibrary

    def __init__(self, role: Role = Role.ALL) -> None:
        self.role = role
        # The engine comes first, so that broken weights are never declared the wanted ones.
        self.engine = Engine(config().weights, MethodName(config().method), device=role.device())
        self._upgrade = Upgrade(config().weights, self.engine)
        self.library = DatabaseLibrary(self._upgrade.generation, self.engine)
        self._parts = PartReader()
        self._passed_over: Counter[int] = Counter()  # by place in the agenda
        self._foreign_generation = ""  # one that this code cannot search
        self._next_heartbeat = 0.0

    def warm_up(self) -> None:
        logger.info("Provenance worker starting. %s", self.engine.where_it_runs())
        if self.role == Role.GPU and self.engine.device == CPU and config().device == DeviceChoice.AUTO:
            logger.warning(
                "This worker has the GPU role, but %s. Set PROVENANCE['DEVICE'] to 'cuda' to make that an "
                "error, or to 'cpu' if it is meant.",
                why_no_gpu(),
            )
        can_serve = self._follow_serving_index()
        self.engine.warm_up()
        if can_serve and self.role != Role.CPU:
            self.library.catch_up()

    def step(self) -> bool:
        """Do one batch of the most pressing work. False if there was none."""
        reset_queries()  # Under DEBUG, Django would keep thousands, with the previews in them.
        self._report_in()
        if not self._follow_serving_index():  # Nothing can be analysed until the new index is whole.
            return self.role != Role.GPU and self._upgrade.step()
        agenda = dict(enumerate(self._agenda()))
        overdue_first = sorted(agenda, key=lambda at: self._passed_over[at] < agenda[at].patience)
        self._passed_over.update(agenda.keys())
        for at in overdue_first:
            self._passed_over[at] = 0
            if any(
                work() for role, work in agenda[at].works if role == Role.ALL or self.role in (Role.ALL, role)
            ):
                return True
        return False

    def _agenda(self) -> list[_Turn]:
        """People who are waiting, then uploads, then long files, then the backlog, then an upgrade."""
        search = Role.GPU, partial(self._search, Query.objects.unfinished(), 1, answer_query)
        flags = Role.CPU, update_cases
        new, recheck, read_parts, match, match_parts, place = self._stages(urgent=True)
        missing = Asset.objects.filter(state=Asset.State.MISSING).order_by("available_at")
        return [
            *(_Turn([work], _UPLOADS_PATIENCE) for work in (search, flags, new, recheck, match, place)),
            _Turn([match_parts, read_parts], _UPLOADS_PATIENCE),
            # Earlier stages go first, so that a scan searches a full index and rebuilds each family once.
            _Turn(self._stages(urgent=False), _BACKLOG_PATIENCE),
            _Turn([(Role.CPU, partial(self._work, missing, _READ_AT_ONCE, read_assets))], _BACKLOG_PATIENCE),
            _Turn([(Role.CPU, self._upgrade_if_idle)], _BACKLOG_PATIENCE),
        ]

    def _stages(self, *, urgent: bool) -> list[tuple[Role, Work]]:
        # SQLite uses no index for a bare boolean, which is what `urgent=urgent` would become.
        assets, contents = (
            Asset.objects.filter(urgent__in=[urgent]),
            Content.objects.filter(urgent__in=[urgent]),
        )
        reading = contents.filter(stage=Content.Stage.READING)
        # A GPU describes a backlog sooner, and must not be kept from searches by single uploads.
        reader = Role.CPU if urgent else Role.ALL
        return [
            *(
                (reader, partial(self._work, assets.filter(state=state), _READ_AT_ONCE, read_assets))
                for state in Asset.UNFINISHED
            ),
            (Role.CPU, lambda: self._work(self._parts.in_turn(reading), 1, self._parts.read)),
            *(
                (
                    Role.GPU,
                    partial(self._search, contents.filter(stage=stage), MATCHED_AT_ONCE, match_contents),
                )
                for stage in (Content.Stage.MATCHING, Content.Stage.MATCHING_PARTS)
            ),
            (
                Role.CPU,
                partial(
                    self._work, contents.filter(stage=Content.Stage.PLACING), _PLACED_AT_ONCE, place_contents
                ),
            ),
        ]

    def _upgrade_if_idle(self) -> bool:
        """An upgrade adds to the backlog, so it waits until that is worked off."""
        backlog = (model.objects.in_progress().available().filter(urgent=False) for model in (Asset, Content))
        return not any(rows.exists() for rows in backlog) and self._upgrade.step()

    def _search[J: Job](self, waiting: QuerySet[J], most: int, stage: Stage[J]) -> bool:
        """Loading a large index must not count against a batch's time limit."""
        if not waiting.exists():
            return False
        self.library.catch_up()
        return self._work(waiting, most, stage)

    def _work[J: Job](self, waiting: QuerySet[J], most: int, stage: Stage[J]) -> bool:
        with leased(waiting, most) as lease:
            if lease:
                stage(lease, self.engine, self.library)
        return lease is not None

    def _follow_serving_index(self) -> bool:
        """False if another architecture or trunk made it, or if its weights are damaged."""
        serving = Generation.objects.values_list("pk", flat=True).get(serving=True)
        if serving not in (self.library.generation, self._foreign_generation):
            try:
                self.engine, self.library = serving_engine(self.role.device())
            except NoWorker, MissingWeights:
                self._foreign_generation = serving
        return serving != self._foreign_generation

    def _report_in(self) -> None:
        if time.monotonic() >= self._next_heartbeat:
            self._next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
            with exclusively():
                WorkerHeartbeat.objects.update_or_create(
                    {"device": str(self.engine.device)}, host=socket.gethostname(), role=self.role
                )
                WorkerHeartbeat.objects.filter(seen_at__lt=timezone.now() - _HEARTBEATS_KEPT).delete()
            drop_expired()
