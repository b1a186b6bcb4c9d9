"""Edited views of each photograph and of its quarters, for the descriptor to learn from."""

from functools import partial

import numpy as np
from numpy.random import Generator
from PIL import Image

from ..engine.media.preview import descriptor_input
from . import archival, templates
from .captures import another_shot, infrared
from .chance import pick
from .encoders import encode, reopen, save_jpeg
from .forms import filled_forms
from .photos import Group, Photos, load_photo
from .recipes import EVERYDAY, WITH_EFFECTS, apply_recipe, disguise
from .run import Run

# A photograph's windows are the whole, twice over, and its four quarters. The quarters multiply the number
# of distinct pictures, and are each other's hardest strangers.
WHOLES, QUARTERS = 2, 4
# Of each window's views, the first is unedited, the next are lightly edited, and the rest are disguised.
LIGHT_VIEWS, VIEWS = 3, 10
_FEWEST_SCENES = 200
_DRAWN_ONE_IN = 14  # Archives hold far more pages and forms than a folder of photographs does.


def views_of(run: Run, name: str, photos: Photos) -> np.ndarray:
    """(scenes, WHOLES + QUARTERS, VIEWS) JPEG files. As pixels they would take five times the memory."""
    in_groups = {path for group in photos.same_scene for path in group}
    scenes: list[Group] = [(path,) for path in photos.all if path not in in_groups]
    scenes += [*photos.same_scene, *photos.cross_band, *[()] * (len(scenes) // _DRAWN_ONE_IN)]
    scenes = [scenes[at] for at in np.random.default_rng(run.seed).permutation(len(scenes))]
    count = min(len(scenes), max(run.scaled(2 * len(scenes)), _FEWEST_SCENES))
    return np.stack(run.simulate(f"views-{name}", partial(_views, photos.all, scenes), count))


def pixels_of(views: np.ndarray) -> np.ndarray:
    """(count,) views -> (count, side, side, 3) uint8."""
    return np.stack([np.asarray(reopen(view)) for view in views])


def _views(backdrops: Group, scenes: list[Group], index: int, rng: Generator) -> np.ndarray:
    backdrop = load_photo(pick(rng, backdrops))
    shots = [load_photo(path) for path in scenes[index]] or [_drawn(backdrop, rng)]
    windows = [shots] * WHOLES + [[_quarter(shot, at) for shot in shots] for at in range(QUARTERS)]
    views = [
        [_packed(_view(pick(rng, window), at, backdrop, rng)) for at in range(VIEWS)] for window in windows
    ]
    return np.array(views, object)


def _packed(view: Image.Image) -> bytes:
    return encode(Image.fromarray(descriptor_input(view)), "JPEG", quality=97, subsampling="4:4:4")


def _drawn(backdrop: Image.Image, rng: Generator) -> Image.Image:
    if rng.random() < 0.35:
        form = filled_forms(rng, 1)[0].convert("RGB")
        form.thumbnail((640, 640))
        return form
    return pick(rng, [templates.page, templates.glyph], [8, 1])(rng, backdrop)(backdrop)


def _quarter(image: Image.Image, at: int) -> Image.Image:
    width, height = image.width // 2, image.height // 2
    left, top = at % 2 * width, at // 2 * height
    return image.crop((left, top, left + width, top + height))


def _view(image: Image.Image, at: int, backdrop: Image.Image, rng: Generator) -> Image.Image:
    if at == 0:
        return image
    if at < LIGHT_VIEWS:
        image = apply_recipe(image, rng, EVERYDAY, int(rng.integers(1, 3))).image
    else:
        match pick(rng, ["disguise", "effects", "infrared", "second shot", "print"], [70, 10, 11, 6, 3]):
            case "disguise":
                image = disguise(image, rng, backdrop)
            case "effects":
                image = apply_recipe(image, rng, WITH_EFFECTS, 3).image
            case "infrared":
                image = infrared(image, rng)
            case "second shot":
                image = apply_recipe(another_shot(image, rng), rng, EVERYDAY, 1).image
            case "print":
                image = pick(rng, [archival.halftone, archival.colourise])(image, rng).convert("RGB")
    return reopen(save_jpeg(image, rng, int(rng.integers(30, 96))))
