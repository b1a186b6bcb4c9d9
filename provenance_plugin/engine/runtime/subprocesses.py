"""Lets a thread make a call in another process, out of the way of the interpreter's lock.

`multiprocessing` cannot serve: it refuses to start from Celery's prefork children, imports the caller's
`__main__` again, and leaves its processes behind when a worker is killed.
"""

import os
import pickle
import signal
import subprocess
import sys
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from ..core.errors import ProvenanceError
from .memory import tune_process

Process = subprocess.Popen[bytes]

_CUT_OFF = (BrokenPipeError, EOFError, pickle.UnpicklingError)  # the other end has died
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


class Caller(Protocol):
    """`operator.call`, or `Subprocesses.call`."""

    def __call__[**P, T](self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...


class Subprocesses:
    """As many as there are calls at once. They keep nothing between calls, and end when their pipes close."""

    def __init__(self) -> None:
        self._idle: list[Process] = []
        weakref.finalize(self, _stop_all, self._idle)

    def call[**P, T](self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`work` is sent by name. Keep torch out of its module, or each process will import it."""
        request = pickle.dumps((work, args, kwargs), pickle.HIGHEST_PROTOCOL)
        process = self._take()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except _CUT_OFF as broken:
            raise ProvenanceError(
                f"a subprocess died while comparing pictures (status {_stop(process)})"
            ) from broken
        self._idle.append(process)
        if error:
            raise error
        return result

    def _take(self) -> Process:
        with suppress(IndexError):
            while (process := self._idle.pop()).poll() is not None:
                _stop(process)
            return process
        return _start()


def _start() -> Process:
    # Celery imports from the working folder, and then takes that off the path.
    path = [*map(str, sys.path), str(Path(__file__).parents[2])]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(path)},
    )


def _stop(process: Process) -> int:
    process.kill()
    with suppress(BrokenPipeError):
        process.communicate()
    return process.wait()


def _stop_all(processes: list[Process]) -> None:
    for process in processes:
        _stop(process)


def _serve() -> None:
    tune_process()
    for number in (signal.SIGINT, signal.SIGTERM):  # the worker decides when to stop
        signal.signal(number, signal.SIG_IGN)
    with suppress(*_CUT_OFF), open(os.dup(1), "wb") as replies:  # noqa: PTH123
        os.dup2(2, 1)  # so that nothing printed gets among the replies
        while True:
            pickle.dump(_outcome(*pickle.load(sys.stdin.buffer)), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()


def _outcome(work: Callable[..., Any], args: Any, kwargs: Any) -> tuple[Any, Exception | None]:
    try:
        return work(*args, **kwargs), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error


if __name__ == "__main__":
    _serve()
