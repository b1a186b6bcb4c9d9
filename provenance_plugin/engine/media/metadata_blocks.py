"""Finds a file's EXIF, IPTC and XMP, wherever its format keeps them. A damaged block counts as absent."""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import IFD
from PIL.TiffImagePlugin import IPTC_NAA_CHUNK, PHOTOSHOP_CHUNK, XMP, ImageFileDirectory_v2, TiffImageFile
from PIL.TiffTags import UNDEFINED

from ..core.records import RAW

PHOTOSHOP_IPTC = 0x0404  # the id of an image resource
_RAW_HEADER_BYTES = 1 << 20
_TIFF_HEADER = re.compile(rb"II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08")
_XMP_PACKET = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>", re.DOTALL)
_FIRST_IPTC_DATASET = re.compile(rb"\x1c[\x01\x02]")


@dataclass
class MetadataBlocks:
    exif: dict[int, Any] = field(default_factory=dict)  # the main directory and the camera's, as one
    iptc: dict[tuple[int, int], list[bytes]] = field(default_factory=dict)  # by record and dataset
    xmp: bytes = b""


def blocks_of(file: BinaryIO, name: str, source: Image.Image) -> MetadataBlocks:
    if name == RAW:
        return _raw_blocks(file)
    exif: dict[int, Any] = {}
    with ignoring_damage():
        _add_tags(exif, source.getexif())
    xmp = as_bytes(source.info.get("xmp"))
    if name != "TIFF":
        return MetadataBlocks(exif, _datasets(_iptc_bytes(source)), xmp)
    first = _raw_blocks(file)  # where a preview comes first, it is usually what carries the metadata
    iptc = _tiff_iptc(file, source.tag_v2.offset) if isinstance(source, TiffImageFile) else b""
    return MetadataBlocks(first.exif | exif, _datasets(iptc) or first.iptc, xmp or first.xmp)


@contextmanager
def ignoring_damage() -> Iterator[None]:
    """Metadata parsers raise whatever the damage leads to, and warn where a host makes warnings errors."""
    with suppress(Exception):
        yield


def as_bytes(value: object) -> bytes:
    """A TIFF tag's block, which writers declare as text or as bytes."""
    if isinstance(value, tuple):
        return b"".join(map(as_bytes, value))
    if isinstance(value, str):
        return value.encode("latin-1", "replace")  # as Pillow decoded it
    return value if isinstance(value, bytes) else b""


def _add_tags(tags: dict[int, Any], exif: Image.Exif) -> None:
    for tag in exif.keys() - {IPTC_NAA_CHUNK}:  # which Pillow would cut short, with a warning
        with ignoring_damage():
            tags.setdefault(tag, exif[tag])
    tags |= exif.get_ifd(IFD.Exif)


def _raw_blocks(file: BinaryIO) -> MetadataBlocks:
    """Most RAW files are TIFFs, some under another magic number. The rest hold small TIFFs near the start."""
    file.seek(0)
    start = file.read(_RAW_HEADER_BYTES)
    if start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        tiffs = [file]
    elif start[:2] in (b"II", b"MM"):
        tiffs = [io.BytesIO((b"II*\0" if start[:2] == b"II" else b"MM\0*") + start[4:])]
    else:  # Canon's CR3 has the main directory and the camera's in two of them
        tiffs = [io.BytesIO(start[found.start() :]) for found in list(_TIFF_HEADER.finditer(start))[:2]]
    tags: dict[int, Any] = {}
    for tiff in tiffs:
        with ignoring_damage():
            tiff.seek(0)
            exif = Image.Exif()
            exif.load_from_fp(tiff)
            _add_tags(tags, exif)
    xmp = as_bytes(tags.get(XMP)) or (found[0] if (found := _XMP_PACKET.search(start)) else b"")
    return MetadataBlocks(tags, _datasets(_tiff_iptc(tiffs[0]) if tiffs else b""), xmp)


def _tiff_iptc(file: BinaryIO, offset: int | None = None) -> bytes:
    """Of the directory at `offset`, or else the first: its own block, or that in Photoshop's resources."""
    with ignoring_damage():
        file.seek(0)
        header = file.read(16)
        tags = ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
        file.seek(offset or tags.next)
        tags.load(file)
        if IPTC_NAA_CHUNK in tags.tagtype:
            tags.tagtype[IPTC_NAA_CHUNK] = UNDEFINED  # most writers declare the bytes as long integers
            return as_bytes(tags[IPTC_NAA_CHUNK])
        return as_bytes(tags.get(PHOTOSHOP_CHUNK)).partition(b"8BIM" + PHOTOSHOP_IPTC.to_bytes(2))[2]
    return b""


def _iptc_bytes(source: Image.Image) -> bytes:
    with ignoring_damage():
        if profile := source.info.get("Raw profile type iptc"):  # in a PNG: three lines, then hexadecimal
            return bytes.fromhex(profile.split("\n", 3)[3])
        return as_bytes(source.info.get("photoshop", {}).get(PHOTOSHOP_IPTC))
    return b""


def _datasets(block: bytes) -> dict[tuple[int, int], list[bytes]]:
    datasets = defaultdict(list)
    at = found.start() if (found := _FIRST_IPTC_DATASET.search(block)) else len(block)
    while at + 5 <= len(block) and block[at] == 0x1C:
        record, number, length = struct.unpack_from(">BBH", block, at + 1)
        datasets[record, number].append(block[at + 5 : at + 5 + length])
        at += 5 + length
    return dict(datasets)
