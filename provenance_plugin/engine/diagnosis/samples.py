"""Files whose lineage and formats are known."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import av
import numpy as np
import pillow_heif
from PIL import Image, ImageDraw, ImageFilter, ImageOps

PARENTS = {
    "master.jpg": None,
    "crop.jpg": "master.jpg",
    "mirror.jpg": "crop.jpg",
    "small.jpg": "master.jpg",
    "other.jpg": None,
}


def drawn(seed: int) -> Image.Image:
    """Heaped discs of every size have a photograph's statistics: the "dead leaves" model."""
    rng = np.random.default_rng(seed)
    canvas = Image.new("RGB", (1024, 768), "grey")
    draw = ImageDraw.Draw(canvas)
    for radius in np.minimum(5 / np.sqrt(rng.random(4000)), 150):
        colour = (rng.uniform(50, 200) + rng.normal(0, 18, 3)).astype(int).tolist()
        draw.circle((rng.random(2) * canvas.size).tolist(), radius, tuple(colour))
    pixels = np.asarray(canvas.filter(ImageFilter.GaussianBlur(1)).reduce(2))
    return Image.fromarray((pixels + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8))


def family() -> dict[str, bytes]:
    master = _saved("JPEG", drawn(0), quality=93)
    crop = _saved("JPEG", _opened(master).crop((45, 19, 470, 360)), quality=84)
    return {
        "master.jpg": master,
        "crop.jpg": crop,
        "mirror.jpg": _saved("JPEG", ImageOps.mirror(_opened(crop)), quality=72),
        "small.jpg": _saved("JPEG", ImageOps.scale(_opened(master), 0.6), quality=80),
        "other.jpg": _saved("JPEG", drawn(1), quality=90),
    }


def _saved(name: str, image: Image.Image, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, name, **options)
    return buffer.getvalue()


def _opened(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file))


def _heif(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    pillow_heif.from_pillow(image).save(buffer)
    return buffer.getvalue()


def _video(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as container:
        stream = container.add_stream("mpeg4", 5, width=image.width, height=image.height)
        for frame in [*(av.VideoFrame.from_image(image) for _ in range(5)), None]:
            container.mux(stream.encode(frame))
    return buffer.getvalue()


ENCODERS: dict[str, Callable[[Image.Image], bytes]] = {
    **{name: partial(_saved, name) for name in ("JPEG", "PNG", "WebP", "GIF", "BMP", "TIFF", "AVIF", "PDF")},
    "JPEG 2000": partial(_saved, "JPEG2000"),
    "HEIF": _heif,
    "MP4": _video,
}
