"""Opens JPEG files, and mends those whose picture is whole but whose end marker is missing."""

import hashlib
import io
import re
from typing import BinaryIO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

_END_OF_IMAGE, _START_OF_SCAN = b"\xff\xd9", 0xDA
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # compressed data holds only stuffed bytes and restarts
_BETWEEN_SCANS = {0xC4, 0xDA, 0xDB, 0xDD}  # Huffman tables, a scan, quantisation tables, a restart interval
_SCAN_HEADERS = {8, 10, 12, 14}  # their lengths, for one to four channels
_FILLERS = b"\x00" * 64, b"\xad" * 64


def with_end_marker(file: BinaryIO) -> Image.Image:
    """Phones write such files, often with a video straight after. One that is cut short stays refused.

    The decoder makes up what is missing from a filler, so two fillers agree only if nothing is missing.
    """
    file.seek(0)
    data = file.read()
    data = data[: _end_of_scans(data)].removesuffix(b"\xff")
    pictures = {
        hashlib.sha256(JpegImageFile(io.BytesIO(data + filler + _END_OF_IMAGE)).tobytes()).digest()
        for filler in _FILLERS
    }
    if len(pictures) > 1:
        raise ValueError("its picture is incomplete")
    return JpegImageFile(io.BytesIO(data + _END_OF_IMAGE))


def _end_of_scans(data: bytes) -> int:
    at, has_scan = 2, False
    while marker := _MARKER.search(data, at):
        kind, length = marker[0][1], int.from_bytes(data[marker.end() : marker.end() + 2])
        at = marker.end() + length
        is_sound = length in _SCAN_HEADERS if kind == _START_OF_SCAN else data[at : at + 1] == b"\xff"
        if has_scan and not (kind in _BETWEEN_SCANS and is_sound):  # a trailer can look like a marker
            return marker.start()
        has_scan |= kind == _START_OF_SCAN
    return len(data)
