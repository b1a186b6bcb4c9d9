"""Holds the files that we read to our own pixel limit, and all others to the host's.

Pillow has one limit for the whole process, too low for a master scan, and its readers check it themselves.
Raising it, even briefly, would leave the host's other threads unguarded.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from PIL import Image

from ..core.errors import UnreadablePicture
from ..core.reasons import Reason
from ..core.records import Size
from .limits import MOST_PIXELS

_is_our_file = ContextVar("is_our_file", default=False)
_pillows_check = Image._decompression_bomb_check


def check_pixels(size: Size) -> None:
    if math.prod(size) > MOST_PIXELS:
        raise UnreadablePicture(
            Reason.TOO_MANY_PIXELS.format(width=size[0], height=size[1], limit=MOST_PIXELS // 10**6)
        )


@contextmanager
def our_pixel_limit() -> Iterator[None]:
    """For this thread alone."""
    token = _is_our_file.set(True)
    try:
        yield
    finally:
        _is_our_file.reset(token)


def _check_for_either(size: Size, **options: Any) -> None:
    if _is_our_file.get():
        check_pixels(size)
    else:
        _pillows_check(size, **options)


Image._decompression_bomb_check = _check_for_either
