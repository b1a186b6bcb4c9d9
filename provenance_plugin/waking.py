"""Tells Celery workers that there is work. The work itself is rows, so a lost message loses nothing."""

import logging
import sys
import threading
from typing import Any

TASK_NAME = "provenance_plugin.analyse_pending"

logger = logging.getLogger(__name__)
_celery_app: Any = None
_may_queue = threading.Lock()
_sending = threading.Lock()


def remember_celery_app() -> None:
    """Call at start-up: Celery's current application is known only to the thread that made it."""
    global _celery_app
    if "celery" in sys.modules:  # a host that has an application has imported it by now
        _celery_app = sys.modules["celery"].current_app._get_current_object()


def has_broker() -> bool:
    return _celery_app is not None and bool(_celery_app.conf.broker_url)


def wake_workers() -> None:
    """Returns at once. However slow the broker, one message is in flight and at most one waits."""
    if has_broker() and _may_queue.acquire(blocking=False):
        threading.Thread(target=_send, name="provenance-wake").start()


def _send() -> None:
    with _sending:
        _may_queue.release()
        try:
            with _celery_app.connection_for_write(transport_options={"max_retries": 0}) as connection:
                _celery_app.send_task(TASK_NAME, connection=connection, retry=False, ignore_result=True)
        except Exception as error:
            logger.warning("Could not wake a worker (%s); the work waits for the next wake-up.", error)
