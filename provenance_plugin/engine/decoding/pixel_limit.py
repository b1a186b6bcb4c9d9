"""Holds the files that we read to our own pixel limit, and all others to the host's.

Pillow has one limit for the whole process, too low for a master scan, and its readers check it themselves.
Raising it, even briefly, would leave the host's other threads unguarded.
"""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, BinaryIO

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from ..errors import UnreadablePicture
from ..limits import MOST_PIXELS
from ..records import Size

_AVIF_PIXELS, _AVIF_SIDE = 16_384**2, 32_768  # libavif's own limits, which Pillow has no way to raise
_AVIF_SIZE_BOX = rb"\0\0\0\x14ispe\0\0\0\0(.{8})"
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
    try:
        source = AvifImageFile(file)
    except SyntaxError:
        _check_avif_sizes(file)
        raise
    source._decoder = _AvifDecoder(source._decoder)
    return source


def _check_avif_sizes(file: BinaryIO) -> None:
    """libavif reports a picture over its limits just as it does a damaged one."""
    file.seek(0)
    for box in re.findall(_AVIF_SIZE_BOX, file.read(1 << 16), re.DOTALL):
        width, height = struct.unpack(">II", box)
        if width * height > _AVIF_PIXELS or max(width, height) > _AVIF_SIDE:
            raise UnreadablePicture(
                f"too large: {width} by {height} pixels is over the limit for AVIF, "
                f"{_AVIF_PIXELS // 10**6} megapixels and {_AVIF_SIDE:,} pixels a side"
            )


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
