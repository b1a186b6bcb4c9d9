"""Trains the phylogeny paper's three depth networks on its edits and shapes of tree."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.lineage.methods.paper import pixels_and_prnu
from ..engine.networks.depth import DEPTH_NETWORKS, DepthNetwork
from ..engine.runtime.device import best_device
from .chance import pick
from .encoders import reopen
from .photos import Photos, load_photo
from .recipes import TABLE_GEOMETRIC, TABLE_PHOTOMETRIC, Recipe, without
from .run import Run
from .trees import PAPER_SHAPES, depths_of, paper_sized, paper_tree

TREES = 1500
STEPS = 600
BATCH = 32


def simulated_features(
    photos: Photos, shape: Sequence[int], recipe: Recipe, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels and the PRNU of a new tree's files, each (N, D), with parents before their children."""
    tree = paper_tree(paper_sized(load_photo(pick(rng, photos.all)), rng), shape, recipe, rng)
    return pixels_and_prnu([reopen(file) for file in tree.files])


def _features(photos: Photos, left_out: frozenset[str], index: int, rng: Generator) -> list[np.ndarray]:
    shape = list(PAPER_SHAPES.values())[index % len(PAPER_SHAPES)]
    recipe = pick(
        rng,
        [allowed for table in (TABLE_PHOTOMETRIC, TABLE_GEOMETRIC) if (allowed := without(table, left_out))],
    )
    return [*simulated_features(photos, shape, recipe, rng), np.array(depths_of(shape))]


def _examples(run: Run, name: str, photos: Photos, count: int) -> list[Tensor]:
    make = partial(_features, photos, run.left_out)
    trees = run.simulate("-".join(["depths", name, *sorted(run.left_out)]), make, run.scaled(count))
    return [torch.from_numpy(np.stack(column)).to(best_device()) for column in zip(*trees, strict=True)]


def train_paper(run: Run) -> dict[str, float]:
    pixels, prnu, depths = _examples(run, "training", run.training, TREES)
    *held_out, held_out_depths = _examples(run, "held-out", run.held_out, TREES // 5)

    def loss(network: DepthNetwork, rng: Generator) -> Tensor:
        chosen = rng.integers(len(depths), size=BATCH)
        return F.cross_entropy(network(pixels[chosen], prnu[chosen]), depths[chosen].flatten())

    figures = {}
    for name, build in DEPTH_NETWORKS.items():
        torch.manual_seed(run.seed)
        network = build()
        run.load_start(name, network)
        run.fit(
            name, network, partial(loss, network), run.scaled(STEPS), learning_rate=0.01, weight_decay=5e-4
        )
        run.save(name, network)
        with torch.no_grad():
            figures[f"{name} depths"] = float(
                (network(*held_out).argmax(1) == held_out_depths.flatten()).float().mean()
            )
    return figures
