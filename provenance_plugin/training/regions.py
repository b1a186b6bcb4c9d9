"""Trains the check that tells why two pictures agree in a part."""

import io
from functools import partial
from itertools import chain, combinations

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageOps

from ..engine.evidence.shared_region import find_shared_region
from ..engine.media.preview import open_preview
from ..engine.media.read import reduce
from ..engine.networks.checks import Sharing, region_check
from ..engine.registration.keypoints import Detail, Keypoints, find_keypoints, register_by_keypoints
from . import edits, reuse, templates
from .captures import another_shot
from .chance import pick
from .checks import Example, fit_check
from .cut_outs import branded, paste_cut_out, splice
from .encoders import save_copy, save_original
from .forms import filled_forms
from .photos import Photos, load_photo
from .recipes import EVERYDAY, REUSES, apply_recipe, disguise
from .run import Run

PAIRS, CROWDS = 7200, 450
_CROWD = 9
# Among the pairs that agree in a part, in a library where many pictures share a mark or a mount.
_SHARES = {
    Sharing.NOTHING_OWN: 0.7,
    Sharing.FROM_COARSER: 0.07,
    Sharing.FROM_FINER: 0.08,
    Sharing.EDITED: 0.15,
}
_TEMPLATES = {
    branded: 10,
    templates.framed: 8,
    templates.watermarked: 2,
    reuse.one_overlay: 8,
    templates.credited: 4,
    templates.vignetted: 1,
    templates.page: 1,
}


def _any_pair(photos: Photos, rng: Generator) -> tuple[Image.Image, Image.Image, Sharing]:
    """In a pair with a cut-out, the donor comes first, and counts as the coarser for now."""
    one, other, third = (load_photo(pick(rng, photos.all)) for _ in range(3))
    groups = photos.same_scene + photos.same_subject
    kinds = {
        "cut-out": 32,
        "spliced": 14,
        "disguised": 6,
        "reused": 14,
        "template": 42,
        "form": 1,
        "shots": 9 * bool(groups),
        "burst": 4,
    }
    match pick(rng, list(kinds), list(kinds.values())):
        case "cut-out":
            return one, paste_cut_out(other, one, rng), Sharing.FROM_COARSER
        case "spliced":
            return one, pick(rng, [splice, paste_cut_out], [3, 1])(one, other, rng), Sharing.EDITED
        case "disguised":
            return edits.sticker(one, rng), disguise(edits.caption(one, rng), rng, other), Sharing.EDITED
        case "reused":
            cropped = edits.crop(one, rng) if rng.random() < 0.7 else one
            return one, apply_recipe(cropped, rng, REUSES, 1).image, Sharing.EDITED
        case "template":
            fill = pick(rng, list(_TEMPLATES), list(_TEMPLATES.values()))(rng, third)
            one, other = fill(one), fill(other)
        case "form":
            one, other = filled_forms(rng, 2)
        case "shots":
            group = pick(rng, photos.same_scene if photos.same_scene and rng.random() < 0.4 else groups)
            one, other = (load_photo(group[index]) for index in rng.permutation(len(group))[:2])
        case _:
            one, other = edits.grain(one, rng, most=4), another_shot(one, rng)
    return one, other, Sharing.NOTHING_OWN


def _keypoints(preview: bytes) -> Keypoints:
    return find_keypoints(open_preview(preview, "L"), Detail.COARSE)


def _examples(photos: Photos, index: int, rng: Generator) -> list[Example]:
    *images, sharing = _any_pair(photos, rng)
    edited = (apply_recipe(image, rng, EVERYDAY, int(rng.random() < 0.25)).image for image in images)
    files = (pick(rng, [save_original, save_copy])(image, rng) for image in edited)
    previews = [reduce(io.BytesIO(file), "").picture.preview for file in files]
    # In either order, or the first would be known for the donor wherever both have one scale.
    way = pick(rng, [1, -1])
    a, b = previews[::way]
    registration = register_by_keypoints(_keypoints(a), _keypoints(b), try_negative=False)
    region = registration and find_shared_region(a, b, registration)
    if not region:
        return []
    if sharing == Sharing.FROM_COARSER and region.is_swapped == (way == 1):
        sharing = Sharing.FROM_FINER
    return [(region.evidence, sharing)]


def _chance_examples(photos: Photos, index: int, rng: Generator) -> list[Example]:
    """Neighbours in a folder tend to show one kind of thing, and a few of their keypoints agree by chance."""
    grouped = {path for group in photos.same_scene + photos.same_subject for path in group}
    singles = [path for path in photos.all if path not in grouped]
    folder = pick(rng, singles).parent
    beside = [path for path in singles if path.parent == folder]
    bleed, side = pick(rng, [0, rng.uniform(0.15, 0.32)]), int(rng.integers(100, 300))
    previews = []
    for at in rng.permutation(len(beside))[:_CROWD]:
        photo = load_photo(beside[at])
        if bleed:  # a close-up, of about the place where a portrait has its face
            width, height = photo.size
            photo = ImageOps.fit(
                photo.crop((bleed * width, 0.1 * height, (1 - bleed) * width, 0.65 * height)), (side, side)
            )
        previews.append(reduce(io.BytesIO(save_original(photo, rng)), "").picture.preview)
    keypoints = {preview: _keypoints(preview) for preview in previews}
    regions = (
        find_shared_region(a, b, registration)
        for a, b in combinations(keypoints, 2)
        if (registration := register_by_keypoints(keypoints[a], keypoints[b], try_negative=False))
    )
    return [(region.evidence, Sharing.NOTHING_OWN) for region in regions if region]


def train_regions(run: Run) -> dict[str, float]:
    def simulated(side: str, photos: Photos, one_in: int) -> list[Example]:
        made = run.simulate(f"regions-{side}", partial(_examples, photos), run.scaled(PAIRS // one_in))
        by_chance = run.simulate(
            f"crowds-{side}", partial(_chance_examples, photos), run.scaled(CROWDS // one_in)
        )
        return list(chain(*made, *by_chance))

    held_out, training = simulated("held-out", run.held_out, 10), simulated("training", run.training, 1)
    torch.manual_seed(run.seed)
    chances, labels = fit_check(run, "regions", region_check(), training, held_out, list(_SHARES.values()))
    is_cut_out = np.isin(labels, [Sharing.FROM_COARSER, Sharing.FROM_FINER])
    called_cut_out = chances[:, Sharing.FROM_COARSER] + chances[:, Sharing.FROM_FINER] > 0.8
    return {
        "cut-outs found": float(called_cut_out[is_cut_out].mean()),
        "edits found": float((chances[labels == Sharing.EDITED, Sharing.EDITED] > 0.9).mean()),
        "others taken for either": float(
            (chances[labels == Sharing.NOTHING_OWN, Sharing.NOTHING_OWN] < 0.2).mean()
        ),
    }
