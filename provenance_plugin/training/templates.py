"""Unrelated pictures that share a watermark, a frame or a layout: the usual false accusations.

Each function draws a template once, and returns a function that puts a photograph into it.
"""

import string
from collections.abc import Callable
from pathlib import Path

import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont, ImageOps

from . import edits
from .chance import pick
from .edits import any_colour, any_words

Template = Callable[[Image.Image], Image.Image]


def _any_size(rng: Generator) -> tuple[int, int]:
    return int(rng.integers(280, 520)), int(rng.integers(280, 520))


def watermarked(rng: Generator, backdrop: Image.Image) -> Template:
    size = _any_size(rng)
    layer = edits.lettering(size, rng, rng.uniform(0.4, 1), int(rng.integers(1, 5)))
    return lambda photo: edits.overlaid(ImageOps.fit(photo, size), layer)


def credited(rng: Generator, backdrop: Image.Image) -> Template:
    """One credit line, which each picture carries in a place and at a size of its own."""
    text, typeface = any_words(rng, int(rng.integers(1, 4))).upper(), any_typeface(rng)

    def fill(photo: Image.Image) -> Image.Image:
        layer = Image.new("RGBA", photo.size)
        font = ImageFont.truetype(typeface, photo.width * rng.uniform(0.7, 1.9) / len(text))
        where = (
            photo.width * rng.uniform(0.35, 0.65),
            photo.height * pick(rng, [0.07, 0.93, rng.random()], [2, 2, 1]),
        )
        ink = (*pick(rng, [(255, 255, 255), any_colour(rng)]), int(rng.integers(110, 256)))
        ImageDraw.Draw(layer).text(where, text, ink, font, "mm")
        return edits.overlaid(photo, layer)

    return fill


def any_typeface(rng: Generator) -> Path:
    name = pick(
        rng, ["DejaVuSans-Bold", "DejaVuSans", "DejaVuSerif-Bold", "DejaVuSansMono-Bold", "STIXGeneralBol"]
    )
    return Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")


def framed(rng: Generator, backdrop: Image.Image) -> Template:
    frame = backdrop.resize(_any_size(rng))
    if rng.random() < 0.6:
        frame = Image.new("RGB", (round(frame.width * 0.9), round(frame.height * 0.9)), any_colour(rng))
        for _ in range(rng.integers(4)):
            frame = ImageOps.expand(frame, int(rng.integers(2, 12)), any_colour(rng))
        for _ in range(rng.integers(4)):
            frame = edits.caption(frame, rng)
    window = (np.array(frame.size) * rng.uniform(0.55, 0.88, 2)).astype(int)
    corner = ((frame.size - window) * rng.uniform(0.25, 0.75, 2)).astype(int)

    def fill(photo: Image.Image) -> Image.Image:
        picture = frame.copy()
        picture.paste(ImageOps.fit(photo, tuple(window)), tuple(corner))
        return picture

    return fill


def vignetted(rng: Generator, backdrop: Image.Image) -> Template:
    """An old studio print: one tone, and an oval that fades into its mount."""
    size = _any_size(rng)
    oval = Image.new("L", size)
    margin = np.array(size) * rng.uniform(-0.05, 0.12, 2)
    ImageDraw.Draw(oval).ellipse([*margin, *(size - margin)], 255)
    oval = edits.gaussian(oval, pick(rng, [0.7, rng.uniform(2, 25)]))
    mount = Image.new("L", size, int(rng.integers(20, 256)))
    return lambda photo: Image.composite(ImageOps.fit(photo, size).convert("L"), mount, oval).convert("RGB")


def page(rng: Generator, backdrop: Image.Image) -> Template:
    """A screenshot or a form: one heading, and lines drawn from one small vocabulary."""
    size, height = _any_size(rng), int(rng.integers(10, 26))
    paper, ink = pick(rng, [("white", "black"), ("#ebe4cd", "#322828"), ("#19191e", "white")], [4, 2, 1])
    blank = Image.new("RGB", size, paper)
    blank.paste(edits.caption(Image.new("RGB", (size[0], 3 * height), any_colour(rng)), rng))
    font = ImageFont.truetype(any_typeface(rng), height)
    vocabulary, across = any_words(rng, int(rng.integers(6, 40))).split(), int(rng.integers(3, 8))

    def fill(photo: Image.Image) -> Image.Image:
        picture = blank.copy()
        text = "\n".join(" ".join(rng.choice(vocabulary, across)) for _ in range(size[1] // height * 2 // 3))
        ImageDraw.Draw(picture).text((height, 4 * height), text, ink, font)
        return picture

    return fill


def glyph(rng: Generator, backdrop: Image.Image) -> Template:
    side = int(rng.integers(128, 400))
    paper, ink = pick(rng, [("white", "black"), ("black", "white"), ("white", "#c81e1e")], [4, 1, 1])
    font = ImageFont.truetype(any_typeface(rng), side * rng.uniform(0.5, 0.9))
    # Left out: letters that are another letter turned or mirrored, such as b, d, p and q.
    unused = list(
        rng.permutation(list(string.ascii_uppercase.replace("Z", "").replace("W", "") + "aegkrt2345"))
    )

    def fill(photo: Image.Image) -> Image.Image:
        picture = Image.new("RGB", (side, side), paper)
        ImageDraw.Draw(picture).text((side / 2, side / 2), unused.pop(), ink, font, "mm")
        return picture

    return fill


def blank_frame(rng: Generator, backdrop: Image.Image) -> Template:
    """A lens cap or an empty scan: the same falloff each time, under new noise."""
    size = _any_size(rng)
    glow = rng.choice([4, 12, 128, 245]) + rng.uniform(0, 6) * edits.smooth_field(size, rng, 3)
    empty = edits.from_array(glow).convert("RGB")
    return lambda photo: edits.grain(empty, rng, most=5)
