import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Finished(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(*command: str | Path, environment: Mapping[str, str] | None = None) -> Finished:
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        env=os.environ | dict(environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return Finished(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def say(title: str, figure: str) -> None:
    print(f"  {title}: {figure}", flush=True)


def say_spread(title: str, times: Sequence[float]) -> None:
    median, slow = np.quantile(times, (0.5, 0.95)) * 1e3
    say(title, f"median {median:.1f} ms, 95% within {slow:.1f} ms, of {len(times)}")
