"""The Celery tasks. Hosts find them with `autodiscover_tasks`."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from celery import shared_task
from django.db import close_old_connections

from .conf import config
from .queue.dispatch import ANALYSE_TASK, TASK_TIME_LIMITS, VERIFY_TASK, Role, wake_workers
from .queue.status import has_work_for
from .worker import start_worker
from .worker.background import Background

if TYPE_CHECKING:
    from .worker.loop import Worker

_TURN_SECONDS = 20
_WAKE_SECONDS = 1


@shared_task(name=ANALYSE_TASK, ignore_result=True, **TASK_TIME_LIMITS)  # type: ignore[untyped-decorator]
def analyse_pending() -> None:
    _run(Role.CPU if config().gpu_queue else Role.ALL)


@shared_task(name=VERIFY_TASK, ignore_result=True, **TASK_TIME_LIMITS)  # type: ignore[untyped-decorator]
def verify_pending() -> None:
    """Only sent if PROVENANCE["GPU_QUEUE"] is set."""
    _run(Role.GPU)


def _run(role: Role) -> None:
    """Works in a thread, where the signals by which Celery interrupts a task cannot land.

    An import of torch that is cut short can never be repeated. The one thread also keeps tasks from
    sharing the engine under the `threads` pool.
    """
    _start_background(role)
    _thread().submit(_take_turn_with_connections, role).result()


@cache
def _thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "provenance-task")


@cache
def _start_background(role: Role) -> None:
    Background(role).start()


def _take_turn_with_connections(role: Role) -> None:
    """Celery drops stale connections around each task, but only those of the task's own thread."""
    close_old_connections()
    try:
        _take_turn(role)
    finally:
        close_old_connections()


@cache
def _worker(role: Role) -> Worker:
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
        other = Role.GPU if role == Role.CPU else Role.CPU
        if has_work_for(other):
            wake_workers(other)
