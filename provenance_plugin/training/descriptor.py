"""Trains the descriptor, with its trunk, to tell each picture's edited views from all other pictures."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from ..engine.networks.descriptor import DIMENSIONS, DescriptorNetwork, pool
from ..engine.networks.mobilenet import MobileNet
from ..engine.runtime.device import best_device
from .depthwise import freeze_depthwise
from .descriptor_views import LIGHT_VIEWS, QUARTERS, VIEWS, WHOLES, views_of
from .run import Run, mixed_precision

STEPS = 2750
SCENES_IN_A_BATCH = 64  # Half give one pair of views, and half give two.
LEARNING_RATE = 7e-4
TEMPERATURE = 0.07
SPREADING = 2.0  # the weight of KoLeo's term (Sablayrolles et al., 2019), as in SSCD
_WHITENED_SCENES = 1000
_FROZEN_STAGES = 2  # They see only edges and colours, and would take half of the time.


def train_descriptor(run: Run) -> dict[str, float]:
    views, device = views_of(run, "training", run.training), best_device()
    torch.manual_seed(run.seed)
    network = DescriptorNetwork.load(run.start) if run.start else _whitened(run, views)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    freeze_depthwise(network)
    frozen = nn.ModuleList(
        [network.trunk.conv_stem, network.trunk.bn1, network.trunk.blocks[:_FROZEN_STAGES]]
    )
    frozen.requires_grad_(False)

    def loss(rng: Generator) -> Tensor:
        frozen.eval()
        pixels = torch.from_numpy(_pairs_of_views(views, rng)).to(device)
        with mixed_precision():
            first, second = network(_varied(pixels, rng)).chunk(2)
        similarities, truth = first @ second.T, torch.arange(len(first), device=device)
        logits = similarities / TEMPERATURE
        contrast = (F.cross_entropy(logits, truth) + F.cross_entropy(logits.T, truth)) / 2
        # Pushing each picture from its nearest stranger makes one threshold hold for all kinds of picture.
        nearest = (similarities - 2 * torch.eye(len(first), device=device)).amax(1)
        return contrast - SPREADING * (2.001 - 2 * nearest).log().mean() / 2

    run.fit("descriptor", network, loss, run.scaled(STEPS), LEARNING_RATE, weight_decay=0.02)
    run.save("descriptor", network)
    return _figures(_applied(network, [scene[:WHOLES] for scene in views_of(run, "held-out", run.held_out)]))


@torch.no_grad()
def _applied(network: Callable[[Tensor], Tensor], scenes: Sequence[np.ndarray]) -> Tensor:
    """(scenes, views, width)."""
    batches = (np.stack(scenes[start : start + 16]) for start in range(0, len(scenes), 16))
    rows = [network(torch.from_numpy(batch).to(best_device()).flatten(0, -4)) for batch in batches]
    return torch.cat(rows).unflatten(0, (len(scenes), -1))


def _whitened(run: Run, scenes: Sequence[np.ndarray]) -> DescriptorNetwork:
    """Directions in which one photograph's views vary are noise: shrink those, and keep the widest."""
    network = DescriptorNetwork()
    network.trunk = trunk = MobileNet.pretrained(run.weights.trunk()).to(best_device())
    views = _applied(
        lambda pixels: pool(trunk, pixels), [scene[0] for scene in scenes[:_WHITENED_SCENES]]
    ).cpu()
    variances, axes = torch.linalg.eigh(torch.cov((views - views.mean(1, keepdim=True)).flatten(0, 1).T))
    whiten = axes / (variances + 0.3 * variances.mean()).sqrt()
    widest = torch.linalg.eigh(torch.cov((views.mean(1) @ whiten).T)).eigenvectors[:, -DIMENSIONS:]
    network.centre.copy_(views.mean((0, 1)))
    network.spread.copy_(views.std((0, 1)) + 1e-3)
    whitening = network.spread[:, None] * (whiten @ widest)
    # At the size of any new layer's weights, it learns as quickly as they do.
    network.whitening.data.copy_(whitening / whitening.std() / len(whitening) ** 0.5)
    return network


def _pairs_of_views(scenes: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """The first views of all pairs, then the second. A whole never meets its own quarters as strangers."""
    windows = [
        scenes[scene][window]
        for at, scene in enumerate(rng.permutation(len(scenes))[:SCENES_IN_A_BATCH])
        for window in ([rng.integers(WHOLES)] if at % 2 else WHOLES + rng.permutation(QUARTERS)[:2])
    ]
    first = rng.integers(np.where(rng.random(len(windows)) < 0.85, LIGHT_VIEWS, VIEWS))
    second = (first + rng.integers(1, VIEWS, len(windows))) % VIEWS
    return np.stack([views[at] for side in (first, second) for views, at in zip(windows, side, strict=True)])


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
    """(scenes, WHOLES * VIEWS, DIMENSIONS): how the disguised views stand to the originals."""
    copies = vectors.unflatten(1, (WHOLES, VIEWS))[:, :, LIGHT_VIEWS:].flatten(1, 2)
    similarities = (copies @ vectors[:, 0].T).transpose(1, 2)
    is_own = torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)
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
