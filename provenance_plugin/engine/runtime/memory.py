"""Tunes the allocator and the garbage collector. Only a process that is ours may be tuned."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_MALLOC_OPTIONS = {-1: 128, -2: 64, -3: 32}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, in MB
_is_ours = False


def tune_process() -> None:
    """Call it at the start of a program of ours, and never in a host's web process or Celery worker.

    glibc hands each large array back to the kernel, and faulting it in again costs a tenth of our time.
    """
    global _is_ours
    _is_ours = True
    if _GLIBC:
        for option, megabytes in _MALLOC_OPTIONS.items():
            _GLIBC.mallopt(option, megabytes << 20)


def release_freed_memory() -> None:
    """One thread cannot reuse what another has freed, so memory is handed back after heavy work."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


@contextmanager
def quick_imports() -> Iterator[None]:
    """torch's import makes many objects and no garbage, so in a tuned process the collector skips them."""
    if not _is_ours:
        yield
        return
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
