"""Simulated trees: an original, and files made from it and from each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from . import edits
from .chance import pick
from .encoders import reopen, save_copy, save_lossless, save_original
from .photos import Photos, load_master, load_photo
from .recipes import (
    EVERYDAY,
    REUSES,
    TABLE_GEOMETRIC,
    TABLE_PHOTOMETRIC,
    TOUCH_UPS,
    WITH_EFFECTS,
    Recipe,
    apply_recipe,
)

# The phylogeny paper's six trees of five files, as lists of parents.
PAPER_SHAPES = {
    "A": (-1, 0, 0, 0, 0),
    "B": (-1, 0, 0, 0, 1),
    "C": (-1, 0, 0, 1, 1),
    "D": (-1, 0, 0, 1, 2),
    "E": (-1, 0, 1, 2, 2),
    "F": (-1, 0, 1, 2, 3),
}


@dataclass(frozen=True)
class Tree:
    """Parents come before their children; the root is first, and its parent is -1."""

    files: list[bytes]
    parents: list[int]
    edit_kinds: list[frozenset[str]]

    def add(self, parent: int, file: bytes, kinds: frozenset[str]) -> None:
        self.files.append(file)
        self.parents.append(parent)
        self.edit_kinds.append(kinds)


def any_tree(photos: Photos, rng: Generator) -> Tree:
    path = pick(rng, photos.all)
    if photos.same_scene and rng.random() < 0.04:  # studio shots are smoother than most photographs
        path = pick(rng, pick(rng, photos.same_scene))
    # Some originals still carry the marks of a save that came before the earliest file held.
    photo = load_photo(path) if rng.random() < 0.35 else load_master(path, rng)
    if rng.random() < 0.12:
        photo = edits.greyscale(photo, rng)
    if rng.random() < 0.27:
        return small_lossless_tree(photo, rng)
    return everyday_tree(photo, load_photo(pick(rng, photos.all)), rng)


def any_tree_with_effects(photos: Photos, rng: Generator) -> Tree:
    photo, backdrop = (load_master(pick(rng, photos.all), rng) for _ in range(2))
    return everyday_tree(photo, backdrop, rng, WITH_EFFECTS)


def any_tree_of_reuses(photos: Photos, rng: Generator) -> Tree:
    path = pick(rng, photos.all)
    photo = load_photo(path) if rng.random() < 0.5 else load_master(path, rng)
    tree = Tree([save_original(photo, rng)], [-1], [frozenset()])
    for _ in range(pick(rng, [1, 2, 3])):
        parent = pick(rng, [0, int(rng.integers(len(tree.files)))])
        first = apply_recipe(reopen(tree.files[parent]), rng, EVERYDAY, int(rng.integers(2)))
        then = apply_recipe(first.image, rng, REUSES, int(rng.random() < 0.75))
        tree.add(parent, save_copy(then.image, rng), first.kinds | then.kinds)
    return tree


def any_large_tree(photos: Photos, rng: Generator, most_copies: int) -> Tree:
    """Dozens of versions of one picture. In most such trees, the early files are copied most."""
    path = pick(rng, photos.all)
    photo = load_photo(path) if rng.random() < 0.5 else load_master(path, rng)
    if rng.random() < 0.1:  # Its previews then hold less than its files do.
        photo = photo.resize((2 * photo.width, 2 * photo.height), Image.Resampling.LANCZOS)
    tree, earliness = Tree([save_original(photo, rng)], [-1], [frozenset()]), rng.uniform(1, 4)
    for _ in range(min(rng.integers(20, 120), most_copies)):
        parent = int(len(tree.files) * rng.random() ** earliness)
        if not 60 < min((source := reopen(tree.files[parent])).size) < 1200:
            continue
        edited = apply_recipe(source, rng, EVERYDAY, pick(rng, [0, 1, 2, 3], [6, 66, 25, 3]))
        tree.add(parent, save_copy(edited.image, rng), edited.kinds)
    return tree


def any_small_tree(photos: Photos, rng: Generator) -> Tree:
    return small_lossless_tree(load_photo(pick(rng, photos.all)), rng)


def any_touched_up_tree(photos: Photos, rng: Generator) -> Tree:
    """Saved losslessly, so that only the edits themselves tell the direction."""
    photo = load_photo(pick(rng, photos.all))
    image = paper_sized(photo, rng) if rng.random() < 0.7 else ImageOps.contain(photo, (224, 224))
    return paper_tree(image, any_shape(5, rng), TOUCH_UPS, rng)


def any_tree_of_renditions(photos: Photos, rng: Generator) -> Tree:
    """A large master, made as a mosaic, whose files are mostly much reduced from their parents."""
    cell, master = (420, 310), Image.new("RGB", (1260, 930))
    for index in range(9):
        photo = ImageOps.fit(load_master(pick(rng, photos.all), rng), cell, Image.Resampling.LANCZOS)
        master.paste(photo, (index % 3 * cell[0], index // 3 * cell[1]))
    noise = rng.normal(0, rng.uniform(0, 3), (master.height, master.width, 1))
    tree = Tree([save_original(edits.from_array(np.asarray(master) + noise), rng)], [-1], [frozenset()])
    while len(tree.files) < 7:
        parent = int(rng.integers(len(tree.files)))
        source = reopen(tree.files[parent])
        if source.width < 250:
            continue
        reduced = rng.random() < 0.65
        edited = apply_recipe(source, rng, EVERYDAY, int(rng.random() < (0.25 if reduced else 0.9)))
        factor = rng.uniform(max(0.15, 110 / source.width), 0.6)
        image = edits.resize(edited.image, rng, factor) if reduced else edited.image
        tree.add(parent, save_copy(image, rng), edited.kinds)
    return tree


def any_softened_tree(photos: Photos, rng: Generator) -> Tree:
    """Moved, scaled and rotated by one elliptical resampler, which softens even a whole-pixel shift."""
    softness = rng.uniform(0.36, 0.52)

    def move(image: Image.Image, rng: Generator) -> Image.Image:
        kind = rng.integers(3)
        degrees, factor = rng.uniform(-5, 5) * (kind == 0), 1 + rng.uniform(-0.1, 0.1) * (kind == 1)
        matrix = cv2.getRotationMatrix2D(((image.width - 1) / 2, (image.height - 1) / 2), degrees, factor)
        matrix[:, 2] = matrix[:, 2] + rng.integers(5, 21, 2) * (kind == 2)
        moved = cv2.warpAffine(np.asarray(image, np.float32), matrix, image.size, flags=cv2.INTER_CUBIC)
        return edits.from_array(cv2.GaussianBlur(moved, (3, 3), softness, borderType=cv2.BORDER_CONSTANT))

    return paper_tree(paper_sized(load_photo(pick(rng, photos.all)), rng), any_shape(5, rng), {move: 1}, rng)


def everyday_tree(
    photo: Image.Image, backdrop: Image.Image, rng: Generator, recipe: Recipe = EVERYDAY
) -> Tree:
    tree = Tree([save_original(photo, rng)], [-1], [frozenset()])
    for _ in range(pick(rng, [3, 4, 5, 6, 8, 11], [3, 5, 5, 4, 2, 1])):
        parent = int(rng.integers(len(tree.files)))
        source = reopen(tree.files[parent])
        edited = apply_recipe(source, rng, recipe, pick(rng, [0, 1, 2, 3], [10, 55, 31, 4]))
        image = edits.paste(edited.image, rng, backdrop) if rng.random() < 0.02 else edited.image
        tree.add(parent, save_copy(image, rng), edited.kinds)
    return tree


def small_lossless_tree(photo: Image.Image, rng: Generator) -> Tree:
    image = paper_sized(photo, rng)
    recipe = pick(
        rng, [TABLE_PHOTOMETRIC, TABLE_GEOMETRIC, {**TABLE_PHOTOMETRIC, **TABLE_GEOMETRIC}], [4, 4, 1]
    )
    return paper_tree(image, any_shape(int(rng.integers(5, 7)), rng), recipe, rng)


def paper_sized(photo: Image.Image, rng: Generator, bleed: float | None = None) -> Image.Image:
    """96 px square and, like most face crops, often grey and enlarged from fewer pixels."""
    side = pick(rng, [96, int(rng.integers(36, 96))])
    image = ImageOps.fit(
        photo, (side, side), Image.Resampling.LANCZOS, rng.uniform(0, 0.35) if bleed is None else bleed
    )
    image = image.resize((96, 96), Image.Resampling.BICUBIC)
    return edits.greyscale(image, rng) if rng.random() < 0.6 else image


def any_shape(files: int, rng: Generator) -> list[int]:
    return [-1, *(int(rng.integers(file)) for file in range(1, files))]


def depths_of(parents: Sequence[int]) -> list[int]:
    depths: list[int] = []
    for parent in parents:
        depths.append(0 if parent < 0 else depths[parent] + 1)
    return depths


def paper_tree(image: Image.Image, parents: Sequence[int], recipe: Recipe, rng: Generator) -> Tree:
    """The phylogeny paper's protocol: one edit at a time, and no compression noise."""
    tree = Tree([save_lossless(image, rng)], list(parents), [frozenset()])
    for parent in parents[1:]:
        edited = apply_recipe(reopen(tree.files[parent]), rng, recipe, 1)
        tree.files.append(save_lossless(edited.image, rng))
        tree.edit_kinds.append(edited.kinds)
    return tree
