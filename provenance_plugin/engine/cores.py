"""Keeps the CPU's cores busy with our work, and not with managing memory."""

import ctypes
import gc
import math
import os
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")
_MOST_CORES = 16  # each costs a subprocess, and a container may see far more than it is allowed to use
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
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
    if _GLIBC:
        for option, megabytes in _MALLOC_OPTIONS.items():
            _GLIBC.mallopt(option, megabytes << 20)


def release_freed_memory() -> None:
    """What one thread has freed is of no use to another, so a very large picture's must go back."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


@contextmanager
def quick_imports() -> Iterator[None]:
    """torch's import makes many objects and no garbage, so the collector need never look at them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
