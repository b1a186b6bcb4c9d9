"""Edits that people and programs make to pictures, each with its own random settings.

Every edit takes an RGB picture and a generator. Resamplers vary on purpose: a network that learned
one library's habits would fail on files from any other.
"""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from ..engine.core.records import Size
from .chance import pick

EditFunction = Callable[[Image.Image, Generator], Image.Image]
Colour = tuple[int, int, int]


def any_colour(rng: Generator) -> Colour:
    red, green, blue = (int(level) for level in rng.integers(0, 256, 3))
    vivid = (255 * (red > 128), 255 * (green > 128), 255 * (blue > 128))
    return pick(rng, [(0, 0, 0), (255, 255, 255), (red, red, red), (red, green, blue), vivid])


def any_words(rng: Generator, count: int) -> str:
    letters = list(pick(rng, [string.ascii_uppercase, string.ascii_lowercase]))
    return " ".join("".join(rng.choice(letters, rng.integers(3, 8))) for _ in range(count))


def smooth_field(size: Size, rng: Generator, cells: int) -> np.ndarray:
    """(H, W) of about unit spread, varying `cells` times across the picture."""
    return cv2.resize(rng.normal(size=(cells, cells)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)


def blob(size: Size, rng: Generator, radius: float) -> np.ndarray:
    """(H, W) in 0..1: a soft-edged ellipse whose radius is about that share of the picture."""
    x = (np.linspace(0, 1, size[0], dtype=np.float32) - rng.uniform(0.25, 0.75)) / rng.uniform(0.7, 1.3)
    y = (np.linspace(0, 1, size[1], dtype=np.float32) - rng.uniform(0.25, 0.75)) / rng.uniform(0.7, 1.3)
    return np.asarray((4 - 4 * np.hypot(x[None], y[:, None]) / radius).clip(0, 1), np.float32)


def from_array(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def displace(image: Image.Image, dx: np.ndarray, dy: np.ndarray) -> Image.Image:
    y, x = np.indices(dx.shape, np.float32)
    maps = (x + dx).astype(np.float32), (y + dy).astype(np.float32)
    return Image.fromarray(
        cv2.remap(np.asarray(image), *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    )


# Geometry


def resize(image: Image.Image, rng: Generator, factor: float, stretch: float = 1) -> Image.Image:
    size = max(24, round(image.width * factor * stretch)), max(24, round(image.height * factor))
    if rng.random() < 0.2:
        methods = [cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC, cv2.INTER_LINEAR]
        return Image.fromarray(cv2.resize(np.asarray(image), size, interpolation=pick(rng, methods)))
    kernels = Image.Resampling
    kernel = pick(rng, [kernels.LANCZOS, kernels.BICUBIC, kernels.BILINEAR, kernels.HAMMING], [5, 3, 2, 1])
    return image.resize(size, kernel)


def downscale(image: Image.Image, rng: Generator) -> Image.Image:
    return resize(image, rng, rng.uniform(0.45, 0.96))


def thumbnail(image: Image.Image, rng: Generator) -> Image.Image:
    return resize(image, rng, min(0.8, rng.uniform(80, 170) / max(image.size)))


def upscale(image: Image.Image, rng: Generator) -> Image.Image:
    return resize(image, rng, rng.uniform(1.03, 1.6 if max(image.size) < 500 else 1.15))


def stretch(image: Image.Image, rng: Generator) -> Image.Image:
    return resize(image, rng, 1, rng.uniform(0.7, 1.3))


def _cut(image: Image.Image, rng: Generator, across: float, down: float) -> Image.Image:
    width = min(image.width, max(32, round(image.width * across)))
    height = min(image.height, max(32, round(image.height * down)))
    left = round((image.width - width) * pick(rng, [rng.random(), 0.5, 0], [8, 1, 1]))
    top = round((image.height - height) * pick(rng, [rng.random(), 0.5, 0], [8, 1, 1]))
    return image.crop((left, top, left + width, top + height))


def crop(image: Image.Image, rng: Generator) -> Image.Image:
    shares = rng.uniform(0.65, 0.99, 2)
    if rng.random() < 0.25:  # only to change the proportions
        shares[rng.integers(2)] = 1
    return _cut(image, rng, *shares)


def hard_crop(image: Image.Image, rng: Generator) -> Image.Image:
    return _cut(image, rng, *rng.uniform(0.35, 0.7, 2))


def mirror(image: Image.Image, rng: Generator) -> Image.Image:
    return ImageOps.mirror(image)


def turn(image: Image.Image, rng: Generator) -> Image.Image:
    return image.rotate(90 * int(rng.integers(1, 4)), expand=True)


def tilt(
    image: Image.Image, rng: Generator, degrees: float, fill: Colour, expand: bool = False
) -> Image.Image:
    kernel = pick(rng, [Image.Resampling.BICUBIC, Image.Resampling.BILINEAR])
    return image.rotate(degrees, kernel, expand=expand, fillcolor=fill)


def straighten(image: Image.Image, rng: Generator) -> Image.Image:
    degrees = rng.uniform(0.5, 6) * pick(rng, [-1, 1])
    if rng.random() < 0.25:  # the corners are filled by smearing the edge, and nothing is cut
        matrix = cv2.getRotationMatrix2D((image.width / 2, image.height / 2), degrees, 1)
        flags = pick(rng, [cv2.INTER_LINEAR, cv2.INTER_CUBIC])
        pixels = cv2.warpAffine(np.asarray(image), matrix, image.size, None, flags, cv2.BORDER_REPLICATE)
        return Image.fromarray(pixels)
    inset = np.array(image.size) * rng.uniform(0.03, 0.1)
    tilted = tilt(image, rng, degrees, any_colour(rng))
    return ImageOps.crop(tilted, (round(inset[0]), round(inset[1])))


def rotate(image: Image.Image, rng: Generator) -> Image.Image:
    degrees = pick(rng, [rng.uniform(-50, 50), rng.uniform(-180, 180)], [4, 1])
    return tilt(image, rng, degrees, any_colour(rng), expand=rng.random() < 0.7)


def perspective(image: Image.Image, rng: Generator) -> Image.Image:
    unit = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    moved = unit + (1 - 2 * unit) * rng.uniform(-0.03, 0.18, (4, 2))
    corners = [(points * image.size).astype(np.float32) for points in (unit, moved)]
    matrix = cv2.getPerspectiveTransform(*corners)
    return Image.fromarray(
        cv2.warpPerspective(np.asarray(image), matrix, image.size, borderValue=any_colour(rng))
    )


def border(image: Image.Image, rng: Generator) -> Image.Image:
    across, down = (round(side * rng.uniform(0.01, 0.12)) for side in image.size)
    widths = pick(rng, [(across, across), (across, down), (across * 2, 0), (0, down * 2)], [3, 3, 1, 1])
    return ImageOps.expand(image, widths, any_colour(rng))


def letterbox(image: Image.Image, rng: Generator) -> Image.Image:
    across, down = (round(side * rng.uniform(0, 0.7)) for side in image.size)
    return ImageOps.expand(image, (across, down), any_colour(rng))


def paste(image: Image.Image, rng: Generator, backdrop: Image.Image) -> Image.Image:
    canvas = backdrop.resize(
        (round(image.width * rng.uniform(1.15, 2)), round(image.height * rng.uniform(1.15, 1.8)))
    )
    left, top = rng.integers(canvas.width - image.width), rng.integers(canvas.height - image.height)
    canvas.paste(image, (int(left), int(top)))
    return canvas


# Tone and colour


def apply_curve(image: Image.Image, curve: Callable[[np.ndarray], np.ndarray]) -> Image.Image:
    levels = (255 * curve(np.linspace(0, 1, 256))).round().clip(0, 255).astype(int)
    return image.point(levels.tolist() * 3)


def tone(image: Image.Image, rng: Generator) -> Image.Image:
    if rng.random() < 0.15:
        return ImageOps.autocontrast(image, rng.uniform(0.2, 3), preserve_tone=rng.random() < 0.6)
    if rng.random() < 0.2:
        bend = rng.uniform(-0.06, 0.12)
        return apply_curve(image, lambda level: level - bend * np.sin(2 * np.pi * level))
    contrast, brightness = rng.uniform(0.75, 1.4), rng.uniform(-0.15, 0.15)
    return apply_curve(image, lambda level: (level - 0.5) * contrast + 0.5 + brightness)


def gamma(image: Image.Image, rng: Generator) -> Image.Image:
    power = rng.uniform(1.08, 1.7) ** pick(rng, [-1, 1])
    return apply_curve(image, lambda level: level**power)


def colour(image: Image.Image, rng: Generator) -> Image.Image:
    pixels = np.asarray(image, np.float32)
    match rng.integers(4):
        case 0:
            return ImageEnhance.Color(image).enhance(rng.uniform(1.15, 1.9) ** pick(rng, [-1, 1]))
        case 1:
            return from_array(pixels * rng.uniform(0.82, 1.18, 3))
    hls: np.ndarray = cv2.cvtColor(pixels / 255, cv2.COLOR_RGB2HLS)
    hls[..., 0] = (hls[..., 0] + rng.uniform(-25, 25)) % 360
    hls[..., 1] *= pick(rng, [1, rng.uniform(0.88, 1.12)])
    hls[..., 2] *= rng.uniform(0.5, 1.6)
    return from_array(cv2.cvtColor(hls, cv2.COLOR_HLS2RGB) * 255)


def greyscale(image: Image.Image, rng: Generator) -> Image.Image:
    weights = pick(
        rng, [(0.299, 0.587, 0.114, 0), (0.2126, 0.7152, 0.0722, 0), (1 / 3, 1 / 3, 1 / 3, 0)], [3, 3, 1]
    )
    return image.convert("L", weights).convert("RGB")


def sepia(image: Image.Image, rng: Generator) -> Image.Image:
    red, green, blue = (int(level) for level in rng.integers(-15, 15, 3) + np.array([150, 125, 95]))
    return ImageOps.colorize(image.convert("L"), (20, 10, 0), (250, 240, 220), (red, green, blue))


def negative(image: Image.Image, rng: Generator) -> Image.Image:
    return ImageOps.invert(image)


# Filters


def gaussian(image: Image.Image, sigma: float) -> Image.Image:
    return Image.fromarray(cv2.GaussianBlur(np.asarray(image), (0, 0), sigma))


def blur(image: Image.Image, rng: Generator) -> Image.Image:
    if rng.random() < 0.15:
        return Image.fromarray(cv2.medianBlur(np.asarray(image), pick(rng, [3, 5])))
    return gaussian(image, rng.uniform(0.45, 2))


def smear(image: Image.Image, rng: Generator) -> Image.Image:
    """Blurs until only the large shapes are left."""
    small = thumbnail(image, rng)
    return gaussian(small, max(small.size) * rng.uniform(0.01, 0.035))


def sharpen(image: Image.Image, rng: Generator) -> Image.Image:
    mask = ImageFilter.UnsharpMask(rng.uniform(0.5, 2), int(rng.integers(40, 170)), pick(rng, [0, 0, 3, 8]))
    return image.filter(mask)


def grain(image: Image.Image, rng: Generator, most: float = 9) -> Image.Image:
    noise = rng.standard_normal((image.height, image.width, pick(rng, [1, 3])), np.float32)
    return from_array(np.asarray(image) + noise * rng.uniform(0.2, 1) * most)


def regenerate(image: Image.Image, rng: Generator) -> Image.Image:
    """What an autoencoder's round trip does: shapes stay where they are, and fine texture is invented."""
    smooth = resize(image, rng, rng.uniform(0.45, 0.8)).resize(image.size, Image.Resampling.BICUBIC)
    return grain(sharpen(smooth, rng), rng, most=3)


# Overlays and retouching


def lettering(size: Size, rng: Generator, opacity: float, lines: int = 1) -> Image.Image:
    """A transparent layer with some text on it."""
    layer = Image.new("RGBA", size)
    height = max(8, round(size[0] * rng.uniform(0.035, 0.14)))
    text = "\n".join(any_words(rng, int(rng.integers(1, 4))) for _ in range(lines))
    ink = (*pick(rng, [(255, 255, 255), any_colour(rng)]), round(255 * opacity))
    where = size[0] * rng.uniform(0.25, 0.75), size[1] * pick(rng, [0.08, 0.5, 0.92, rng.random()])
    font, weight = ImageFont.load_default(height), round(height * rng.uniform(0, 0.06))
    ImageDraw.Draw(layer).text(where, text, ink, font, "mm", stroke_width=weight)
    return layer


def overlaid(image: Image.Image, layer: Image.Image) -> Image.Image:
    return Image.alpha_composite(image.convert("RGBA"), layer.resize(image.size)).convert("RGB")


def caption(image: Image.Image, rng: Generator) -> Image.Image:
    return overlaid(image, lettering(image.size, rng, 1))


def watermark(image: Image.Image, rng: Generator) -> Image.Image:
    return overlaid(image, lettering(image.size, rng, rng.uniform(0.25, 0.75), pick(rng, [1, 2], [4, 1])))


def sticker(image: Image.Image, rng: Generator) -> Image.Image:
    marked = image.copy()
    centre, radius = rng.random(2) * image.size, min(image.size) * rng.uniform(0.04, 0.18)
    draw = ImageDraw.Draw(marked)
    shape = draw.ellipse if rng.random() < 0.5 else draw.rectangle
    shape([*(centre - radius), *(centre + radius)], any_colour(rng), any_colour(rng), 2)
    return marked


def meme(image: Image.Image, rng: Generator) -> Image.Image:
    bar = Image.new("RGB", (image.width, round(image.height * rng.uniform(0.1, 0.3))), any_colour(rng))
    framed = ImageOps.expand(image, (0, bar.height, 0, 0))
    framed.paste(caption(bar, rng))
    return framed


def retouch(image: Image.Image, rng: Generator) -> Image.Image:
    """Clone, airbrush, dodge or burn one region."""
    pixels = np.asarray(image, np.float32)
    shift = tuple((rng.uniform(0.1, 0.4, 2) * image.size).astype(int))
    paint: np.ndarray
    match rng.integers(3):
        case 0:
            paint = np.roll(pixels, shift, (1, 0))
        case 1:
            paint = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(1.5, 6))
        case _:
            paint = pixels * rng.uniform(0.6, 1.4, 3)
    return from_array(pixels + blob(image.size, rng, rng.uniform(0.06, 0.24))[..., None] * (paint - pixels))


def liquify(image: Image.Image, rng: Generator) -> Image.Image:
    reach = blob(image.size, rng, rng.uniform(0.1, 0.28)) * max(image.size) * rng.uniform(0.003, 0.012)
    return displace(image, reach * smooth_field(image.size, rng, 7), reach * smooth_field(image.size, rng, 7))


# The phylogeny paper's Table I, which it applies to small, losslessly saved pictures


def table_brightness(image: Image.Image, rng: Generator) -> Image.Image:
    gain, offset = rng.uniform(0.9, 1.5), rng.uniform(-30, 30) / 255
    return apply_curve(image, lambda level: level * gain + offset)


def table_gamma(image: Image.Image, rng: Generator) -> Image.Image:
    power = rng.uniform(0.5, 1.5) ** pick(rng, [-1, 1])
    return apply_curve(image, lambda level: level**power)


def table_median(image: Image.Image, rng: Generator) -> Image.Image:
    rows, columns = (int(side) for side in rng.integers(2, 7, 2))
    margins = [(side // 2, (side - 1) // 2) for side in (rows, columns)]
    padded = np.pad(np.asarray(image), [*margins, (0, 0)], mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (rows, columns), (0, 1))
    return Image.fromarray(np.sort(windows.reshape(*windows.shape[:3], -1))[..., rows * columns // 2])


def table_smooth(image: Image.Image, rng: Generator) -> Image.Image:
    return gaussian(image, rng.uniform(1, 3))


def table_translate(image: Image.Image, rng: Generator) -> Image.Image:
    shift = rng.uniform(5, 20, 2) * pick(rng, [np.ones(2), rng.choice([-1, 1], 2)])
    if rng.random() < 0.65:
        return _warp_in_frame(image, rng, 0, 1, shift)
    return image.rotate(
        0, translate=shift.round().tolist(), fillcolor=pick(rng, [(0, 0, 0), any_colour(rng)])
    )


def table_scale(image: Image.Image, rng: Generator) -> Image.Image:
    factor = rng.uniform(0.9, 1.1)
    if rng.random() < 0.3:
        return resize(image, rng, factor)
    return _warp_in_frame(image, rng, 0, factor)


def table_rotate(image: Image.Image, rng: Generator) -> Image.Image:
    return _warp_in_frame(image, rng, rng.uniform(-5, 5), 1)


def _warp_in_frame(
    image: Image.Image, rng: Generator, degrees: float, factor: float, shift: np.ndarray | float = 0
) -> Image.Image:
    matrix = cv2.getRotationMatrix2D(((image.width - 1) / 2, (image.height - 1) / 2), degrees, factor)
    matrix[:, 2] = matrix[:, 2] + shift
    flags = pick(rng, [cv2.INTER_LINEAR, cv2.INTER_CUBIC])
    edge = pick(rng, [cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE], [3, 1])
    warped = Image.fromarray(cv2.warpAffine(np.asarray(image), matrix, image.size, None, flags, edge))
    # Elliptical resamplers, which many editors use for distortions, soften a little more.
    return gaussian(warped, rng.uniform(0.3, 0.55)) if rng.random() < 0.4 else warped
