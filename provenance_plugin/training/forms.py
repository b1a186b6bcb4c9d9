"""Printed forms, and the different things that people fill in on them."""

from pathlib import Path

import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from . import edits
from .chance import pick
from .edits import any_colour, any_words

_TYPEFACES = (
    "DejaVuSans",
    "DejaVuSerif",
    "DejaVuSansMono",
    "DejaVuSans-Bold",
    "STIXGeneral",
    "cmtt10",
    "cmss10",
)


def _font(rng: Generator, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(
        Path(matplotlib.get_data_path(), "fonts", "ttf", f"{pick(rng, _TYPEFACES)}.ttf"), size
    )


def filled_forms(rng: Generator, count: int) -> list[Image.Image]:
    """On one form. They may differ in every field, or only in two, such as a number and a date."""
    width, height = int(rng.integers(480, 860)), int(rng.integers(400, 1000))
    size = rng.uniform(10, 22)
    red, green, blue = rng.integers(205, 250, 3).tolist()
    paper = pick(rng, [(255, 255, 255), (red, green, blue)])
    blank = Image.new("RGB", (width, height), paper)
    draw, printed, typed = ImageDraw.Draw(blank), _font(rng, size), _font(rng, size * rng.uniform(0.9, 1.3))
    if rng.random() < 0.5:
        draw.rectangle((20, 3.5 * size, width - 20, rng.uniform(4, 5) * size), any_colour(rng))
    draw.text((width * rng.uniform(0.05, 0.5), size), any_words(rng, 2), "#402020", _font(rng, 2 * size))
    fields, is_ruled = [], rng.random() < 0.6
    columns = pick(rng, [[0.3], [0.3, 0.8], [0.25, 0.6, 0.8]])
    for y in np.arange(6 * size, height * rng.uniform(0.5, 0.9), size * rng.uniform(1.5, 3)):
        draw.text((20, y), any_words(rng, 1), "#202020", printed)
        draw.line((20, y + 1.35 * size, width - 20, y + 1.35 * size), "#909090" if is_ruled else paper)
        fields += [(width * x, y) for x in columns]
    small_print = "\n".join(any_words(rng, 12) for _ in range(rng.integers(0, 7)))
    draw.multiline_text((20, height - 7 * size), small_print, "#505050", _font(rng, 0.75 * size))

    def entry(field: tuple[float, float]) -> str:
        is_number = field[0] > width / 2 or rng.random() < 0.15
        return (
            str(rng.integers(10, 10 ** rng.integers(3, 7)))
            if is_number
            else any_words(rng, int(rng.integers(1, 4)))
        )

    shared = {field: entry(field) for field in fields}
    differing = rng.permutation(len(fields))[: max(2, round(len(fields) * pick(rng, [1, rng.random() ** 3])))]
    is_scanned, ink = rng.random() < 0.5, pick(rng, ["black", "#303030", "#203080"])
    forms = []
    for _ in range(count):
        form, offset = blank.copy(), rng.normal(0, 2, 2) * (is_scanned and rng.random() < 0.5)
        last = height * pick(rng, [1, rng.uniform(0.4, 1)]) if len(differing) == len(fields) else height
        for field, text in (shared | {fields[index]: entry(fields[index]) for index in differing}).items():
            if field[1] < last:
                ImageDraw.Draw(form).text(tuple(field + offset), text, ink, typed)
        if is_scanned:
            form = edits.grain(
                edits.gaussian(edits.tilt(form, rng, rng.normal(0, 0.6), paper), 0.5), rng, most=6
            )
        forms.append(form)
    return forms
