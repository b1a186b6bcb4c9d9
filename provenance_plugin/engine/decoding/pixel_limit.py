"""Holds the files that we read to our own pixel limit, and all others to the host's.

Pillow has one limit for the whole process, too low for a master scan, and its readers check it themselves.
Raising it, even briefly, would leave the host's other threads unguarded.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, BinaryIO

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from ..errors import UnreadablePicture
from ..limits import MOST_PIXELS
from ..records import Size

_is_our_file = ContextVar("is_our_file", default=False)
_pillows_check = Image._decompression_bomb_check


def check_pixels(size: Size) -> None:
    if math.prod(size) > MOST_PIXELS:
        raise UnreadablePicture(
            f"too large: {size[0]} by {size[1]} pixels is over {MOST_PIXELS // 10**6} megapixels"
        )


@contextmanager
def our_pixel_limit() -> Iterator[None]:
    """For this thread alone."""
    token = _is_our_file.set(True)
    try:
        yield
    finally:
        _is_our_file.reset(token)


def open_avif(file: BinaryIO) -> Image.Image:
    source = AvifImageFile(file)
    source._decoder = _AvifDecoder(source._decoder)
    return source


class _AvifDecoder:
    """From Pillow 13.1 on, each frame is asked for with the host's limit. Zero leaves libavif its own."""

    def __init__(self, pillows: Any) -> None:
        self._pillows = pillows

    def get_frame(self, index: int, *limits: int) -> Any:
        return self._pillows.get_frame(index, *(0 for _ in limits))


def _check_for_either(size: Size, **options: Any) -> None:
    if _is_our_file.get():
        check_pixels(size)
    else:
        _pillows_check(size, **options)


Image._decompression_bomb_check = _check_for_either
