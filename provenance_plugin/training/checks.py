"""Trains the checks that tell copies from separate shots, and from other fillings of one form."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.core.records import JOINS_A_TREE
from ..engine.evidence.examine import Warp, compare_ink, examine
from ..engine.evidence.ink import is_document
from ..engine.evidence.overview import reduce_for_overview
from ..engine.networks.checks import Check, capture_check, ink_check
from ..engine.runtime.device import best_device
from . import archival, edits, trees
from .chance import pick
from .cut_outs import splice
from .encoders import reopen, save_copy, save_original
from .forms import filled_forms
from .measured_trees import registered_pairs
from .photos import Photos, load_master, load_photo
from .recipes import DISGUISES, EVERYDAY, Recipe, apply_recipe, disguise
from .run import Run
from .shoots import shoot

SHOOTS, WORN_SHOOTS, REFOCUSED, TREES, WORN_COPIES, FORMS = 700, 1100, 450, 1100, 1300, 600
STEPS = 2500
_BATCH = 512
_JITTER = 0.1  # of each measure's spread; it stands in for the cameras and editors that we do not simulate
_PAIRS_OF_A_TREE = 5
_REFRAMED = 0.25  # of worn copies are first cropped, and then turned or given a border
# Among the pairs that ST-CCNN takes for copies. A pair that shows nothing either way gets these odds.
_SHARE_OF_SHOTS, _SHARE_OF_FORMS = 0.07, 0.15
_MARKS: Recipe = {**EVERYDAY, edits.caption: 14, edits.watermark: 14, edits.sticker: 3}

_WEAR: Recipe = {
    **DISGUISES,
    **{edits.blur: 25, edits.downscale: 20, edits.grain: 8, edits.tone: 14, edits.gamma: 8},
    **{edits.straighten: 14, edits.rotate: 12, edits.perspective: 10},
}

Captures = list[list[bytes]]  # the files in one list are copies of each other
Maker = Callable[[Photos, Generator], Captures]
Example = tuple[np.ndarray, int]  # the evidence, and its class


def _with_copies(originals: Sequence[bytes], rng: Generator, copies: int, recipe: Recipe) -> Captures:
    captures = [[original] for original in originals]
    for _ in range(copies):
        files = pick(rng, captures)
        edited = apply_recipe(reopen(pick(rng, files)), rng, recipe, pick(rng, [0, 1, 2], [1, 6, 3]))
        files.append(save_copy(edited.image, rng))
    return captures


def _worn(file: bytes, rng: Generator) -> bytes:
    """Little of its original's noise is left, so it is the copy most easily taken for a second shot."""
    image, count = reopen(file), int(rng.integers(1, 5))
    if rng.random() < _REFRAMED:
        image = pick(rng, [edits.crop, edits.hard_crop])(image, rng)
        image, count = pick(rng, [edits.rotate, edits.straighten, edits.border])(image, rng), count // 3
    return save_copy(apply_recipe(image, rng, _WEAR, count).image, rng, worst=25)


def _two_frames(photos: Photos, rng: Generator) -> list[bytes]:
    photo, passer_by = (load_master(pick(rng, photos.all), rng) for _ in range(2))
    return shoot(photo, passer_by, rng)


def _a_shoot(photos: Photos, rng: Generator) -> Captures:
    return _with_copies(_two_frames(photos, rng), rng, 2, EVERYDAY)


def _a_worn_shoot(photos: Photos, rng: Generator) -> Captures:
    """If only copies were worn, the check would take any strong edit for a sign of copying."""
    return [[frame, _worn(frame, rng)] for frame in _two_frames(photos, rng)]


def _a_refocused_shoot(photos: Photos, rng: Generator) -> Captures:
    photo, passer_by = (load_photo(pick(rng, photos.all)) for _ in range(2))
    return _with_copies(shoot(photo, passer_by, rng, refocused=True), rng, 1, EVERYDAY)


def _a_tree(photos: Photos, rng: Generator) -> Captures:
    def disguised(photos: Photos, rng: Generator) -> trees.Tree:
        photo, other = (load_photo(pick(rng, photos.all)) for _ in range(2))
        copies = [disguise(photo, rng, other), disguise(photo, rng, other), splice(photo, other, rng)]
        files = [save_original(photo, rng), *(save_copy(copy, rng, worst=25) for copy in copies)]
        return trees.Tree(files, [-1, 0, 0, 0], [frozenset()] * 4)

    def of_a_form(photos: Photos, rng: Generator) -> trees.Tree:
        return trees.everyday_tree(filled_forms(rng, 1)[0], load_photo(pick(rng, photos.all)), rng)

    kinds = {
        of_a_form: 4,
        trees.any_tree: 30,
        disguised: 22,
        trees.any_tree_with_effects: 10,
        trees.any_small_tree: 8,
        trees.any_softened_tree: 6,
        trees.any_touched_up_tree: 3,
        trees.any_tree_of_renditions: 4,
        archival.any_archival_tree: 16,
        archival.any_tree_of_a_scan: 4,
    }
    return [pick(rng, list(kinds), list(kinds.values()))(photos, rng).files]


