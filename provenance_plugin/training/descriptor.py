"""Trains the descriptor's projection on edited views of each photograph."""

from functools import cache, partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.media.preview import descriptor_input
from ..engine.networks.descriptor import DIMENSIONS, Projection, pool
from ..engine.networks.mobilenet import MobileNet
from ..engine.networks.weights import Weights
from ..engine.runtime.device import best_device
from .captures import infrared
from .chance import pick
from .encoders import reopen, save_jpeg
from .photos import Photos, load_photo
from .recipes import disguise
from .run import Run

VIEWS = 16  # of each photograph; the first is unedited, and the last is infrared
TEMPERATURE = 0.07
STEPS = 250
BATCH = 1024


@cache
def frozen_trunk(weights: Weights) -> MobileNet:
    return MobileNet.pretrained(weights.trunk())


def _pooled_views(photos: Photos, weights: Weights, index: int, rng: Generator) -> np.ndarray:
    photo, backdrop = load_photo(photos.all[index]), load_photo(pick(rng, photos.all))
    copies = [disguise(photo, rng, backdrop) for _ in range(VIEWS - 2)] + [infrared(photo, rng)]
    views = [photo, *(reopen(save_jpeg(copy, rng, int(rng.integers(30, 96)))) for copy in copies)]
    pixels = torch.from_numpy(np.stack([descriptor_input(view) for view in views]))
    return pool(frozen_trunk(weights), pixels).numpy()


def pooled_views(run: Run, name: str, photos: Photos) -> Tensor:
    """(photographs, VIEWS, POOLED_WIDTH)."""
    make = partial(_pooled_views, photos, run.weights)
    return torch.from_numpy(np.stack(run.simulate(f"views-{name}", make, len(photos.all))))


def _whitened_projection(views: Tensor) -> Projection:
    """Directions in which one photograph's views vary are noise: shrink those, and keep the widest."""
    variances, axes = torch.linalg.eigh(torch.cov((views - views.mean(1, keepdim=True)).flatten(0, 1).T))
    whiten = axes / (variances + 0.01 * variances.mean()).sqrt()
    widest = torch.linalg.eigh(torch.cov((views.mean(1) @ whiten).T)).eigenvectors[:, -DIMENSIONS:]
    projection = Projection().to(views.device)
    projection.centre.copy_(views.mean((0, 1)))
    projection.spread.copy_(views.std((0, 1)) + 1e-3)
    projection.whitening.copy_(projection.spread[:, None] * (whiten @ widest))
    return projection


def train_descriptor(run: Run) -> dict[str, float]:
    device = best_device()
    views = pooled_views(run, "training", run.training).to(device)
    torch.manual_seed(run.seed)
    projection = _whitened_projection(views)
    run.load_start("descriptor", projection)

    def loss(rng: Generator) -> Tensor:
        chosen = rng.permutation(len(views))[:BATCH]
        originals_or_copies = rng.integers(VIEWS, size=len(chosen)) * (rng.random(len(chosen)) < 0.5)
        sides = originals_or_copies, rng.integers(1, VIEWS, len(chosen))
        with torch.autocast(device.type, torch.bfloat16):
            first, second = (projection(views[chosen, side]) for side in sides)
        logits, truth = first @ second.T / TEMPERATURE, torch.arange(len(chosen), device=device)
        return F.cross_entropy(logits, truth) + F.cross_entropy(logits.T, truth)

    run.fit("descriptor", projection, loss, run.scaled(STEPS), learning_rate=2e-3, weight_decay=0.05)
    run.save("descriptor", projection)
    with torch.no_grad():
        held_out = projection(pooled_views(run, "held-out", run.held_out).to(device))
        library = torch.cat([held_out[:, 0], projection(views[:, 0])])
    copies = held_out[:, 1:-1]
    rivals = (copies @ library.T > (copies * held_out[:, :1]).sum(-1, keepdim=True) + 1e-5).sum(-1)
    return {f"original in the top {top}": float((rivals < top).float().mean()) for top in (1, 16)}
