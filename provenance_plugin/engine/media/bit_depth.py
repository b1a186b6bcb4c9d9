"""Reads how many bits a file stores for each sample. Pillow's mode does not say: it opens 48 bits as RGB."""

import re
from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

_HEADER_BYTES = 1 << 16
_PNG_DEPTH_AT = 24
# The component's depth less one: in a JP2 file's image header box, or in a bare codestream's SIZ segment.
_JPEG_2000_DEPTH = re.compile(rb"(?:ihdr.{10}|\xff\x4f\xff\x51.{38})([^\xff])", re.DOTALL)
_AV1_FLAGS = re.compile(rb"av1C\x81.(.)", re.DOTALL)
_AV1_HIGH_DEPTH, _AV1_TWELVE_BITS = 0x40, 0x20


def bit_depth_of(file: BinaryIO, name: str, source: Image.Image) -> int:
    """A palette's depth is that of its colours, however few bits index them."""
    if "bit_depth" in source.info:  # our own readers and pillow-heif state it
        return int(source.info["bit_depth"])
    if source.mode in ("1", "P", "PA"):
        return 1 if source.mode == "1" else 8
    if isinstance(source, TiffImageFile):
        return int(max(source.tag_v2.get(Tag.BitsPerSample, (1,))))
    if name not in ("PNG", "JPEG 2000", "AVIF"):
        return 8
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    if name == "PNG":
        return header[_PNG_DEPTH_AT]
    if name == "JPEG 2000":
        return (found[1][0] & 0x7F) + 1 if (found := _JPEG_2000_DEPTH.search(header)) else 8
    flags = found[1][0] if (found := _AV1_FLAGS.search(header)) else 0
    return 12 if flags & _AV1_TWELVE_BITS else 10 if flags & _AV1_HIGH_DEPTH else 8
