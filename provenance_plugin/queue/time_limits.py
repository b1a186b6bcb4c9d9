"""Bounds the wait for an outside server."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from django.db import connections


def within[T](seconds: float, work: Callable[[], T]) -> T:
    """Raises `TimeoutError` after `seconds`, and leaves `work` to a thread that cannot delay the exit.

    A socket's own timeout is not enough: it starts again with each byte, and does not cover a name lookup.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)
        finally:
            connections.close_all()

    threading.Thread(target=run, name="provenance-call", daemon=True).start()
    return outcome.result(seconds)
