"""The small JPEG that stands for a file until lineage needs its own pixels."""

import io

import numpy as np
from PIL import Image

PREVIEW_SIDE = 512


def encode_preview(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    quality = 90 if max(image.size) > 128 else 100  # a thumbnail has no detail to spare
    # `comment` keeps the file's own comment out of a picture that we serve.
    image.save(buffer, "JPEG", quality=quality, comment=b"")
    return buffer.getvalue()


def open_preview(preview: bytes, mode: str) -> Image.Image:
    image = Image.open(io.BytesIO(preview))
    image.draft(mode, None)  # for "L", this leaves the chroma undecoded
    return image.convert(mode)


def content_box(image: Image.Image) -> tuple[int, int, int, int]:
    """The picture inside any plain border or letterbox."""
    grey = np.asarray(image.convert("L"))
    left, top, right, bottom = 0, 0, image.width, image.height
    for _ in range(2):  # a bar along one side hides those along the others until it is gone
        inside = grey[top:bottom, left:right]
        rows = np.flatnonzero(np.ptp(inside, axis=1) > 12)
        columns = np.flatnonzero(np.ptp(inside, axis=0) > 12)
        if min(len(rows), len(columns)) < 16:
            break
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
    return left, top, right, bottom
