"""Reads a file once, at reduced scale, into all that is kept of it."""

import io
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from ..core.records import Digest, Encoding, FileInfo, Picture
from .decode import Decoded, decode
from .metadata import read_metadata
from .preview import PREVIEW_SIDE, descriptor_input

_STANDARD_TABLE_SUM = 3688  # of the luminance table in the JPEG standard, which libjpeg calls quality 50


@dataclass(frozen=True)
class Reduced:
    """A decoded picture that is waiting for its batch to go through the describer."""

    picture: Picture  # with no descriptor yet
    pixels: np.ndarray


def reduce(file: BinaryIO, digest: Digest) -> Reduced:
    decoded = decode(file, reduce_to=PREVIEW_SIDE)
    assert decoded.source
    preview, metadata = _encode_preview(decoded.image), read_metadata(file, decoded.format, decoded.source)
    info = FileInfo(digest, file.seek(0, io.SEEK_END), _encoding(decoded), *metadata)
    return Reduced(Picture(info, decoded.size, preview, b""), descriptor_input(decoded.image))


def _encode_preview(image: Image.Image) -> bytes:
    """By OpenCV, which lets other threads run meanwhile, and copies none of the file's metadata."""
    quality = 90 if max(image.size) > 128 else 100  # a thumbnail has no detail to spare
    pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _encoding(decoded: Decoded) -> Encoding:
    if decoded.quantisation is None:
        return Encoding(decoded.format, bit_depth=decoded.bit_depth)
    percent = 100 * float(decoded.quantisation.sum()) / _STANDARD_TABLE_SUM
    quality = 100 - percent / 2 if percent <= 100 else 5000 / percent
    return Encoding(decoded.format, round(quality), decoded.bit_depth)
