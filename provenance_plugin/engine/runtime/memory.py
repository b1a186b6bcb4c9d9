"""Tunes the allocator and the garbage collector. Only a process that is ours may be tuned."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_MALLOC_OPTIONS = {-1: 128, -2: 64, -3: 32}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, in MB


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
