"""Pictures with a part of another pasted in, and the logos that must not be taken for such parts."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont, ImageOps

from . import edits
from .chance import pick
from .edits import any_colour, any_words, blob, gaussian, smooth_field
from .templates import Template, any_typeface


def splice(host: Image.Image, donor: Image.Image, rng: Generator) -> Image.Image:
    """The host with a ragged cut-out over it, from a small object to a whole new subject or backdrop."""
    lumps = sum(blob(host.size, rng, rng.uniform(0.08, 0.36)) for _ in range(rng.integers(1, 4)))
    ragged = cv2.GaussianBlur(np.asarray(lumps), (0, 0), 9) * (1 + 0.5 * smooth_field(host.size, rng, 9))
    covered = ragged > 0.5
    if covered.mean() > 0.35 and rng.random() < 0.35:
        covered = ~covered
    mask = gaussian(Image.fromarray(255 * covered.astype(np.uint8)), pick(rng, [0.5, rng.uniform(0.5, 3)]))
    return Image.composite(ImageOps.fit(donor, host.size), host, mask)


def paste_cut_out(host: Image.Image, donor: Image.Image, rng: Generator) -> Image.Image:
    """Something from the donor, cut along its outline or with a lasso, and then moved and scaled."""
    reach = cv2.GaussianBlur(blob(donor.size, rng, rng.uniform(0.15, 0.45)), (0, 0), 12)
    # A cut that follows the picture's own tones runs along its edges, as one around an object does.
    tones = cv2.GaussianBlur(np.asarray(donor, np.float32) @ rng.normal(size=3).astype(np.float32), (0, 0), 3)
    likeness = np.exp(-np.square((tones - np.median(tones[reach > 0.8 * reach.max()])) / (tones.std() + 1)))
    kept = (
        reach * (1 + 0.4 * smooth_field(donor.size, rng, 9)) * (1 + pick(rng, [0, 1.5]) * (likeness - 0.6))
        > 0.5
    )
    mask = gaussian(Image.fromarray(255 * kept.astype(np.uint8)), pick(rng, [0.5, rng.uniform(0.5, 2)]))
    part = Image.merge("RGBA", [*(edits.tone(donor, rng) if rng.random() < 0.2 else donor).split(), mask])
    scale = pick(rng, [1, rng.uniform(0.45, 1.4)], [2, 3]) * max(host.size) / max(donor.size)
    part = ImageOps.scale(part, scale)
    part = ImageOps.mirror(part) if rng.random() < 0.2 else part
    part = part.rotate(rng.normal(0, 15), Image.Resampling.BICUBIC) if rng.random() < 0.2 else part
    corner = np.subtract(host.size, part.size) / 2 + rng.uniform(-0.3, 0.3, 2) * host.size * pick(
        rng, [1, 0.2], [3, 1]
    )
    composite = host.copy()
    composite.paste(part, (int(corner[0]), int(corner[1])), part)
    return composite


def branded(rng: Generator, backdrop: Image.Image) -> Template:
    """One logo, stamp or colour target, which each picture may carry in a place and at a size of its own."""
    width, height = int(rng.integers(140, 360)), int(rng.integers(90, 240))
    logo = Image.new("RGBA", (width, height), (*any_colour(rng), pick(rng, [0, 255])))
    draw, colours = ImageDraw.Draw(logo), [any_colour(rng) for _ in range(rng.integers(2, 6))]
    if rng.random() < 0.2:
        for x, y in np.ndindex(width // 30, height // 30):
            draw.rectangle((30 * x + 3, 30 * y + 3, 30 * x + 28, 30 * y + 28), tuple(rng.integers(0, 256, 3)))
    for _ in range(rng.integers(0, 9)):
        low, high = np.sort(rng.random((2, 2)) * (width, height), 0)
        fill, outline = pick(rng, colours), pick(rng, colours)
        pick(rng, [draw.ellipse, draw.rectangle])([*low, *high], fill, outline, int(rng.integers(1, 6)))
        draw.polygon(
            (rng.random((3, 2)) * (width, height)).ravel().tolist(), fill
        ) if rng.random() < 0.3 else None
    lines = int(rng.integers(1, 6))
    font = ImageFont.truetype(any_typeface(rng), height * rng.uniform(0.3, 0.8) / lines)
    text = "\n".join(any_words(rng, 1 + lines // 2) for _ in range(lines))
    draw.text((width / 2, height / 2), text, pick(rng, colours), font, "mm", stroke_width=pick(rng, [0, 1]))
    if rng.random() < 0.4:
        shading = 1 + 0.25 * smooth_field(logo.size, rng, 3)[..., None] * (1, 1, 1, 0)
        logo = edits.from_array(np.asarray(logo) * shading)
    opacity, moves = pick(rng, [1, rng.uniform(0.4, 1)], [2, 1]), rng.random() < 0.5
    logo.putalpha(logo.getchannel("A").point(lambda level: round(level * opacity)))
    usual = rng.uniform(0.15, 0.55), *pick(rng, [rng.random(2), rng.integers(0, 2, 2)])

    def fill_in(photo: Image.Image) -> Image.Image:
        share, across, down = (usual[0] * rng.uniform(0.7, 1.3), *rng.random(2)) if moves else usual
        mark, marked = ImageOps.scale(logo, share * photo.width / width), photo.copy()
        marked.paste(
            mark, (int(across * (photo.width - mark.width)), int(down * (photo.height - mark.height))), mark
        )
        return marked

    return fill_in
