"""The small JPEG that stands for a file until lineage needs its own pixels."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..core.records import Picture, Size

PREVIEW_SIDE = 512
DESCRIPTOR_SIDE = 160
_PLAIN = 12  # grey levels that a border may vary by


@dataclass(frozen=True)
class Reduced:
    """A decoded picture that is waiting for its batch to go through the describer."""

    picture: Picture  # with no descriptor yet
    pixels: np.ndarray


def encode_preview(image: Image.Image) -> bytes:
    """By OpenCV, which lets other threads run meanwhile, and copies none of the file's metadata."""
    quality = 90 if max(image.size) > 128 else 100  # a thumbnail has no detail to spare
    pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def open_preview(preview: bytes, mode: str, enough: Callable[[Size], Size] | None = None) -> Image.Image:
    """It is decoded at half its size or less, if that is no smaller than what `enough` makes of its size."""
    image = Image.open(io.BytesIO(preview))
    image.draft(mode, enough(image.size) if enough else None)  # for "L", this leaves the chroma undecoded
    return image.convert(mode)


def descriptor_input(image: Image.Image) -> np.ndarray:
    """An RGB picture -> (DESCRIPTOR_SIDE, DESCRIPTOR_SIDE, 3) uint8."""
    return np.asarray(
        image.resize((DESCRIPTOR_SIDE, DESCRIPTOR_SIDE), Image.Resampling.BILINEAR, content_box(image))
    )


def content_box(image: Image.Image) -> tuple[int, int, int, int]:
    """The picture inside any plain border or letterbox."""
    grey = np.asarray(image.convert("L"))
    left, top, right, bottom = 0, 0, image.width, image.height
    for _ in range(2):  # a bar along one side hides those along the others until it is gone
        inside = grey[top:bottom, left:right]
        if all(np.ptp(edge) > _PLAIN for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1])):
            break
        rows, columns = (np.flatnonzero(np.ptp(inside, axis=axis) > _PLAIN) for axis in (1, 0))
        if min(len(rows), len(columns)) < 16:
            break
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
    return left, top, right, bottom
