"""The Celery tasks. Hosts find them with `autodiscover_tasks`."""

import time
from functools import cache
from typing import TYPE_CHECKING

from celery import shared_task

from .conf import config
from .models import Content
from .queue.dispatch import ANALYSE_TASK, VERIFY_TASK, Role, wake_workers
from .worker import start_worker

if TYPE_CHECKING:
    from .worker.loop import Worker

_TURN_SECONDS = 20
_WAKE_SECONDS = 1


@shared_task(name=ANALYSE_TASK, ignore_result=True)  # type: ignore[untyped-decorator]
def analyse_pending() -> None:
    _take_turn(Role.CPU if config().gpu_queue else Role.ALL)


@shared_task(name=VERIFY_TASK, ignore_result=True)  # type: ignore[untyped-decorator]
def verify_pending() -> None:
    """Only sent if PROVENANCE["GPU_QUEUE"] is set."""
    _take_turn(Role.GPU)


@cache
def _worker(role: Role) -> "Worker":
    worker = start_worker(role)
    worker.warm_up()
    return worker


def _take_turn(role: Role) -> None:
    """Work until nothing is pending, or hand over to a new message so that the host's tasks get a turn."""
    worker = _worker(role)
    deadline, next_wake = time.monotonic() + _TURN_SECONDS, 0.0
    while worker.step():
        if time.monotonic() > next_wake:
            next_wake = time.monotonic() + _WAKE_SECONDS
            _wake_other_queue(role)
        if time.monotonic() > deadline:
            wake_workers(role)
            break
    _wake_other_queue(role)


def _wake_other_queue(role: Role) -> None:
    if role != Role.ALL:
        other, stage = (
            (Role.GPU, Content.Stage.MATCHING) if role == Role.CPU else (Role.CPU, Content.Stage.PLACING)
        )
        if Content.objects.filter(stage=stage).available().exists():
            wake_workers(other)
