"""Opens AVIF within libavif's limits, and not the host's."""

import re
import struct
from typing import Any, BinaryIO

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from ..core.errors import UnreadablePicture
from ..core.reasons import Reason

_MOST_PIXELS, _LONGEST_SIDE = 16_384**2, 32_768  # libavif's limits, which Pillow has no way to raise
_SIZE_BOX = rb"\0\0\0\x14ispe\0\0\0\0(.{8})"


def open_avif(file: BinaryIO) -> Image.Image:
    try:
        source = AvifImageFile(file)
    except SyntaxError:
        _check_sizes(file)
        raise
    source._decoder = _AvifDecoder(source._decoder)
    return source


def _check_sizes(file: BinaryIO) -> None:
    """libavif reports a picture over its limits just as it does a damaged one."""
    file.seek(0)
    for box in re.findall(_SIZE_BOX, file.read(1 << 16), re.DOTALL):
        width, height = struct.unpack(">II", box)
        if width * height > _MOST_PIXELS or max(width, height) > _LONGEST_SIDE:
            raise UnreadablePicture(
                Reason.AVIF_TOO_LARGE.format(
                    width=width, height=height, limit=_MOST_PIXELS // 10**6, side=f"{_LONGEST_SIDE:,}"
                )
            )


class _AvifDecoder:
    """From Pillow 13.1 on, each frame is asked for with the host's limit. Zero leaves libavif its own."""

    def __init__(self, pillows: Any) -> None:
        self._pillows = pillows

    def get_frame(self, index: int, *limits: int) -> Any:
        return self._pillows.get_frame(index, *(0 for _ in limits))
