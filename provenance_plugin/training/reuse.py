"""What designers, agencies and social media do to a picture. Each hides or replaces much of it."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from ..engine.core.records import Size
from . import edits
from .chance import pick
from .edits import any_colour, any_words, from_array, gaussian
from .templates import Template, any_typeface


def _font(rng: Generator, height: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    height = max(8, height)
    return pick(rng, [ImageFont.load_default(height), ImageFont.truetype(any_typeface(rng), height)])


def _quotation(size: Size, rng: Generator) -> Image.Image:
    layer, height = Image.new("RGBA", size), min(size) * rng.uniform(0.06, 0.15)
    text = "\n".join(any_words(rng, int(rng.integers(1, 5))) for _ in range(rng.integers(2, 7)))
    ink = pick(rng, [(255, 255, 255), any_colour(rng)], [3, 1])
    ImageDraw.Draw(layer).text(
        tuple(rng.uniform(0.35, 0.65, 2) * size),
        text,
        ink,
        _font(rng, height),
        "mm",
        spacing=height * rng.uniform(0.1, 0.8),
        align="center",
        stroke_width=pick(rng, [0, 1, 2], [4, 1, 1]),
        stroke_fill=pick(rng, [ink, (0, 0, 0)]),
    )
    return layer


def _repeated_mark(size: Size, rng: Generator) -> Image.Image:
    side, height = 2 * max(size), max(size) * rng.uniform(0.03, 0.09)
    layer, font = Image.new("RGBA", (side, side)), _font(rng, height)
    ink = (*pick(rng, [(255, 255, 255), any_colour(rng)], [4, 1]), int(rng.integers(50, 190)))
    line, draw = (any_words(rng, 1) + " " * int(rng.integers(1, 8))) * 25, ImageDraw.Draw(layer)
    has_rules, step = rng.random() < 0.25, height * rng.uniform(1.4, 4)
    for row, y in enumerate(np.arange(0, side, step)):
        draw.text((-2 * height * (row % 3), y), line, ink, font)
        if has_rules:
            draw.line([(y, 0), (y, side)], ink)
    turned = layer.rotate(pick(rng, [0, rng.uniform(-50, 50)], [1, 3]), Image.Resampling.BILINEAR)
    return turned.crop((side // 4, side // 4, side // 4 + size[0], side // 4 + size[1]))


def quoted(image: Image.Image, rng: Generator) -> Image.Image:
    dimmed = ImageEnhance.Brightness(image).enhance(pick(rng, [1, rng.uniform(0.4, 0.9)]))
    return edits.overlaid(dimmed, _quotation(image.size, rng))


def marked_all_over(image: Image.Image, rng: Generator) -> Image.Image:
    return edits.overlaid(image, _repeated_mark(image.size, rng))


def one_overlay(rng: Generator, backdrop: Image.Image) -> Template:
    """A quotation or an agency's mark that covers unrelated pictures alike."""
    layer = pick(rng, [_repeated_mark, _quotation], [3, 1])((560, 560), rng)
    is_stretched = rng.random() < 0.3
    return lambda photo: edits.overlaid(photo, layer if is_stretched else layer.crop((0, 0, *photo.size)))


def without_background(image: Image.Image, rng: Generator) -> Image.Image:
    reach = cv2.GaussianBlur(edits.blob(image.size, rng, rng.uniform(0.3, 0.6)), (0, 0), 12)
    kept = reach * (1 + rng.uniform(0, 0.6) * edits.smooth_field(image.size, rng, 8)) > 0.5
    mask = gaussian(Image.fromarray(255 * kept.astype(np.uint8)), rng.uniform(0.4, 2))
    ground = pick(rng, [(255, 255, 255), any_colour(rng)], [2, 1])
    return Image.composite(image, Image.new("RGB", image.size, ground), mask)


def on_a_card(image: Image.Image, rng: Generator) -> Image.Image:
    margin, foot = (round(min(image.size) * rng.uniform(0.03, most)) for most in (0.12, 0.35))
    paper = pick(rng, [tuple(rng.integers(220, 256, 3).tolist()), any_colour(rng)])
    card = ImageOps.expand(edits.crop(image, rng), (margin, margin, margin, foot), paper)
    ImageDraw.Draw(card).text(
        (margin, card.height - foot / 2), any_words(rng, 3), any_colour(rng), _font(rng, foot / 3), "lm"
    )
    return card.rotate(rng.normal(0, 7), Image.Resampling.BICUBIC, expand=True, fillcolor=any_colour(rng))


def on_its_own_blur(image: Image.Image, rng: Generator) -> Image.Image:
    """As players and feeds fill a frame of another shape."""
    size = pick(rng, [(320, 568), (480, 480), (568, 320)])
    picture, ground = ImageOps.contain(image, size), gaussian(ImageOps.fit(image, size), rng.uniform(6, 25))
    ground.paste(picture, ((size[0] - picture.width) // 2, (size[1] - picture.height) // 2))
    return ground


def halftone(image: Image.Image, rng: Generator) -> Image.Image:
    zoom = int(rng.integers(1, 3))
    fine = np.asarray(ImageOps.scale(image.convert("L"), 2 * zoom), np.float32)
    y, x = np.indices(fine.shape, np.float32)
    turned = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi)) * 2 * np.pi / (zoom * rng.uniform(3.5, 9))
    screen = 128 + 63 * (np.cos(turned.real) + np.cos(turned.imag))
    printed = np.where(fine > screen, rng.uniform(215, 255), rng.uniform(0, 50))
    return from_array(printed).reduce(2).convert("RGB")


def few_colours(image: Image.Image, rng: Generator) -> Image.Image:
    return image.quantize(pick(rng, [16, 32, 64, 256]), Image.Quantize.FASTOCTREE).convert("RGB")
