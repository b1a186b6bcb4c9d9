"""Saves a picture the way some program might."""

import io
from typing import Any

import numpy as np
from numpy.random import Generator
from PIL import Image

from .chance import pick


def encode(image: Image.Image, format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def reopen(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file)).convert("RGB")


def save_lossless(image: Image.Image, rng: Generator) -> bytes:
    return encode(image, "BMP")  # the engine treats all lossless formats alike, and this one is quickest


def save_jpeg(image: Image.Image, rng: Generator, quality: int) -> bytes:
    subsampling = pick(rng, ["4:2:0", "4:4:4", "4:2:2"], [3, 6, 1] if quality >= 90 else [7, 2, 1])
    if rng.random() < 0.8:
        return encode(image, "JPEG", quality=quality, subsampling=subsampling)
    # Cameras, Photoshop and mozjpeg each have tables of their own.
    frequency = np.hypot(*np.indices((8, 8))).ravel()
    shape = 1 + rng.uniform(0.1, 0.9) * frequency ** rng.uniform(0.8, 1.3)
    luminance = (shape * (101 - quality) * rng.uniform(0.2, 0.4)).round().clip(1, 255)
    tables = [table.clip(1, 255).astype(int).tolist() for table in (luminance, luminance * 1.5)]
    return encode(image, "JPEG", qtables=tables, subsampling=subsampling)


def save_copy(image: Image.Image, rng: Generator, worst: int = 55) -> bytes:
    quality = int(pick(rng, [rng.integers(worst, 98), rng.integers(70, 96)]))
    match pick(rng, ["jpeg", "webp", "lossless", "gif", "avif"], [74, 13, 11, 1, 1]):
        case "jpeg":
            return save_jpeg(image, rng, quality)
        case "webp":
            return encode(image, "WEBP", quality=quality, method=2)
        case "gif":
            return encode(image.quantize(method=Image.Quantize.FASTOCTREE), "GIF")
        case "avif":
            return encode(image, "AVIF", quality=quality - 10, speed=10, max_threads=1)
    return save_lossless(image, rng)


def save_original(image: Image.Image, rng: Generator) -> bytes:
    """Originals tend to be saved well, but often enough are not that a network cannot count on it."""
    if rng.random() < 0.5:
        return save_copy(image, rng)
    return save_jpeg(image, rng, int(rng.integers(82, 100)))
