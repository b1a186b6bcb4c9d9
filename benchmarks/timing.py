import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple


class Finished(NamedTuple):
    seconds: float
    megabytes_by_fifths: list[
        float
    ]  # its and its children's peak memory, as it stood after each fifth of its time
    output: str
    cpu_seconds: float  # with the children that it waited for


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(*command: str | Path, environment: Mapping[str, str] | None = None) -> Finished:
    peaks, start, cpu_start = [0.0], time.perf_counter(), _cpu_of_children()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            command, env=os.environ | dict(environment or {}), stdout=output, stderr=errors
        )
        # With a timeout, `wait` would poll, and blur short times.
        waiter = threading.Thread(target=process.wait)
        waiter.start()
        while waiter.is_alive():
            peaks.append(max(peaks[-1], _peak_with_children(process.pid)))
            waiter.join(0.1)
        elapsed = time.perf_counter() - start
        for file in (output, errors):
            file.seek(0)
        if process.returncode:
            sys.exit(errors.read())
        by_fifths = [peaks[(len(peaks) - 1) * fifth // 5] for fifth in range(1, 6)]
        return Finished(elapsed, by_fifths, output.read(), _cpu_of_children() - cpu_start)


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _peak_with_children(pid: int) -> float:
    children = []
    with suppress(OSError):  # it has just ended
        for thread in Path(f"/proc/{pid}/task").iterdir():
            children += (thread / "children").read_text().split()
    peak = 0.0
    for process in [str(pid), *children]:
        with suppress(OSError):
            peak += megabytes("VmHWM", process)
    return peak


def megabytes(field: str, process: int | str = "self") -> float:
    found = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[0]) / 1024 if found else 0


def slow_end(times: Sequence[float]) -> float:
    """What 95% are within."""
    return quantiles(times, n=20, method="inclusive")[-1]


def say(title: str, figure: str) -> None:
    print(f"  {title}: {figure}", flush=True)


def say_spread(title: str, times: Sequence[float]) -> None:
    say(
        title,
        f"median {median(times) * 1e3:.1f} ms, 95% within {slow_end(times) * 1e3:.1f} ms, of {len(times)}",
    )
