"""Reads a file, at reduced scale, into all that is kept of it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL import Image

from ..core.records import RAW, Digest, Encoding, FileInfo, Picture
from ..core.windows import windows_of
from .decode import Decoded, decode, fit_within
from .formats import PDF, VIDEO_DEMUXERS, format_of
from .layout.regions import may_hold_pictures
from .metadata import read_metadata
from .multi_frame import animation_batches, tiff_batches
from .parts import parts_of_still
from .pdf import Pdf
from .preview import PREVIEW_SIDE, Reduced, descriptor_input, encode_preview
from .sheets import SHEET_SIDE, Batch
from .video import Video

__all__ = ["Reading", "Reduced", "read", "reduce", "sheet_batches"]

_STANDARD_TABLE_SUM = 3688  # of the luminance table in the JPEG standard, which libjpeg calls quality 50
_LONGEST_STRIP = 60_000  # pixels that a strip is decoded at


@dataclass(frozen=True)
class Reading:
    """A still's whole picture and then its parts; or the cover of a long file, whose parts come later."""

    pictures: list[Reduced] = field(default_factory=list)
    cover: Picture | None = None


def read(file: BinaryIO, digest: Digest) -> Reading:
    name = format_of(file)
    if name == PDF or name in VIDEO_DEMUXERS:
        cover = (Pdf(file) if name == PDF else Video(file, name)).cover()
        info = FileInfo(
            digest, file.seek(0, io.SEEK_END), Encoding(name, None, cover.bit_depth), credit=cover.credit
        )
        preview = encode_preview(cover.image.resize(fit_within(cover.image.size, PREVIEW_SIDE)))
        return Reading(cover=Picture(info, cover.size, preview, b""))
    decoded = decode(file, reduce_to=PREVIEW_SIDE)
    whole = _whole(file, digest, decoded)
    if decoded.has_more:
        return Reading(cover=whole.picture)
    sheet = _sheet_to_search(file, decoded)
    return Reading([whole, *(parts_of_still(whole.picture.file, sheet, decoded.size) if sheet else ())])


def reduce(file: BinaryIO, digest: Digest) -> Reduced:
    """A still's whole picture alone."""
    return _whole(file, digest, decode(file, reduce_to=PREVIEW_SIDE))


def sheet_batches(file: BinaryIO, name: str, start: float) -> Iterator[Batch]:
    """The pages or frames of a file that has a cover. Any that are damaged are passed over."""
    if name == PDF:
        return Pdf(file).batches(start)
    if name in VIDEO_DEMUXERS:
        return Video(file, name).batches(start)
    return tiff_batches(file, start) if name == "TIFF" else animation_batches(file, name, start)


def _whole(file: BinaryIO, digest: Digest, decoded: Decoded) -> Reduced:
    assert decoded.source
    preview, metadata = encode_preview(decoded.image), read_metadata(file, decoded.format, decoded.source)
    info = FileInfo(digest, file.seek(0, io.SEEK_END), _encoding(decoded), *metadata)
    return Reduced(Picture(info, decoded.size, preview, b""), descriptor_input(decoded.image))


def _sheet_to_search(file: BinaryIO, decoded: Decoded) -> Image.Image | None:
    """The still at a size that its parts can be cut from, unless it plainly has none."""
    short, long = sorted(decoded.size)
    if long <= PREVIEW_SIDE:
        return decoded.image
    if windows_of(decoded.size) or (decoded.format != RAW and may_hold_pictures(decoded.image)):
        side = min(max(SHEET_SIDE, PREVIEW_SIDE * long // short), _LONGEST_STRIP)
        return decode(file, reduce_to=side, in_srgb=False).image
    return None


def _encoding(decoded: Decoded) -> Encoding:
    if decoded.quantisation is None:
        return Encoding(decoded.format, bit_depth=decoded.bit_depth)
    percent = 100 * float(decoded.quantisation.sum()) / _STANDARD_TABLE_SUM
    quality = 100 - percent / 2 if percent <= 100 else 5000 / percent
    return Encoding(decoded.format, round(quality), decoded.bit_depth)
