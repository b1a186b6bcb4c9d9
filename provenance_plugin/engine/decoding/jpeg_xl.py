"""Reads a JPEG XL file's size from its header, which Pillow's plugin tells only after decoding it all."""

import io
import struct
from typing import BinaryIO

from ..records import Size

_SIDE_BITS = (9, 13, 18, 30)
_ASPECT_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_SIGNATURE = b"\xff\x0a"


def declared_size(file: BinaryIO) -> Size:
    _seek_codestream(file)
    bits = int.from_bytes(file.read(11).removeprefix(_SIGNATURE), "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take(_SIDE_BITS[take(2)]) + 1

    is_small = take(1)
    height, ratio = side(), _ASPECT_RATIOS[take(3)]
    return height * ratio[0] // ratio[1] if ratio else side(), height


def _seek_codestream(file: BinaryIO) -> None:
    file.seek(0)
    is_bare = file.read(2) == _SIGNATURE
    file.seek(0)
    while not is_bare:
        start = file.tell()
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            (length,) = struct.unpack(">Q", file.read(8))
        if kind in (b"jxlc", b"jxlp"):
            file.seek(4 * (kind == b"jxlp"), io.SEEK_CUR)  # past the number of this part
            return
        if not 8 <= length < 1 << 40:
            raise ValueError("no picture data")
        file.seek(start + length)
