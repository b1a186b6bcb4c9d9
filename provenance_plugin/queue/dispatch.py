"""Tells Celery workers that there is work. The work itself is rows, so a lost message loses nothing."""

import logging
import sys
import threading
from enum import StrEnum
from functools import partial
from typing import Any

from ..conf import config
from ..engine.core.records import DeviceChoice
from .time_limits import within

ANALYSE_TASK = "provenance_plugin.analyse_pending"
VERIFY_TASK = "provenance_plugin.verify_pending"
# Celery takes None and 0 to mean the host's limits, so ours are a day. TIME_LIMIT_SECONDS ends a hung batch.
TASK_TIME_LIMITS = {"soft_time_limit": 86_400, "time_limit": 86_460}
_SEND_SECONDS = 4
# These end a call that has been given up on. The first two are Redis's names, and the others AMQP's.
_SOCKET_TIMEOUTS = ("socket_connect_timeout", "socket_timeout", "read_timeout", "write_timeout")
_TRANSPORT_OPTIONS = {"max_retries": 0, **dict.fromkeys(_SOCKET_TIMEOUTS, 2)}


class Role(StrEnum):
    """Which stages a worker takes."""

    ALL = "all"
    CPU = "cpu"  # reading, rebuilding and notifying
    GPU = "gpu"  # searching, verifying and describing a backlog; only these workers hold the index

    def device(self) -> DeviceChoice:
        """Workers share their settings, and those that only assist a GPU need none themselves."""
        choice = DeviceChoice(config().device)
        return DeviceChoice.AUTO if (self, choice) == (Role.CPU, DeviceChoice.CUDA) else choice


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
    """Whether a message can reach another process. Eager tasks and the in-memory transport cannot."""
    if _celery_app is None or _celery_app.conf.task_always_eager:
        return False
    url = _celery_app.conf.broker_url
    return bool(url) and not str(url).startswith("memory:")


def wake_workers(role: Role = Role.ALL) -> None:
    """Returns at once. However slow the broker, one message is in flight and at most one of a kind waits."""
    task = VERIFY_TASK if role == Role.GPU and config().gpu_queue else ANALYSE_TASK
    if has_broker() and _may_queue[task].acquire(blocking=False):
        # It is no daemon, so that a script that saves a row and ends still sends its message.
        threading.Thread(target=_send_in_turn, args=[task], name="provenance-wake", daemon=False).start()


def _send_in_turn(task: str) -> None:
    with _sending:
        _may_queue[task].release()
        try:
            within(_SEND_SECONDS, partial(_send, task))
        except Exception as error:
            logger.warning("Could not wake a worker (%r); the work waits for the next wake-up.", error)


def _send(task: str) -> None:
    route = {"queue": config().gpu_queue} if task == VERIFY_TASK else {}
    with _celery_app.connection_for_write(transport_options=_TRANSPORT_OPTIONS) as connection:
        _celery_app.send_task(
            task, connection=connection, retry=False, ignore_result=True, **TASK_TIME_LIMITS, **route
        )
