"""Recognises a file by its first bytes and opens it, within our limits.

It goes round `Image.open`, whose formats are the host's to set.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ExifTags import Base as Tag
from PIL.GifImagePlugin import GifImageFile
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from ..core.errors import NotAPicture, UnreadablePicture
from ..core.records import RAW
from .avif import open_avif
from .jpeg_xl import open_jpeg_xl
from .limits import check_length
from .pixel_limit import check_pixels, our_pixel_limit
from .tiff import TiffFile

_READ_AT_ONCE = 1 << 20  # bytes; after each read, a thread has to wait for the interpreter
_JPEG_XL = "JPEG XL"
_SIGNATURES = {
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
}
_READERS: dict[str, Callable[[BinaryIO], Image.Image]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "WebP": WebPImageFile,
    "GIF": GifImageFile,
    "BMP": BmpImageFile,
    "TIFF": TiffFile,
    "JPEG 2000": Jpeg2KImageFile,
    "AVIF": open_avif,
    "HEIF": HeifImageFile,
}
_TIFF_COLOURS = {
    0: "grey",
    1: "grey",
    2: "RGB",
    3: "palette",
    5: "CMYK",
    6: "YCbCr",
    8: "CIELAB",
    9: "ICCLAB",
}


def check_header(file: BinaryIO) -> None:
    """Refuses what can be refused before the whole file is read."""
    if (name := format_of(file)) in _READERS:
        with refusing_damage(name):
            _open_header(file, name)


def format_of(file: BinaryIO) -> str:
    check_length(file.seek(0, io.SEEK_END))
    file.seek(0)
    start = file.read(48)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            with refusing_damage(name):
                return RAW if name == "TIFF" and _holds_sensor_data(file) else name
    raise NotAPicture(f"not an image in a supported format ({', '.join(_SIGNATURES)})")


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
        struct.error,
    ) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's trouble, not the file's
            raise
        raise UnreadablePicture(
            f"damaged or truncated {name} file, or a kind of {name} that is not supported: {error}"
        ) from error


def open_picture(file: BinaryIO, name: str) -> Image.Image:
    """Its first page or frame, not yet loaded where the format allows that."""
    try:
        if name == RAW:
            return _develop(file)
        if name == _JPEG_XL:
            return open_jpeg_xl(file)
    except ModuleNotFoundError as error:
        extra = "raw" if name == RAW else "jxl"
        raise UnreadablePicture(
            f"not supported: {name} needs Provenance's [{extra}] extra on the workers"
        ) from error
    return _open_header(file, name)


def load_pixels(source: Image.Image) -> None:
    source.decodermaxblock = _READ_AT_ONCE  # type: ignore[attr-defined]
    source.load()


def reopen_by_opencv(file: BinaryIO, source: Image.Image) -> Image.Image:
    """For Photoshop's JPEG 2000, which miscounts the parts of each tile, so that Pillow refuses it."""
    import cv2  # a web process, which reduces large queries, need not have it

    file.seek(0)
    pixels = cv2.imdecode(
        np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    )
    if pixels is None:
        raise ValueError("broken data stream")
    image = Image.fromarray(pixels)
    image.info = source.info
    return image


def _open_header(file: BinaryIO, name: str) -> Image.Image:
    file.seek(0)
    try:
        source = _READERS[name](file)
    except SyntaxError as error:
        if name == "TIFF" and "unknown pixel mode" in str(error):
            raise UnreadablePicture(f"not supported: a TIFF with {_samples_in_words(file)}") from error
        raise
    check_pixels(source.size)
    return source


def _tiff_tags(file: BinaryIO) -> Image.Exif:
    file.seek(0)
    if file.read(4) in (b"II+\0", b"MM\0+"):  # BigTIFF, which only the full reader knows and no camera writes
        return Image.Exif()
    file.seek(0)
    tags = Image.Exif()
    tags.load_from_fp(file)
    return tags


def _holds_sensor_data(file: BinaryIO) -> bool:
    """Taken for the picture, a RAW file's thumbnail would make a master look like its own derivative."""
    tags = _tiff_tags(file)
    is_mosaic = tags.get(Tag.PhotometricInterpretation) == 32803
    return bool(is_mosaic or Tag.DNGVersion in tags or tags.get(Tag.NewSubfileType, 0) & 1)


def _samples_in_words(file: BinaryIO) -> str:
    tags = _tiff_tags(file)
    bits, kind = (tags.get(tag, "?") for tag in (Tag.BitsPerSample, Tag.SampleFormat))
    bits, kind = (value[0] if isinstance(value, tuple) else value for value in (bits, kind))
    colours = _TIFF_COLOURS.get(tags.get(Tag.PhotometricInterpretation, -1), "unusual")
    channels = tags.get(Tag.SamplesPerPixel, 1)
    return f"{channels} channels of {bits}-bit {'floating-point ' * (kind == 3)}{colours} samples"


def _develop(file: BinaryIO) -> Image.Image:
    import rawpy

    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            check_pixels((raw.sizes.width, raw.sizes.height))
            source = Image.fromarray(raw.postprocess(use_camera_wb=True))
            source.info["bit_depth"] = int(raw.white_level).bit_length()
            return source
    except rawpy.LibRawError as error:
        raise UnreadablePicture(
            "not supported: camera RAW that LibRaw cannot read, or a TIFF whose first page is a thumbnail"
        ) from error
