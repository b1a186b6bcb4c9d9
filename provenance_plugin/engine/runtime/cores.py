"""Shares work out among the CPU's cores."""

import math
import os
from collections.abc import Sequence
from itertools import pairwise

_MOST_CORES = 16  # each costs a subprocess, and a container may see far more than it is allowed to use


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_CORES)


def shared_out[T](items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Batches of `size`, with the last round made smaller so that all cores finish together."""
    whole = len(items) - len(items) % (size * core_count())
    last_size = max(1, math.ceil((len(items) - whole) / core_count()))
    starts = [*range(0, whole, size), *range(whole, len(items), last_size), len(items)]
    return [items[start:stop] for start, stop in pairwise(starts)]
