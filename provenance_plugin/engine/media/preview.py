"""The small JPEG that stands for a file until lineage needs its own pixels."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image

from ..core.records import Size

PREVIEW_SIDE = 512
DESCRIPTOR_SIDE = 160
_PLAIN = 12  # grey levels that a border may vary by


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
