"""Recognises a file by its first bytes and opens it, within our limits.

It goes round `Image.open`, whose formats are the host's to set.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from ..core.errors import NotAPicture, UnreadablePicture
from ..core.reasons import Reason
from ..core.records import RAW, Size
from . import jpeg_xl, photoshop, tiff
from .avif import open_avif
from .limits import MOST_BYTES, check_compression, check_length, check_pages
from .opencv import open_by_opencv
from .pixel_limit import check_pixels, our_pixel_limit

PDF = "PDF"
_READ_AT_ONCE = 1 << 20  # bytes; after each read, a thread has to wait for the interpreter
_JPEG_XL, _PHOTOSHOP = "JPEG XL", "Photoshop"
_STILL_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WebP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{13}\0\0\0",
    # Canon (two kinds), Fujifilm, Olympus and Panasonic. Other makers' files are TIFFs.
    RAW: rb"II\*\0....CR|....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]|MMOR|IIU\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "AVIF": rb"....ftyp(m[is]f1.{4,24})?avi[fs]",
    "HEIF": rb"....ftyp(he[iv][cxms]|m[is]f1)",
    _JPEG_XL: rb"\xff\x0a|\0\0\0\x0cJXL ",
    _PHOTOSHOP: rb"8BPS\0[\x01\x02]",
}
_VIDEOS = {  # each one's signature, and FFmpeg's name for it
    "QuickTime": (rb"....ftypqt  |\0...(moov|mdat|wide|free|skip)", "mov"),
    "MP4": (rb"....ftyp(?!M4[ABP] )", "mov"),
    "WebM": (rb"\x1aE\xdf\xa3.{0,40}webm", "matroska"),
    "Matroska": (rb"\x1aE\xdf\xa3", "matroska"),
    "AVI": (rb"RIFF....AVI ", "avi"),
    "MPEG": (rb"\0\0\x01\xba", "mpeg"),
    "MPEG-TS": (rb"(G.{187}){4}|(....G.{187}){4}", "mpegts"),
    "MXF": (rb"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02", "mxf"),
}
VIDEO_DEMUXERS = {name: demuxer for name, (_, demuxer) in _VIDEOS.items()}
_SIGNATURES = {
    **_STILL_SIGNATURES,
    **{name: signature for name, (signature, _) in _VIDEOS.items()},
    PDF: rb"(?!PK).*%PDF-\d",  # viewers allow a little junk before it; an archive may hold a PDF there
}
_SIGNATURE_BYTES = 1024
_READERS: dict[str, Callable[[BinaryIO], Image.Image]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "WebP": WebPImageFile,
    "GIF": GifImageFile,
    "BMP": BmpImageFile,
    "JPEG 2000": Jpeg2KImageFile,
    "AVIF": open_avif,
    "HEIF": HeifImageFile,
}


def check_header(file: BinaryIO) -> None:
    """Refuses what can be refused before the whole file is read."""
    name = format_of(file)
    with refusing_damage(name):
        if name in _READERS:
            _open_header(file, name)
        elif name == "TIFF":
            _first_page(file)


def format_of(file: BinaryIO) -> str:
    check_length(length := file.seek(0, io.SEEK_END))
    file.seek(0)
    start = file.read(_SIGNATURE_BYTES)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            if name not in _VIDEOS:
                check_length(length, MOST_BYTES)
            with refusing_damage(name):
                return RAW if name == "TIFF" and tiff.holds_sensor_data(file) else name
    raise NotAPicture(Reason.UNKNOWN_FORMAT.format(formats=", ".join(_SIGNATURES)))


def damaged(name: str, detail: object) -> UnreadablePicture:
    return UnreadablePicture(Reason.DAMAGED.format(format=name, detail=detail))


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """Wraps every call to a decoder, so it is also where our pixel limit takes over."""
    try:
        with our_pixel_limit():
            yield
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        RuntimeError,
        LookupError,
        TypeError,
        OverflowError,
        struct.error,
    ) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's trouble, not the file's
            raise
        raise damaged(name, error) from error


def open_picture(file: BinaryIO, name: str) -> Image.Image:
    """Its first page or frame, not yet loaded where the format allows that."""
    if name not in _STILL_SIGNATURES:
        raise NotAPicture(Reason.NOT_A_STILL.format(format=name))
    if name == "TIFF":
        return _open_tiff(file)
    if name == _PHOTOSHOP:
        _check_size(file, photoshop.read_header(file).size)
        return photoshop.open_photoshop(file)
    try:
        if name == RAW:
            return _develop(file)
        if name == _JPEG_XL:
            _check_size(file, jpeg_xl.read_header(file)[0])
            return jpeg_xl.open_jpeg_xl(file)
    except ModuleNotFoundError as error:
        extra = "raw" if name == RAW else "jxl"
        raise UnreadablePicture(Reason.NEEDS_EXTRA.format(format=name, extra=extra)) from error
    return _open_header(file, name)


def load_pixels(source: Image.Image) -> None:
    source.decodermaxblock = _READ_AT_ONCE  # type: ignore[attr-defined]
    source.load()


def _check_size(file: BinaryIO, size: Size, bytes_per_pixel: int = 4) -> None:
    check_pixels(size)
    position = file.tell()
    check_compression(size, bytes_per_pixel, file.seek(0, io.SEEK_END))
    file.seek(position)


def _open_header(file: BinaryIO, name: str) -> Image.Image:
    file.seek(0)
    source = _READERS[name](file)
    _check_size(file, source.size, 1 if source.mode in ("1", "L") and name != "GIF" else 4)
    return source


def _first_page(file: BinaryIO) -> tuple[tiff.Directory, int]:
    """And the number of pages."""
    pages = tiff.pages_of(file)
    check_pages(len(pages))
    _check_size(file, pages[0].size, 1 if pages[0].bit_depth == 1 else 4)
    return pages[0], len(pages)


def _open_tiff(file: BinaryIO) -> Image.Image:
    page, count = _first_page(file)
    alone = tiff.TiffPage.of(file, page)
    try:
        source: Image.Image = tiff.TiffFile(alone)
    except SyntaxError as error:
        if "unknown pixel mode" not in str(error):
            raise
        source = _open_unusual_tiff(alone, page)
    source.is_animated = count > 1  # type: ignore[attr-defined]
    return source


def _open_unusual_tiff(file: BinaryIO, page: tiff.Directory) -> Image.Image:
    """OpenCV reads deep CIELAB and, unless they are planar, floating point and 10 to 14 bits."""
    as_stored = page.bit_depth not in (8, 16)
    if not (as_stored and page.is_planar):
        with suppress(ValueError):
            return open_by_opencv(file, {"bit_depth": page.bit_depth}, as_stored)
    raise UnreadablePicture(Reason.TIFF_SAMPLES.format(samples=page.samples))


def _develop(file: BinaryIO) -> Image.Image:
    import rawpy

    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            _check_size(file, (raw.sizes.width, raw.sizes.height))
            source = Image.fromarray(raw.postprocess(use_camera_wb=True))
            source.info["bit_depth"] = int(raw.white_level).bit_length()
            return source
    except rawpy.LibRawError as error:
        raise UnreadablePicture(Reason.UNKNOWN_RAW) from error
