"""What the samples that a file stores can tell, where its 8-bit picture cannot."""

import hashlib
import io
import math
from typing import BinaryIO

import numpy as np
import pillow_heif

from ..core.records import RAW
from .bands import bands_of
from .bit_depth import bit_depth_of
from .decode import LARGE_PIXELS
from .formats import format_of, load_pixels, open_picture, refusing_damage
from .opencv import stored_samples

_SAMPLES_COUNTED = 3_000_000


def same_samples(first: BinaryIO, second: BinaryIO) -> bool:
    """For two files whose decoded pictures are equal, but not `whole`. In doubt, they are not the same."""
    digest = _samples_digest(first)
    return digest is not None and digest == _samples_digest(second)


def holds_over_8_bits(file: BinaryIO) -> bool:
    """For a deep file: False if it is an 8-bit picture padded out. A very large one is taken at its word."""
    name = format_of(file)
    with refusing_damage(name):
        if name == RAW or math.prod(open_picture(file, name).size) > LARGE_PIXELS:
            return True
        if (samples := _deep_samples(file, name)) is None or samples.itemsize == 1:
            return True
    channels = np.atleast_3d(samples[:: 1 + samples.size // _SAMPLES_COUNTED])
    return any(len(np.unique(channel)) > 256 for channel in np.moveaxis(channels, 2, 0))


def _samples_digest(file: BinaryIO) -> bytes | None:
    name = format_of(file)
    with refusing_damage(name):
        source = open_picture(file, name)
        if getattr(source, "is_animated", False):
            return None
        depth = bit_depth_of(file, name, source)
        digest = hashlib.sha256(bytes([max(depth, 8)]))
        if depth <= 8:
            load_pixels(source)
            for band in bands_of(source):
                digest.update((band.convert("RGBA") if band.has_transparency_data else band).tobytes())
        elif (samples := _deep_samples(file, name)) is not None and samples.itemsize > 1:
            digest.update(np.ascontiguousarray(samples).data)
        else:
            return None
        return digest.digest()


def _deep_samples(file: BinaryIO, name: str) -> np.ndarray | None:
    file.seek(0)
    if name == RAW:
        import rawpy

        with rawpy.imread(file) as raw:
            return np.array(raw.raw_image)
    if name == "HEIF":
        return np.array(pillow_heif.open_heif(io.BytesIO(file.read()), convert_hdr_to_8bit=False))
    return stored_samples(file)
