"""Opens JPEG XL by pillow-jxl's decoder. Its Pillow plugin fails from Pillow 13.1 on."""

import io
import re
import struct
from typing import BinaryIO

from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from ..core.records import Size
from .pixel_limit import check_pixels

_SIDE_BITS = (9, 13, 18, 30)
_ASPECT_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_SIGNATURE = b"\xff\x0a"
# An EXIF box should open with the offset of this, but not all encoders write one.
_FROM_TIFF_HEADER = re.compile(rb"(II\*\0|MM\0\*).*", re.DOTALL)


def open_jpeg_xl(file: BinaryIO) -> Image.Image:
    from pillow_jxl import Decoder

    check_pixels(declared_size(file))
    file.seek(0)
    holds_a_jpeg, header, data, profile, boxes = Decoder()(file.read())
    if holds_a_jpeg:
        return JpegImageFile(io.BytesIO(data))
    mode = "F" if header.mode == "F;16" else header.mode  # it gives half floats as whole ones
    source = Image.frombytes(mode, (header.width, header.height), bytes(data))
    for box in boxes:
        if box.box_type == b"Exif" and (exif := _FROM_TIFF_HEADER.search(box.data)):
            source.info["exif"] = exif[0]
    source.info["icc_profile"] = bytes(profile)
    source.getexif().pop(ExifTags.Base.Orientation, None)  # the decoder has turned the picture already
    return source


def declared_size(file: BinaryIO) -> Size:
    """From the header. The decoder tells it only after decoding it all."""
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
