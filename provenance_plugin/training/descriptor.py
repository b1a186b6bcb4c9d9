"""Trains the descriptor, with its trunk, to tell each picture's edited views from all other pictures."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.networks.descriptor import DIMENSIONS, DescriptorNetwork, pool
from ..engine.networks.mobilenet import MobileNet
from ..engine.runtime.device import CPU, best_device
from .descriptor_batches import Batches
from .descriptor_views import LIGHT_VIEWS, WHOLES, pixels_of, views_of
from .quick_trunk import quick_to_train
from .run import Run, mixed_precision

STEPS = 2750
LEARNING_RATE = 7e-4
TEMPERATURE = 0.07
SPREADING = 2.0  # the weight of KoLeo's term (Sablayrolles et al., 2019), as in SSCD
_WHITENED_SCENES = 1000
_CPU_CHUNK = 32  # A whole batch overflows the caches, and takes twice as long.


def train_descriptor(run: Run) -> dict[str, float]:
    views, device = views_of(run, "training", run.training), best_device()
    torch.manual_seed(run.seed)
    network = DescriptorNetwork.load(run.start) if run.start else _whitened(run, views)
    network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    batches = Batches(views, _applied(network, views[:, :, 0]))

    def loss(rng: Generator) -> Tensor:
        pixels = _varied(torch.from_numpy(pixels_of(batches.draw(rng))).to(device), rng)
        # Shuffled, lest a chunk's batch statistics tell which views belong together.
        order = torch.from_numpy(rng.permutation(len(pixels)))
        chunks = order.split(_CPU_CHUNK if device == CPU else len(order))
        with mixed_precision():
            vectors = torch.cat([network(pixels[chunk]) for chunk in chunks])
        return contrastive_loss(vectors[order.argsort()])

    # The trunk is far from converged, so it is fine-tuned less gently than the other networks are.
    rate = 2 * LEARNING_RATE if run.start else LEARNING_RATE
    with quick_to_train(network.trunk):
        run.fit("descriptor", network, loss, run.scaled(STEPS), rate, weight_decay=0.02)
    run.save("descriptor", network)
    return _figures(_applied(network, views_of(run, "held-out", run.held_out)[:, :WHOLES]))


def contrastive_loss(vectors: Tensor) -> Tensor:
    """(2 * pairs, DIMENSIONS): the first views of all pairs, then the second."""
    itself = torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)
    partner = itself.roll(len(vectors) // 2, 1)
    similarities = (vectors @ vectors.T).masked_fill(itself, -torch.inf)
    contrast = -(similarities / TEMPERATURE).log_softmax(1)[partner].mean()
    # Pushing each picture from its nearest stranger makes one threshold hold for all kinds of picture.
    nearest = similarities.masked_fill(partner, -torch.inf).amax(1)
    return contrast - SPREADING * (2.001 - 2 * nearest).log().mean() / 2


@torch.no_grad()
def _applied(network: Callable[[Tensor], Tensor], views: np.ndarray) -> Tensor:
    """Views in any shape -> (*that shape, width), on the CPU."""
    chunks = np.array_split(views.ravel(), -(-views.size // _CPU_CHUNK))
    rows = [network(torch.from_numpy(pixels_of(chunk)).to(best_device())).cpu() for chunk in chunks]
    return torch.cat(rows).unflatten(0, views.shape)


def _whitened(run: Run, scenes: np.ndarray) -> DescriptorNetwork:
    """Directions in which one photograph's views vary are noise: shrink those, and keep the widest."""
    network = DescriptorNetwork()
    network.trunk = trunk = MobileNet.pretrained(run.weights.trunk())
    trunk.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    views = _applied(lambda pixels: pool(trunk, pixels), scenes[:_WHITENED_SCENES, 0])
    variances, axes = torch.linalg.eigh(torch.cov((views - views.mean(1, keepdim=True)).flatten(0, 1).T))
    whiten = axes / (variances + 0.3 * variances.mean()).sqrt()
    widest = torch.linalg.eigh(torch.cov((views.mean(1) @ whiten).T)).eigenvectors[:, -DIMENSIONS:]
    network.centre.copy_(views.mean((0, 1)))
    network.spread.copy_(views.std((0, 1)) + 1e-3)
    whitening = network.spread[:, None] * (whiten @ widest)
    # At the size of any new layer's weights, it learns as quickly as they do.
    network.whitening.data.copy_(whitening / whitening.std() / len(whitening) ** 0.5)
    return network


def _varied(pixels: Tensor, rng: Generator) -> Tensor:
    """Shifts, zooms and recolours the views afresh, so that the network cannot learn them by heart."""
    count = len(pixels)
    zoom = 1 - rng.uniform(0, 0.2, (count, 2)) * (rng.random((count, 1)) < 0.6)
    shift = (1 - zoom) * rng.uniform(-1, 1, (count, 2))
    # Both views of a pair are mirrored and recoloured alike, which makes another photograph of them.
    zoom[:, 0] *= np.tile(rng.choice([-1, 1], count // 2), 2)
    mix = np.eye(3) + rng.normal(0, 0.35, (count // 2, 3, 3)) * (rng.random((count // 2, 1, 1)) < 0.5)
    mix -= (mix.sum(2, keepdims=True) - 1) / 3  # Greys stay as they are.
    theta, colours = (
        torch.tensor(values, dtype=torch.float32, device=pixels.device)
        for values in (np.dstack([zoom[:, :, None] * np.eye(2), shift]), np.tile(mix, (2, 1, 1)))
    )
    with torch.autocast(pixels.device.type, enabled=False):
        planes = pixels.permute(0, 3, 1, 2).float()
        grid = F.affine_grid(theta, list(planes.shape), align_corners=False)
        planes = F.grid_sample(planes, grid, padding_mode="border", align_corners=False)
        return torch.einsum("bchw,bdc->bhwd", planes, colours).clamp(0, 255).contiguous()


def _figures(vectors: Tensor) -> dict[str, float]:
    """(scenes, WHOLES, VIEWS, DIMENSIONS): how the disguised views stand to the originals."""
    copies = vectors[:, :, LIGHT_VIEWS:].flatten(1, 2)
    similarities = (copies @ vectors[:, 0, 0].T).transpose(1, 2)
    is_own = torch.eye(len(vectors), dtype=torch.bool)
    own, strangers = similarities[is_own], similarities[~is_own].flatten().sort(descending=True).values
    return {
        "original first": float((own >= similarities.amax(1)).float().mean()),
        **{
            f"found when 1 stranger in {odds:,} passes": float(
                (own > strangers[len(strangers) // odds]).float().mean()
            )
            for odds in (1000, 100_000)
        },
    }
