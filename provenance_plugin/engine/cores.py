"""Keeps the CPU's cores busy with our work."""

import ctypes
import math
import os
import platform
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")
_MOST_CORES = 16  # each costs a subprocess, and a container may see far more than it is allowed to use
_MALLOC_OPTIONS = {-1: 128, -2: 64, -3: 32}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, in MB


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_CORES)


def shared_out(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Batches of `size`, with the last round made smaller so that all cores finish together."""
    whole = len(items) - len(items) % (size * core_count())
    last_size = max(1, math.ceil((len(items) - whole) / core_count()))
    starts = [*range(0, whole, size), *range(whole, len(items), last_size), len(items)]
    return [items[start:stop] for start, stop in pairwise(starts)]


def keep_freed_memory() -> None:
    """glibc hands each large array back to the kernel, and faulting it in again costs a tenth of our time."""
    if platform.libc_ver()[0] == "glibc":
        for option, megabytes in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, megabytes << 20)
