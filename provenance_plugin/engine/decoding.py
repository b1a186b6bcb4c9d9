"""Turns a file's bytes into upright 8-bit RGB, whatever mode and orientation it was saved in."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from .errors import UnreadablePicture
from .records import Size

pillow_heif.register_heif_opener()

# Named one by one, because Pillow would otherwise hand PostScript to Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "JPEG2000", "AVIF", "HEIF")
MAX_FILE_BYTES = 2 << 30

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Decoded:
    """A picture's first page or frame, and what its encoder did to it."""

    image: Image.Image
    size: Size  # upright and at full resolution, even where `image` is reduced
    format: str
    lossy: bool
    whole: bool  # `image` holds all that the file shows: there are no further pages, frames or bits
    quantisation: np.ndarray | None  # a JPEG's (8, 8) luminance steps, turned with the picture
    block_origin: tuple[int, int]  # where the 8 px block grid starts once the picture is upright
    read_xmp: Callable[[], dict[str, Any]]


def decode(file: BinaryIO, reduce_to: int | None = None) -> Decoded:
    """Decode for lineage, which needs the stored samples, or, with `reduce_to`, for the eye.

    A reduced picture is at most `reduce_to` pixels long and is converted to sRGB by its profile.
    """
    check_length(file.seek(0, io.SEEK_END))
    file.seek(0)
    header = file.read(4096)
    file.seek(0)
    try:
        return _decode(Image.open(file, formats=FORMATS), header, reduce_to)
    except UnidentifiedImageError:
        raise UnreadablePicture(_why_unidentified(header)) from None
    except Image.DecompressionBombError as error:
        raise UnreadablePicture(f"too large: {error}") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UnreadablePicture(f"damaged, truncated or unsupported image: {error}") from error


def check_length(length: int) -> None:
    if length == 0:
        raise UnreadablePicture("not an image: the file is empty")
    if length > MAX_FILE_BYTES:
        raise UnreadablePicture(f"too large: the file is over {MAX_FILE_BYTES >> 30} GiB")


def _why_unidentified(header: bytes) -> str:
    for name in FORMATS:
        accepts = Image.OPEN[name][1] if name in Image.OPEN else None
        if accepts and accepts(header):
            return f"damaged or truncated {name} file, or a kind of {name} that is not supported"
    return f"not an image in a supported format ({', '.join(FORMATS)})"


def _decode(source: Image.Image, header: bytes, reduce_to: int | None) -> Decoded:
    if isinstance(source, TiffImageFile) and source.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1:
        # Taken for the picture, the thumbnail would make a master look like its own derivative.
        raise UnreadablePicture("not supported: camera RAW, or a TIFF whose first page is only a thumbnail")
    size, box = source.size, None
    if reduce_to and (draft := source.draft(None, fit_within(size, reduce_to))):
        box = draft[1]
    source.load()
    image = _flatten(_to_eight_bits(source))
    if reduce_to:
        image = image.resize(fit_within(size, reduce_to), Image.Resampling.BICUBIC, box, reducing_gap=2)
        image = _to_srgb(image, source.info.get("icc_profile"))
    if image.mode != "RGB":
        image = image.convert("RGB")

    tables = getattr(source, "quantization", None)
    steps = np.array(tables[min(tables)], np.float32).reshape(8, 8).clip(min=1) if tables else None
    # Read after `load`, which turns a TIFF by itself and drops the tag.
    orientation = source.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
        if orientation >= 5:
            size, steps = (size[1], size[0]), None if steps is None else steps.T
    origin = (size[0] % 8 * (orientation in (2, 3, 6, 7)), size[1] % 8 * (orientation in (3, 4, 7, 8)))

    name = "JPEG" if source.format == "MPO" else str(source.format)
    lossy = name in ("JPEG", "JPEG2000", "AVIF", "HEIF") or (name == "WEBP" and b"VP8L" not in header)
    whole = name == "JPEG" or not (getattr(source, "is_animated", False) or _is_deep(source))
    return Decoded(image, size, name, lossy, whole, steps, origin, _xmp_reader(source))


def _xmp_reader(source: Image.Image) -> Callable[[], dict[str, Any]]:
    """On an empty image, so that the packet does not keep the full-size pixels alive."""
    carrier = Image.Image()
    carrier.info = {"xmp": source.info["xmp"]} if source.info.get("xmp") else {}
    return carrier.getxmp


def fit_within(size: Size, longest: int) -> Size:
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow clips deep greyscale at 255 when it converts, which would leave a white picture."""
    if not _is_deep(image):
        return image
    samples = np.nan_to_num(np.asarray(image))
    peak = float(samples.max())
    # Scanners put 12-bit samples in 16-bit files, and floating point runs from 0 to 1.
    ranges = (1.0, peak) if image.mode == "F" else (255.0, 4095.0, 65535.0, peak)
    white = next(limit for limit in ranges if peak <= limit)
    scaled = samples.astype(np.float32)
    scaled *= 255 / white
    return Image.fromarray(scaled.round(out=scaled).clip(0, 255, out=scaled).astype(np.uint8))


def _flatten(image: Image.Image) -> Image.Image:
    """Give L, RGB or CMYK, with anything transparent laid over a backdrop that it shows against."""
    if image.has_transparency_data:
        image = image.convert("RGBA")
        flat = Image.new("RGB", image.size, "white")
        flat.paste(image, mask=image)
        if np.asarray(flat.convert("L")).min() > 240:
            flat.paste("black", (0, 0, *flat.size))
            flat.paste(image, mask=image)
        return flat
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _srgb_transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image


@lru_cache(maxsize=32)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # lets threads share the transform
        )
    except ImageCms.PyCMSError:
        return None  # viewers ignore a profile that is broken or made for another mode, too
