"""What Celery's task, `provenance_worker` and `provenance_scan` all run."""

import socket
import time
from collections.abc import Callable
from functools import partial

from django.db.models import QuerySet

from ..conf import config
from ..engine.records import MethodName
from ..engine.stages import Engine
from ..models import Asset, Content, WorkerSighting, exclusively
from .leases import J, Lease, leased
from .library import DatabaseLibrary
from .matching import match_contents
from .placing import place_contents
from .reading import read_assets

_SIGHTING_SECONDS = 60


class Worker:
    def __init__(self) -> None:
        self.engine = Engine(config().weights, MethodName(config().method))
        self._library = DatabaseLibrary(self.engine.version)
        self._next_sighting = 0.0
        outdated = Content.objects.exclude(version=self.engine.version)
        if outdated.exists():
            with exclusively():
                Asset.objects.filter(content__in=outdated).read_again(urgent=False)

    def step(self) -> bool:
        """Do one batch, uploads before backlog. False if there was nothing to do."""
        self._report_in()
        read = partial(read_assets, engine=self.engine)
        match = partial(match_contents, engine=self.engine, library=self._library)
        place = partial(place_contents, engine=self.engine)
        # Earlier stages go first, so that a scan searches a full index and rebuilds each family once.
        return any(
            _work(Asset.objects.filter(state=Asset.State.PENDING, urgent=urgent), 32, read)
            or _work(Content.objects.filter(stage=Content.Stage.MATCHING, urgent=urgent), 24, match)
            or _work(Content.objects.filter(stage=Content.Stage.PLACING, urgent=urgent), 100, place)
            for urgent in (True, False)
        )

    def _report_in(self) -> None:
        if time.monotonic() >= self._next_sighting:
            self._next_sighting = time.monotonic() + _SIGHTING_SECONDS
            with exclusively():
                WorkerSighting(socket.gethostname(), self.engine.device).save()


def _work(waiting: QuerySet[J], most: int, stage: Callable[[Lease[J]], None]) -> bool:
    with leased(waiting, most) as lease:
        if lease:
            stage(lease)
    return lease is not None
