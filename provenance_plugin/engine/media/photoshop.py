"""Opens the merged picture of a PSD or PSB file. Pillow reads neither PSB nor 16 bits."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL import Image

from ..core.errors import UnreadablePicture
from ..core.reasons import Reason
from ..core.records import Size

_MODES = {
    0: "1",
    1: "L",
    2: "P",
    3: "RGB",
    4: "CMYK",
    7: "L",
    8: "L",
    9: "LAB",
}  # 7 and 8 are inks: the first
_ICC_PROFILE, _VERSION_INFO, _EXIF, _XMP = 1039, 1057, 1058, 1060  # the ids of image resources
_RAW, _RUN_LENGTHS = 0, 1
_MOST_RESOURCE_BYTES = 1 << 27
_GAMMA = 2.2  # 32-bit files hold linear light


@dataclass(frozen=True)
class Header:
    is_large: bool  # PSB, whose lengths are twice as wide
    channels: int
    size: Size
    bit_depth: int
    mode: str


def read_header(file: BinaryIO) -> Header:
    file.seek(0)
    version, channels, height, width, depth, mode = struct.unpack(">4xH6xHIIHH", file.read(26))
    if depth not in (1, 8, 16, 32) or not (width and height) or channels < Image.getmodebands(_MODES[mode]):
        raise ValueError("its header is invalid")
    return Header(version == 2, channels, (width, height), depth, _MODES[mode])


def open_photoshop(file: BinaryIO) -> Image.Image:
    """Further channels hold selections and transparency; the merged picture already lies on white."""
    header = read_header(file)
    palette, resources = _block(file), _resources(_block(file))
    if resources.get(_VERSION_INFO, b"")[4:5] == b"\0":
        raise UnreadablePicture(Reason.ONLY_LAYERS)
    file.seek(int.from_bytes(file.read(8 if header.is_large else 4)), io.SEEK_CUR)  # past the layers
    bands = [_band(plane, header) for plane in _planes(file, header)]
    source = Image.merge(header.mode, bands) if len(bands) > 1 else bands[0]
    if header.mode == "P":
        source.putpalette(np.frombuffer(palette, np.uint8).reshape(3, 256).T.tobytes())
    named = {"icc_profile": _ICC_PROFILE, "exif": _EXIF, "xmp": _XMP}
    source.info = {name: resources[key] for name, key in named.items() if key in resources}
    source.info |= {"photoshop": resources, "bit_depth": header.bit_depth}
    return source


def _block(file: BinaryIO) -> bytes:
    (length,) = struct.unpack(">I", file.read(4))
    if length > _MOST_RESOURCE_BYTES:
        raise ValueError("its resources are too long")
    return file.read(length)


def _resources(block: bytes) -> dict[int, bytes]:
    """Each has a signature, an id, a name and its data. The last two are padded to an even length."""
    found, at = {}, 0
    while at + 12 <= len(block):
        key, name_length = struct.unpack_from(">HB", block, at + 4)
        at += 6 + (name_length + 2) // 2 * 2
        length = int.from_bytes(block[at : at + 4])
        found[key] = block[at + 4 : at + 4 + length]
        at += 4 + length + length % 2
    return found


def _planes(file: BinaryIO, header: Header) -> Iterator[bytes]:
    (compression,) = struct.unpack(">H", file.read(2))
    row, height = (header.size[0] * header.bit_depth + 7) // 8, header.size[1]
    wanted = Image.getmodebands(header.mode)
    if compression == _RAW:
        yield from (file.read(row * height) for _ in range(wanted))
    elif compression == _RUN_LENGTHS:
        kind = np.dtype(">u4" if header.is_large else ">u2")
        lengths = np.frombuffer(file.read(header.channels * height * kind.itemsize), kind)
        for length in lengths.reshape(header.channels, height)[:wanted].sum(1).clip(max=2 * row * height):
            yield Image.frombytes("L", (row, height), file.read(length), "packbits", "L").tobytes()
    else:
        raise ValueError("its merged picture has an unusual compression")


def _band(plane: bytes, header: Header) -> Image.Image:
    if header.bit_depth == 1:
        return Image.frombytes("1", header.size, plane, "raw", "1;I")
    if header.bit_depth == 32:
        light = np.nan_to_num(np.frombuffer(plane, ">f4")).clip(0, 1)
        levels = (255 * light ** (1 / _GAMMA)).round().astype(np.uint8)
    else:
        levels = np.frombuffer(plane, np.uint8)[:: header.bit_depth // 8]
    levels = levels.reshape(header.size[::-1])
    return Image.fromarray(~levels if header.mode == "CMYK" else np.ascontiguousarray(levels))
