"""How often each edit occurs, and what it is called in a lineage."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.random import Generator
from PIL import Image

from . import edits, effects, reuse
from .chance import pick
from .edits import EditFunction

Recipe = Mapping[EditFunction, float]

EVERYDAY: Recipe = {
    edits.crop: 14,
    edits.hard_crop: 1.5,
    edits.downscale: 13,
    edits.thumbnail: 1.5,
    edits.upscale: 5,
    edits.stretch: 0.7,
    edits.mirror: 5,
    edits.turn: 1.5,
    edits.straighten: 4,
    edits.rotate: 0.5,
    edits.perspective: 0.5,
    edits.border: 3.5,
    edits.meme: 0.7,
    edits.tone: 7,
    edits.gamma: 4,
    edits.colour: 5,
    edits.greyscale: 2.5,
    edits.sepia: 0.5,
    edits.negative: 0.2,
    edits.blur: 3,
    edits.sharpen: 3.5,
    edits.grain: 0.7,
    edits.regenerate: 0.5,
    edits.caption: 4,
    edits.watermark: 5,
    edits.sticker: 1,
    edits.retouch: 2.5,
    edits.liquify: 0.7,
}
DISGUISES: Recipe = {
    **EVERYDAY,
    edits.hard_crop: 12,
    edits.thumbnail: 3,
    edits.rotate: 6,
    edits.turn: 3,
    edits.perspective: 5,
    edits.letterbox: 1.5,
    edits.meme: 3,
    edits.negative: 2.5,
    edits.grain: 2,
    edits.regenerate: 2,
    edits.liquify: 2,
    edits.smear: 3,
}
WITH_EFFECTS: Recipe = {
    **EVERYDAY,
    effects.vignette: 8,
    effects.uneven_light: 4,
    effects.heavy_grain: 10,
    effects.posterise: 4,
    effects.dither: 4,
    effects.equalise: 5,
    effects.denoise: 6,
    effects.paint: 4,
    effects.pixelate: 3,
    effects.motion_blur: 3,
    edits.retouch: 14,
    edits.liquify: 5,
    edits.regenerate: 3,
    edits.sepia: 3,
    edits.rotate: 3,
    edits.perspective: 3,
}
REUSES: Recipe = {
    reuse.quoted: 5,
    reuse.marked_all_over: 5,
    reuse.without_background: 5,
    reuse.on_a_card: 3,
    reuse.on_its_own_blur: 2,
    reuse.halftone: 2,
    reuse.few_colours: 2,
}
TOUCH_UPS: Recipe = {
    edits.sharpen: 5,
    edits.retouch: 5,
    edits.liquify: 2,
    edits.colour: 2,
    edits.tone: 2,
    edits.blur: 2,
    edits.caption: 1,
    edits.watermark: 1,
    edits.grain: 1,
}
TABLE_PHOTOMETRIC: Recipe = dict.fromkeys(
    [edits.table_brightness, edits.table_gamma, edits.table_median, edits.table_smooth], 1
)
TABLE_GEOMETRIC: Recipe = dict.fromkeys([edits.table_translate, edits.table_scale, edits.table_rotate], 1)

KIND_OF: Mapping[EditFunction, str] = {
    edits.tone: "tone",
    edits.gamma: "tone",
    edits.table_brightness: "tone",
    edits.table_gamma: "tone",
    edits.colour: "colour",
    edits.sepia: "colour",
    edits.greyscale: "greyscale",
    edits.negative: "negative",
    edits.blur: "blur",
    edits.table_median: "blur",
    edits.table_smooth: "blur",
    edits.sharpen: "sharpen",
    edits.caption: "overlay",
    edits.watermark: "overlay",
    edits.sticker: "overlay",
    edits.retouch: "retouch",
    edits.liquify: "retouch",
    effects.vignette: "tone",
    effects.uneven_light: "tone",
    effects.posterise: "tone",
    effects.equalise: "tone",
    effects.denoise: "blur",
    effects.pixelate: "blur",
    effects.motion_blur: "blur",
    reuse.quoted: "overlay",
    reuse.marked_all_over: "overlay",
    reuse.without_background: "retouch",
}


@dataclass(frozen=True)
class Edited:
    image: Image.Image
    kinds: frozenset[str]


def apply_recipe(image: Image.Image, rng: Generator, recipe: Recipe, count: int) -> Edited:
    """Make `count` different edits."""
    left, kinds = dict(recipe), set()
    for _ in range(count):
        edit = pick(rng, list(left), list(left.values()))
        del left[edit]
        image = edit(image, rng)
        if edit in KIND_OF:
            kinds.add(KIND_OF[edit])
    return Edited(image, frozenset(kinds))


def without(recipe: Recipe, kinds: frozenset[str]) -> Recipe:
    return {edit: weight for edit, weight in recipe.items() if KIND_OF.get(edit) not in kinds}


def disguise(image: Image.Image, rng: Generator, backdrop: Image.Image) -> Image.Image:
    """One to four strong edits, as by someone who would rather the copy were not found."""
    count = int(rng.integers(1, 5))
    if rng.random() < 0.15:
        return edits.paste(apply_recipe(image, rng, DISGUISES, count - 1).image, rng, backdrop)
    return apply_recipe(image, rng, DISGUISES, count).image