def _a_worn_copy(photos: Photos, rng: Generator) -> Captures:
    path = pick(rng, photos.all)
    original = save_original(load_photo(path) if rng.random() < 0.5 else load_master(path, rng), rng)
    return [[original, _worn(original, rng)]]


def _documents(photos: Photos, rng: Generator) -> Captures:
    if rng.random() < 0.7:
        return _with_copies([save_original(form, rng) for form in filled_forms(rng, 2)], rng, 2, _MARKS)
    # Real pages, and the drawings and things on white that pass for pages.
    for _ in range(25):
        photo = load_photo(pick(rng, photos.all))
        if is_document(reduce_for_overview(photo)):
            break
    return _with_copies([save_original(photo, rng)], rng, 3, _MARKS)


def _examples(make: Maker, photos: Photos, index: int, rng: Generator) -> list[Example]:
    captures = make(photos, rng)
    capture_of = [number for number, files in enumerate(captures) for _ in files]
    examples: list[Example] = []
    most = _PAIRS_OF_A_TREE if make is _a_tree else None
    for pair in registered_pairs(list(chain(*captures)), rng, most):
        warp = Warp.of(pair.view)
        evidence = (
            compare_ink(*pair.pictures, warp) if make is _documents else examine(*pair.pictures, warp).capture
        )
        if evidence is not None:
            examples.append((evidence, capture_of[pair.ends[0]] != capture_of[pair.ends[1]]))
    return examples


def fit_check(
    run: Run,
    name: str,
    network: Check,
    training: Sequence[Example],
    held_out: Sequence[Example],
    shares: Sequence[float],
) -> tuple[np.ndarray, np.ndarray]:
    """`shares` is how common each class is in use. Gives the held-out pairs' probabilities and labels."""
    evidence, held_out_evidence = (
        torch.from_numpy(np.stack([row for row, _ in side])).float().to(best_device())
        for side in (training, held_out)
    )
    labels, held_out_labels = (np.array([label for _, label in side], int) for side in (training, held_out))
    network.centre.copy_(evidence.mean(0))
    network.spread.copy_(evidence.std(0) + 0.02)
    run.load_start(name, network)
    rows_of = {label: np.flatnonzero(labels == label) for label in np.unique(labels).tolist()}

    def loss(rng: Generator) -> Tensor:
        def of_class(label: int) -> Tensor:
            drawn = evidence[rng.choice(rows_of[label], _BATCH // len(shares))]
            opinions = network.opinions(drawn + _JITTER * network.spread * torch.randn_like(drawn))
            return -F.pad(opinions, (1, 0)).log_softmax(2)[..., label].mean()

        return torch.stack([shares[label] * of_class(label) for label in rows_of]).sum()

    run.fit(name, network, loss, run.scaled(STEPS), learning_rate=2e-3, weight_decay=0.3)
    run.save(name, network)
    with torch.no_grad():
        return F.pad(network(held_out_evidence), (1, 0)).softmax(1).cpu().numpy(), held_out_labels


def _train(run: Run, name: str, network: Check, counts: dict[Maker, int], share: float) -> dict[str, float]:
    def simulated(side: str, photos: Photos, fraction: float) -> list[Example]:
        return [
            example
            for make, count in counts.items()
            for found in run.simulate(
                f"{make.__name__.strip('_')}-{side}",
                partial(_examples, make, photos),
                run.scaled(round(count * fraction)),
            )
            for example in found
        ]

    held_out, training = simulated("held-out", run.held_out, 0.1), simulated("training", run.training, 1)
    chances, labels = fit_check(run, name, network, training, held_out, [1 - share, share])
    apart = chances[:, 0] < JOINS_A_TREE
    return {
        "other pairs held apart": float(apart[labels == 1].mean()),
        "copies held apart": float(apart[labels == 0].mean()),
    }


def train_shots(run: Run) -> dict[str, float]:
    torch.manual_seed(run.seed)
    counts: dict[Maker, int] = {
        _a_shoot: SHOOTS,
        _a_worn_shoot: WORN_SHOOTS,
        _a_refocused_shoot: REFOCUSED,
        _a_tree: TREES,
        _a_worn_copy: WORN_COPIES,
    }
    return _train(run, "capture", capture_check(), counts, _SHARE_OF_SHOTS)


def train_ink(run: Run) -> dict[str, float]:
    torch.manual_seed(run.seed)
    return _train(run, "ink", ink_check(), {_documents: FORMS}, _SHARE_OF_FORMS)
