"""Simulated trees: an original, and files made from it and from each other."""

from dataclasses import dataclass

from numpy.random import Generator
from PIL import Image, ImageOps

from . import edits
from .chance import pick
from .photos import Photos, load_master, load_photo
from .recipes import EVERYDAY, TABLE_GEOMETRIC, TABLE_PHOTOMETRIC, apply_recipe
from .saving import reopen, save_copy, save_lossless, save_original


@dataclass(frozen=True)
class Tree:
    """Parents come before their children; the root is first, and its parent is -1."""

    files: list[bytes]
    parents: list[int]
    edit_kinds: list[frozenset[str]]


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


def everyday_tree(photo: Image.Image, backdrop: Image.Image, rng: Generator) -> Tree:
    tree = Tree([save_original(photo, rng)], [-1], [frozenset()])
    for _ in range(pick(rng, [3, 4, 5, 6, 8, 11], [3, 5, 5, 4, 2, 1])):
        parent = int(rng.integers(len(tree.files)))
        source = reopen(tree.files[parent])
        edited = apply_recipe(source, rng, EVERYDAY, pick(rng, [0, 1, 2, 3], [10, 55, 31, 4]))
        image = edits.paste(edited.image, rng, backdrop) if rng.random() < 0.02 else edited.image
        tree.files.append(save_copy(image, rng))
        tree.parents.append(parent)
        tree.edit_kinds.append(edited.kinds)
    return tree


def small_lossless_tree(photo: Image.Image, rng: Generator) -> Tree:
    """The phylogeny paper's protocol: 96 px pictures, one edit at a time, and no compression noise."""
    image = ImageOps.fit(photo, (96, 96), Image.Resampling.LANCZOS, bleed=rng.uniform(0, 0.35))
    recipe = pick(
        rng, [TABLE_PHOTOMETRIC, TABLE_GEOMETRIC, {**TABLE_PHOTOMETRIC, **TABLE_GEOMETRIC}], [4, 4, 1]
    )
    tree = Tree([save_lossless(image, rng)], [-1], [frozenset()])
    for _ in range(rng.integers(4, 6)):
        parent = int(rng.integers(len(tree.files)))
        edited = apply_recipe(reopen(tree.files[parent]), rng, recipe, 1)
        tree.files.append(save_lossless(edited.image, rng))
        tree.parents.append(parent)
        tree.edit_kinds.append(edited.kinds)
    return tree
