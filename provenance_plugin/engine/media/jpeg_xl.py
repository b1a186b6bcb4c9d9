"""Opens JPEG XL by pillow-jxl's decoder. Its Pillow plugin fails from Pillow 13.1 on."""

import io
import re
import struct
from typing import BinaryIO

from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from ..core.records import Size

_ASPECT_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_SIGNATURE = b"\xff\x0a"
# An EXIF box should open with the offset of this, but not all encoders write one.
_FROM_TIFF_HEADER = re.compile(rb"(II\*\0|MM\0\*).*", re.DOTALL)


def open_jpeg_xl(file: BinaryIO) -> Image.Image:
    from pillow_jxl import Decoder

    bit_depth = read_header(file)[1]
    file.seek(0)
    holds_a_jpeg, header, data, profile, boxes = Decoder()(file.read())
    if holds_a_jpeg:
        return JpegImageFile(io.BytesIO(data))
    mode = "F" if header.mode == "F;16" else header.mode  # it gives half floats as whole ones
    source = Image.frombytes(mode, (header.width, header.height), bytes(data))
    for box in boxes:
        if box.box_type == b"Exif" and (exif := _FROM_TIFF_HEADER.search(box.data)):
            source.info["exif"] = exif[0]
        elif box.box_type == b"xml ":
            source.info["xmp"] = bytes(box.data)
    source.info["icc_profile"], source.info["bit_depth"] = bytes(profile), bit_depth
    source.getexif().pop(ExifTags.Base.Orientation, None)  # the decoder has turned the picture already
    return source


def read_header(file: BinaryIO) -> tuple[Size, int]:
    """The size and the bit depth. The decoder tells the size only after decoding, and the depth never."""
    _seek_codestream(file)
    bits = int.from_bytes(file.read(64).removeprefix(_SIGNATURE), "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def number(*forms: tuple[int, int]) -> int:
        """Two bits choose among four forms, each an offset and a count of further bits."""
        offset, count = forms[take(2)]
        return offset + take(count)

    def size() -> Size:
        def side() -> int:
            return 8 * (take(5) + 1) if is_small else number((1, 9), (1, 13), (1, 18), (1, 30))

        is_small = take(1)
        height, ratio = side(), _ASPECT_RATIOS[take(3)]
        return height * ratio[0] // ratio[1] if ratio else side(), height

    declared = size()
    if take(1):  # all defaults
        return declared, 8
    if take(1):  # extra fields: an orientation, then optionally a display size, a preview and an animation
        take(3)
        if take(1):
            size()
        if take(1):
            forms = (
                ((16, 0), (32, 0), (1, 5), (33, 9)) if take(1) else ((1, 6), (65, 8), (321, 10), (1345, 12))
            )
            number(*forms)
            if not take(3):
                number(*forms)
        if take(1):
            number((100, 0), (1000, 0), (1, 10), (1, 30))
            number((1, 0), (1001, 0), (1, 8), (1, 10))
            number((0, 0), (0, 3), (0, 16), (0, 32))
            take(1)
    common = (32, 16, 24) if take(1) else (8, 10, 12)  # for floating point, and for integers
    return declared, number(*((depth, 0) for depth in common), (1, 6))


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
