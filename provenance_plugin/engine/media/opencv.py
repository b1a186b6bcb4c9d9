"""Decodes by OpenCV the files that Pillow refuses or gets wrong."""

from typing import Any, BinaryIO

import numpy as np
from PIL import Image


def stored_samples(file: BinaryIO) -> np.ndarray | None:
    """At the file's own depth, with colours in OpenCV's order."""
    return _decoded(file, as_stored=True)


def open_by_opencv(file: BinaryIO, info: dict[Any, Any], as_stored: bool = False) -> Image.Image:
    """In 8-bit RGB. OpenCV reduces most files to that itself; `as_stored` is for those where it cannot."""
    pixels = _decoded(file, as_stored)
    if pixels is None:
        raise ValueError("broken data stream")
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, copy=False)
        pixels = (pixels * (255 / max(1, pixels.max()))).round().clip(0, 255).astype(np.uint8)
    elif pixels.itemsize > 1:
        pixels = (pixels >> 8 * (pixels.itemsize - 1)).astype(np.uint8)
    image = Image.fromarray(pixels[..., 2::-1] if pixels.ndim == 3 else pixels)
    image.info = info
    return image


def _decoded(file: BinaryIO, as_stored: bool) -> np.ndarray | None:
    import cv2  # a web process, which checks the headers of uploads, need not load it

    file.seek(0)
    flags = cv2.IMREAD_UNCHANGED if as_stored else cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    try:
        return cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    except cv2.error:
        return None
