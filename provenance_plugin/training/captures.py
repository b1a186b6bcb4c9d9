"""Separate captures of one scene: near-duplicates that nobody copied."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from . import edits
from .edits import blob, displace, from_array, smooth_field


def another_shot(image: Image.Image, rng: Generator) -> Image.Image:
    """The next frame of a burst: the camera and subject have moved, and the light and noise are new."""
    side = max(image.size)
    sway, step = side * rng.uniform(0.003, 0.014), side * rng.uniform(0.005, 0.04)
    subject = blob(image.size, rng, rng.uniform(0.25, 0.5))
    dx, dy = (
        sway * smooth_field(image.size, rng, int(rng.integers(4, 9))) + step * rng.normal() * subject
        for _ in range(2)
    )
    light = 1 + rng.uniform(0, 0.08) * smooth_field(image.size, rng, 3)
    moved = from_array(np.asarray(displace(image, dx, dy)) * light[..., None])
    return edits.grain(edits.crop(moved, rng) if rng.random() < 0.5 else moved, rng, most=4)


def infrared(image: Image.Image, rng: Generator) -> Image.Image:
    """Edges stay about where they were, but each material takes a brightness of its own."""
    colours = cv2.GaussianBlur(np.asarray(image, np.float32) / 255, (0, 0), rng.uniform(0.7, 2))
    heat = np.zeros(colours.shape[:2], np.float32)
    for _ in range(3):
        material = np.sin(colours @ rng.normal(0, 4, 3).astype(np.float32) + rng.uniform(0, 6))
        heat += material * smooth_field(image.size, rng, int(rng.integers(2, 6)))
    heat = (heat - heat.mean()) / (heat.std() + 1e-3) + rng.uniform(0, 0.8) * smooth_field(image.size, rng, 5)
    picture = from_array(128 + heat * rng.uniform(25, 55)).convert("RGB")
    dx, dy = (rng.uniform(0.3, 2) * smooth_field(image.size, rng, 4) for _ in range(2))
    return edits.grain(displace(picture, dx, dy), rng, most=5)
