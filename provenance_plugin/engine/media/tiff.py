"""Finds a TIFF's pages among its previews, masks and pyramid levels, and opens any one of them."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from ..core.records import Size
from .limits import MOST_PAGES
from .metadata_blocks import as_bytes, ignoring_damage

_PREVIEW, _MASK = 1, 4  # bits of NewSubfileType
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: a colour filter array, and linear RAW
_MOST_DIRECTORIES = 4 * MOST_PAGES  # a page may have a preview and a mask
_MOST_CHILDREN = 16
_BIG_ENTRY = 20  # bytes for each tag of a BigTIFF
_COLOURS = {0: "grey", 1: "grey", 2: "RGB", 3: "palette", 5: "CMYK", 6: "YCbCr", 8: "CIELAB", 9: "ICCLAB"}


@dataclass(frozen=True)
class Directory:
    offset: int
    size: Size
    is_preview: bool
    is_sensor_data: bool
    bit_depth: int
    is_planar: bool  # each channel is stored apart
    samples: str  # in words, for when they are of a kind that cannot be read


class TiffFile(TiffImageFile):
    def getexif(self) -> Image.Exif:
        """Pillow asks for this while it opens a file, and fails on XMP that is declared as text."""
        self.info["xmp"] = as_bytes(self.info.get("xmp"))
        with ignoring_damage():
            return super().getexif()
        return Image.Exif()


def holds_sensor_data(file: BinaryIO) -> bool:
    """Taken for the picture, a RAW file's thumbnail would make a master look like its own derivative."""
    directories = list(_directories(file, most=2))
    return any(one.is_sensor_data for one in directories) or all(one.is_preview for one in directories)


def pages_of(file: BinaryIO) -> list[Directory]:
    """At least one. Of a file with more than `MOST_PAGES`, perhaps not all."""
    directories = list(_directories(file, _MOST_DIRECTORIES))
    pages = [one for one in directories if not one.is_preview] or directories
    largest = max(pages, key=lambda page: page.size)
    return (
        [largest] if all(_is_reduced_from(page, largest) for page in pages if page is not largest) else pages
    )


def _is_reduced_from(page: Directory, largest: Directory) -> bool:
    """Not every writer marks a pyramid's levels, or a preview, for what they are."""
    scale = page.size[0] / largest.size[0]
    return scale < 0.51 and abs(page.size[1] - scale * largest.size[1]) <= 1.5


def _directories(file: BinaryIO, most: int) -> Iterator[Directory]:
    """Those of the main chain, each followed by its children. Only the first has to be sound."""
    file.seek(0)
    header = file.read(16)
    header = header if _is_big(header) else header[:8]
    offset, seen = ImageFileDirectory_v2(header).next, set[int]()
    while offset and offset not in seen and len(seen) < most:
        seen.add(offset)
        try:
            tags = _tags_at(file, header, offset)
            yield _described(tags, offset)
        except (LookupError, ValueError, TypeError, OverflowError) as error:
            if len(seen) == 1:
                raise ValueError("its first directory describes no picture") from error
            return
        for child in _children(file, header, offset, tags)[:_MOST_CHILDREN]:
            with suppress(LookupError, ValueError, TypeError, OverflowError):
                yield _described(_tags_at(file, header, child), child)
        offset = tags.next


def _children(file: BinaryIO, header: bytes, offset: int, tags: ImageFileDirectory_v2) -> tuple[int, ...]:
    """Pillow passes over the type that a BigTIFF gives this tag, so there we look for a single child."""
    if Tag.SubIFDs in tags or not _is_big(header):
        return _numbers(tags.get(Tag.SubIFDs, ()))
    file.seek(offset + 8)
    entries = file.read(_BIG_ENTRY * (len(tags) + 1))
    fields = struct.iter_unpack(f"{_order(header)}HHQQ", entries[: len(entries) // _BIG_ENTRY * _BIG_ENTRY])
    return tuple(value for tag, _, count, value in fields if tag == Tag.SubIFDs and count == 1)


def _order(header: bytes) -> str:
    return "<" if header[:2] == b"II" else ">"


def _tags_at(file: BinaryIO, header: bytes, offset: int) -> ImageFileDirectory_v2:
    tags = ImageFileDirectory_v2(header)
    file.seek(offset)
    tags.load(file)
    return tags


def _described(tags: ImageFileDirectory_v2, offset: int) -> Directory:
    colours = tags.get(Tag.PhotometricInterpretation, -1)
    is_sensor_data = colours in _SENSOR_DATA or Tag.DNGVersion in tags
    size = (1, 1) if is_sensor_data else (int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength]))
    if min(size) < 1:
        raise ValueError(size)
    bits = max(_numbers(tags.get(Tag.BitsPerSample, 1)))
    kind = "floating-point " * (3 in _numbers(tags.get(Tag.SampleFormat, 1)))
    channels = tags.get(Tag.SamplesPerPixel, 1)
    samples = f"{channels} channels of {bits}-bit {kind}{_COLOURS.get(colours, 'unusual')} samples"
    is_preview = bool(int(tags.get(Tag.NewSubfileType, 0)) & (_PREVIEW | _MASK))
    is_planar = tags.get(Tag.PlanarConfiguration) == 2
    return Directory(offset, size, is_preview, is_sensor_data, bits, is_planar, samples)


def _numbers(value: Any) -> tuple[int, ...]:
    return tuple(map(int, value)) if isinstance(value, tuple) else (int(value),)


def _is_big(header: bytes) -> bool:
    return b"+" in header[2:4]


class TiffPage(io.RawIOBase):
    """The file as it would be if one of its directories came first, and no other followed it."""

    def __init__(self, file: BinaryIO, patches: dict[int, bytes]) -> None:
        self._file, self._patches = file, patches

    @classmethod
    def of(cls, file: BinaryIO, page: Directory) -> BinaryIO:
        file.seek(0)
        header = file.read(4)
        order = _order(header)
        pointer, counter, entry_length = ("Q", "Q", _BIG_ENTRY) if _is_big(header) else ("I", "H", 12)
        file.seek(page.offset)
        (entries,) = struct.unpack(order + counter, file.read(struct.calcsize(counter)))
        first, end = struct.pack(order + pointer, page.offset), file.tell() + entries * entry_length
        file.seek(0)
        return cast(BinaryIO, cls(file, {len(first): first, end: bytes(len(first))}))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def fileno(self) -> int:
        """Pillow tells libtiff which directory to decode, so that libtiff can read the file itself."""
        return self._file.fileno()

    def read(self, size: int = -1) -> bytes:
        start, data = self._file.tell(), self._file.read(size)
        for at, patch in self._patches.items():
            low, high = max(at, start), min(at + len(patch), start + len(data))
            if low < high and data[low - start : high - start] != (new := patch[low - at : high - at]):
                data = data[: low - start] + new + data[high - start :]
        return data
