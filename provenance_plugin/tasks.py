"""The one Celery task. Hosts find it with `autodiscover_tasks`."""

import time
from functools import cache
from typing import TYPE_CHECKING

from celery import shared_task

from .waking import TASK_NAME, wake_workers

if TYPE_CHECKING:
    from .pipeline.worker import Worker

_TURN_SECONDS = 20


@cache
def _worker() -> "Worker":
    # Imported here: neither a web process nor Celery's parent process may load torch or FAISS.
    from .pipeline.worker import Worker

    return Worker()


@shared_task(name=TASK_NAME, ignore_result=True)  # type: ignore[untyped-decorator]
def analyse_pending() -> None:
    """Work until nothing is pending, or hand over to a new message so that the host's tasks get a turn."""
    worker = _worker()
    deadline = time.monotonic() + _TURN_SECONDS
    while worker.step():
        if time.monotonic() > deadline:
            wake_workers()
            return
