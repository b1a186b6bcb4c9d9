"""Rarer, stronger effects. The lineage network meets them so that it can tell which side was edited."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter, ImageOps

from .chance import pick
from .edits import from_array, grain, smooth_field


def vignette(image: Image.Image, rng: Generator) -> Image.Image:
    y, x = np.ogrid[-1 : 1 : image.height * 1j, -1 : 1 : image.width * 1j]
    shade = rng.uniform(0.3, 1) / (1 + np.exp((rng.uniform(0.7, 1.2) - np.hypot(x, y)) * rng.uniform(4, 14)))
    pixels = np.asarray(image, np.float32)
    return from_array(pixels + shade[..., None] * (pick(rng, [0, 255], [3, 1]) - pixels))


def uneven_light(image: Image.Image, rng: Generator) -> Image.Image:
    return from_array(
        np.asarray(image) * (1 + rng.uniform(0.05, 0.2) * smooth_field(image.size, rng, 3))[..., None]
    )


def heavy_grain(image: Image.Image, rng: Generator) -> Image.Image:
    return grain(image, rng, most=24)


def posterise(image: Image.Image, rng: Generator) -> Image.Image:
    return ImageOps.posterize(image, int(rng.integers(2, 6)))


def dither(image: Image.Image, rng: Generator) -> Image.Image:
    return image.convert(pick(rng, ["1", "P"])).convert("RGB")


def equalise(image: Image.Image, rng: Generator) -> Image.Image:
    if rng.random() < 0.5:
        return ImageOps.equalize(image)
    luma, *chroma = image.convert("YCbCr").split()
    local = Image.fromarray(cv2.createCLAHE(rng.uniform(1, 3), (4, 4)).apply(np.asarray(luma)))
    return Image.merge("YCbCr", [local, *chroma]).convert("RGB")


def denoise(image: Image.Image, rng: Generator) -> Image.Image:
    return Image.fromarray(cv2.bilateralFilter(np.asarray(image), 7, rng.uniform(10, 70), 3))


def paint(image: Image.Image, rng: Generator) -> Image.Image:
    return image.filter(
        pick(rng, [ImageFilter.ModeFilter(5), ImageFilter.MaxFilter(3), ImageFilter.MinFilter(3)])
    )


def pixelate(image: Image.Image, rng: Generator) -> Image.Image:
    return image.reduce(int(rng.integers(2, 5))).resize(image.size, Image.Resampling.NEAREST)


def motion_blur(image: Image.Image, rng: Generator) -> Image.Image:
    streak = np.zeros((11, 11), np.float32)
    dx, dy = (int(step) for step in rng.integers(-5, 6, 2))
    cv2.line(streak, (5 - dx, 5 - dy), (5 + dx, 5 + dy), 1)
    return Image.fromarray(cv2.filter2D(np.asarray(image), -1, streak / streak.sum()))
