"""Turns a file's bytes into upright 8-bit RGB, whatever mode and orientation it was saved in."""

import math
import threading
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from ..core.records import Size
from ..runtime.memory import release_freed_memory
from . import bands
from .bit_depth import bit_depth_of
from .colour import Flattening, to_srgb
from .formats import format_of, load_pixels, open_picture, refusing_damage
from .jpeg import with_end_marker
from .metadata_blocks import ignoring_damage
from .opencv import open_by_opencv

LARGE_PIXELS = 50_000_000
_NEARLY = 0.95
_one_large_picture = threading.Lock()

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

    image: Image.Image  # RGB; RGBX and on disk if it has over LARGE_PIXELS
    size: Size  # upright and at full resolution, even where `image` is reduced
    format: str
    lossy: bool
    whole: bool  # `image` holds all that the file stores; if not, ask `samples.same_samples` about identity
    quantisation: np.ndarray | None  # a JPEG's (8, 8) luminance steps, turned with the picture
    block_origin: tuple[int, int]  # where the 8 px block grid starts once the picture is upright
    source: Image.Image | None  # of a reduced picture, for its metadata
    bit_depth: int = 8  # of each sample in the file
    has_more: bool = False  # further pages or frames


def decode(file: BinaryIO, reduce_to: int | None = None, in_srgb: bool = True) -> Decoded:
    """Decode for lineage, which needs the stored samples, or, with `reduce_to`, for the eye.

    A reduced picture is at most `reduce_to` pixels long and, `in_srgb`, is converted by its profile.
    """
    name = format_of(file)
    file.seek(0)
    lossy = name in ("JPEG", "JPEG 2000", "AVIF", "HEIF", "JPEG XL") or (
        name == "WebP" and b"VP8L" not in file.read(4096)
    )
    with refusing_damage(name):
        source = open_picture(file, name)
        size, depth = source.size, bit_depth_of(file, name, source)
        # A HEIF's further pictures are a burst or depth maps, and it names the one that it shows.
        has_more = name != "HEIF" and bool(getattr(source, "is_animated", False))
        whole = depth <= 8 and source.mode != "CMYK" and not getattr(source, "is_animated", False)
        if name == "JPEG 2000" and depth > 8 and len(source.getbands()) > 1:
            source = open_by_opencv(file, source.info)  # Pillow rounds the highest levels over to black
        try:
            image, orientation = _scaled(source, reduce_to, in_srgb)
        except OSError as error:
            if name not in ("JPEG", "JPEG 2000") or error.errno:
                raise
            # Photoshop's JPEG 2000 miscounts the parts of each tile, so that Pillow refuses it.
            source = with_end_marker(file) if name == "JPEG" else open_by_opencv(file, source.info)
            image, orientation = _scaled(source, reduce_to, in_srgb)

    tables = getattr(source, "quantization", None)
    steps = np.array(tables[min(tables)], np.float32).reshape(8, 8).clip(min=1) if tables else None
    if orientation >= 5:
        size, steps = (size[1], size[0]), None if steps is None else steps.T
    origin = (size[0] % 8 * (orientation in (2, 3, 6, 7)), size[1] % 8 * (orientation in (3, 4, 7, 8)))
    return Decoded(
        image, size, name, lossy, whole, steps, origin, source if reduce_to else None, depth, has_more
    )


def _scaled(source: Image.Image, reduce_to: int | None, in_srgb: bool) -> tuple[Image.Image, int]:
    """The upright pixels, and the orientation that they were stored in."""
    size, box = source.size, None
    # A 12-megapixel JPEG decodes quickest at an eighth of its size, which falls just short of a preview.
    if reduce_to and (draft := source.draft(None, fit_within(size, round(_NEARLY * reduce_to)))):
        box = draft[1]
    target = fit_within(size, min(reduce_to, max(source.size))) if reduce_to else None
    if math.prod(source.size) <= LARGE_PIXELS:
        orientation = _load(source)
        image = Flattening.suiting(source).apply(source)
    else:
        with _one_large_picture:
            try:
                orientation = _load(source)
                if not target:
                    return bands.kept_on_disk(source, _UPRIGHT.get(orientation)), orientation
                factor = max(1, max(source.size) // (2 * max(target)))
                image = bands.reduced(source, factor)
                box = 0, 0, source.width / factor, source.height / factor
            finally:
                source.im = Image.new(source.mode, (1, 1)).im  # frees the pixels and keeps the metadata
                release_freed_memory()
    if target:
        image = image.resize(target, Image.Resampling.BICUBIC, box, reducing_gap=2)
        image = to_srgb(image, source.info.get("icc_profile") if in_srgb else None)
    if image.mode != "RGB":
        image = image.convert("RGB")
    return image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image, orientation


def _load(source: Image.Image) -> int:
    """Gives the orientation afterwards, as loading turns a TIFF by itself and drops the tag."""
    load_pixels(source)
    with ignoring_damage():
        if (orientation := source.getexif().get(ExifTags.Base.Orientation)) in _UPRIGHT:
            return int(orientation)
    return 1


def fit_within(size: Size, longest: int) -> Size:
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
