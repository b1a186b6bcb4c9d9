"""What archives and publishers do to pictures, where the later file can look like the richer one."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont, ImageOps

from . import edits
from .chance import pick
from .edits import EditFunction, any_colour, any_words, displace, from_array, smooth_field
from .encoders import encode, reopen, save_copy, save_lossless, save_original
from .photos import Photos, load_master, load_photo
from .recipes import EVERYDAY, apply_recipe
from .templates import any_typeface
from .trees import Tree


def correct_lens(image: Image.Image, rng: Generator, most: float = 0.12) -> Image.Image:
    y, x = np.indices(image.size[::-1], np.float32)
    x, y = x - (image.width - 1) / 2, y - (image.height - 1) / 2
    radius = np.hypot(x, y) / (np.hypot(*image.size) / 2)
    strength = rng.uniform(0.15, 1) * most * pick(rng, [-1, 1])
    # Editors differ in which circle they leave in its place.
    growth = strength * (radius ** pick(rng, [2, 2, 1.5, 3]) - rng.uniform(0, 1))
    bent = displace(image, x * growth, y * growth)
    return edits.gaussian(bent, rng.uniform(0.3, 0.55)) if rng.random() < 0.5 else bent


def colourise(image: Image.Image, rng: Generator, like: Image.Image | None = None) -> Image.Image:
    """By hand, with washes of colour, or as a model would, with colours that follow the things in `like`."""
    luma = np.asarray(image.convert("L"), np.float32)
    if like:
        colours = edits.gaussian(like.resize(image.size), rng.uniform(1, 8)).convert("YCbCr")
        return Image.merge("YCbCr", [image.convert("L"), *colours.split()[1:]]).convert("RGB")
    cells = int(rng.integers(2, 12))
    wash = np.dstack([smooth_field(image.size, rng, cells) for _ in range(3)]) + rng.normal(0, 0.7, 3)
    if rng.random() < 0.6:  # Most blending modes keep the brightness.
        wash -= (wash @ (0.299, 0.587, 0.114))[..., None]
    reach = pick(rng, [np.full_like(luma, 80), np.minimum(luma, 255 - luma), luma * 0.7])
    return from_array(luma[..., None] + wash * reach[..., None] * rng.uniform(0.08, 0.4))


def repeat_pixels(image: Image.Image, rng: Generator) -> Image.Image:
    return ImageOps.scale(image, 2 if max(image.size) > 200 else 3, Image.Resampling.NEAREST)


def halftone(image: Image.Image, rng: Generator) -> Image.Image:
    y, x = np.indices(image.size[::-1]) * 2 * np.pi / rng.uniform(3, 7)
    angle = pick(rng, [0, np.pi / 4, rng.uniform(0, np.pi / 2)])
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    screen = 128 + 60 * (np.cos(along) + np.cos(across))
    inks = np.atleast_3d(np.asarray(image.convert(pick(rng, ["L", "RGB"]))))
    dots = from_array(np.broadcast_to(255.0 * (inks > screen[..., None]), (*screen.shape, 3)))
    return edits.gaussian(dots, rng.uniform(0.1, 1))


def headline(image: Image.Image, rng: Generator) -> Image.Image:
    """Outlined capitals along the top and the bottom, as on a meme."""
    marked, font = image.copy(), ImageFont.truetype(any_typeface(rng), image.width * rng.uniform(0.06, 0.1))
    for height in (0.09, 0.91):
        where, text = (image.width / 2, image.height * height), any_words(rng, 2).upper()
        ImageDraw.Draw(marked).text(where, text, "white", font, "mm", stroke_width=2, stroke_fill="black")
    return marked


def any_archival_tree(photos: Photos, rng: Generator) -> Tree:
    path = pick(rng, photos.all)
    photo = load_photo(path) if rng.random() < 0.35 else load_master(path, rng)
    names: dict[EditFunction, list[str]] = {
        correct_lens: [],
        colourise: ["colour"],
        repeat_pixels: [],
        halftone: [],
        headline: ["overlay"],
    }
    edit = pick(rng, list(names), [6, 6, 2, 2, 2])
    kinds = frozenset(names[edit])
    is_grey = edit is colourise or rng.random() < 0.15
    tree = Tree([save_original(edits.greyscale(photo, rng) if is_grey else photo, rng)], [-1], [frozenset()])
    root = reopen(tree.files[0])
    for _ in range(3 if edit is headline else 1):
        follows_things = edit is colourise and rng.random() < 0.25
        tree.add(0, save_copy(colourise(root, rng, photo) if follows_things else edit(root, rng), rng), kinds)
    return _with_everyday_copies(tree, rng, int(rng.integers(0, 3)))


def any_tree_of_a_scan(photos: Photos, rng: Generator) -> Tree:
    """A print on its mount beside a colour target, the master that is cut from it, and access copies."""
    photo = load_master(pick(rng, photos.all), rng)
    mounted = ImageOps.expand(
        photo, int(rng.integers(0, 20)), tuple(rng.integers(170, 245) - rng.integers(0, 20, 3))
    )
    left, top, right, bottom = (int(side) for side in rng.integers(6, 60, 4))
    below = int(rng.integers(40, 130)) * (rng.random() < 0.7)
    bed = (int(pick(rng, [rng.integers(10, 70), rng.integers(10, 245)])),) * 3
    scan = ImageOps.expand(mounted, (left, top, right, bottom + below), bed)
    patch = below // 3
    for x in range(left, scan.width - right - patch, patch + 4) if below else ():
        for y in (scan.height - below, scan.height - below + patch + 4):
            scan.paste(any_colour(rng), (x, y, x + patch, y + patch))
    floor, span = rng.uniform(0, 30), rng.uniform(0.7, 0.95)
    pixels = cv2.GaussianBlur(np.asarray(scan, np.float32), (0, 0), rng.uniform(0.1, 0.7)) * span + floor
    scan = edits.grain(from_array(pixels), rng, most=5)
    scan = edits.greyscale(scan, rng) if rng.random() < 0.4 else scan

    save = pick(rng, [save_lossless, save_original], [3, 2])
    tree = Tree([save(scan, rng)], [-1], [frozenset()])
    master = reopen(tree.files[0])
    master = edits.tilt(master, rng, rng.uniform(-1.5, 1.5), bed) if rng.random() < 0.4 else master
    inset = (mounted.width - photo.width) // 2 + int(rng.integers(0, 10))
    master = ImageOps.crop(master, (left + inset, top + inset, right + inset, bottom + below + inset))
    levelled = rng.random() < 0.7
    master = ImageOps.autocontrast(master, rng.uniform(0, 1), preserve_tone=True) if levelled else master
    tree.add(0, save(master, rng), frozenset(["tone"] * levelled))
    rates = {"quality_layers": [rng.uniform(4, 15)], "irreversible": bool(rng.random() < 0.5)}
    tree.add(1, encode(reopen(tree.files[1]), "JPEG2000", **rates), frozenset())
    return _with_everyday_copies(tree, rng, 2)


def _with_everyday_copies(tree: Tree, rng: Generator, count: int) -> Tree:
    for _ in range(count):
        parent = int(rng.integers(len(tree.files)))
        edited = apply_recipe(reopen(tree.files[parent]), rng, EVERYDAY, 1)
        tree.add(parent, save_copy(edited.image, rng), edited.kinds)
    return tree
