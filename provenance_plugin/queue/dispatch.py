"""Tells Celery workers that there is work. The work itself is rows, so a lost message loses nothing."""

import logging
import sys
import threading
from enum import StrEnum
from typing import Any

from ..conf import config

ANALYSE_TASK = "provenance_plugin.analyse_pending"
VERIFY_TASK = "provenance_plugin.verify_pending"


class Role(StrEnum):
    """Which stages a worker takes."""

    ALL = "all"
    CPU = "cpu"  # reading, rebuilding and notifying
    GPU = "gpu"  # searching and verifying; only these workers hold the index


logger = logging.getLogger(__name__)
_celery_app: Any = None
_may_queue = {task: threading.Lock() for task in (ANALYSE_TASK, VERIFY_TASK)}
_sending = threading.Lock()


def remember_celery_app() -> None:
    """Call at start-up: Celery's current application is known only to the thread that made it."""
    global _celery_app
    if "celery" in sys.modules:  # a host that has an application has imported it by now
        _celery_app = sys.modules["celery"].current_app._get_current_object()


def has_broker() -> bool:
    return _celery_app is not None and bool(_celery_app.conf.broker_url)


def wake_workers(role: Role = Role.ALL) -> None:
    """Returns at once. However slow the broker, one message is in flight and at most one of a kind waits."""
    task = VERIFY_TASK if role == Role.GPU and config().gpu_queue else ANALYSE_TASK
    if has_broker() and _may_queue[task].acquire(blocking=False):
        threading.Thread(target=_send, args=[task], name="provenance-wake").start()


def _send(task: str) -> None:
    with _sending:
        _may_queue[task].release()
        route = {"queue": config().gpu_queue} if task == VERIFY_TASK else {}
        try:
            with _celery_app.connection_for_write(transport_options={"max_retries": 0}) as connection:
                _celery_app.send_task(task, connection=connection, retry=False, ignore_result=True, **route)
        except Exception as error:
            logger.warning("Could not wake a worker (%s); the work waits for the next wake-up.", error)
