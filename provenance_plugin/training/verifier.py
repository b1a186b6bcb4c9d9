"""Trains ST-CCNN on the very views that the engine would build for simulated scenes."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from ..engine.core.records import TrunkName, Variant
from ..engine.networks.stccnn import STCCNN, without_similarity
from ..engine.networks.trunks import HUB_REPOSITORIES
from ..engine.runtime.device import CPU, best_device
from .run import Run, mixed_precision
from .tables import Label, LabelledPair
from .verifier_pairs import PairSet, held_out_examples, instructive, training_examples

PAIRS_SEEN = 480_000
_FROZEN_ON_A_CPU = 2  # stages of a pretrained trunk, after its stem
# Among a real library's candidates, unrelated pairs are far commoner than among the simulated ones.
LABEL_WEIGHTS = torch.tensor([4.0 if label == Label.UNRELATED else 1.0 for label in Label])


def train_verifier(
    run: Run, trunk: TrunkName, variant: Variant, pairs: Sequence[LabelledPair]
) -> dict[str, float]:
    held_out = instructive(held_out_examples(run), trunk)
    training = instructive(training_examples(run, pairs), trunk)
    network = fit_verifier(run, trunk, variant, training, run.scaled(PAIRS_SEEN))
    logits = logits_of(network, held_out)
    temperature = min(np.arange(1, 3, 0.05), key=lambda scale: float(_loss(logits / scale, held_out.labels)))
    network.temperature.fill_(temperature)
    run.save("verifier", network, architecture=f"{trunk} {variant}")

    accused = (logits / temperature).softmax(1)[:, Label.DERIVATIVE] > 0.5
    copies = held_out.labels == Label.DERIVATIVE
    return {
        "derivative precision": float(copies[accused].float().mean()),
        "derivative recall": float(accused[copies].float().mean()),
        "log loss": float(_loss(logits / temperature, held_out.labels)),
    }


def fit_verifier(run: Run, trunk: TrunkName, variant: Variant, pairs: PairSet, pairs_seen: int) -> STCCNN:
    torch.manual_seed(run.seed)
    pretrained = run.weights.trunk(HUB_REPOSITORIES[trunk]) if trunk in HUB_REPOSITORIES else None
    network, device = STCCNN(trunk, variant, pretrained), best_device()
    if pretrained:
        start_by_subtracting(network)
    if pretrained and device == CPU:
        freeze_early_stages(network)
    run.load_start("verifier", network, without_similarity)
    batch, learning_rate = (16, 3e-4) if pretrained else (96, 3e-3)

    def loss(rng: Generator) -> Tensor:
        chosen = torch.from_numpy(rng.integers(len(pairs), size=batch)).to(device)
        *pictures, geometry = pairs.inputs(chosen)
        flips, transposed = [axis for axis in (2, 3) if rng.random() < 0.5], rng.random() < 0.5
        pictures = [(side.mT if transposed else side).flip(flips) for side in pictures]
        with mixed_precision():
            logits = network(*pictures, geometry)
        return _loss(logits, pairs.labels[chosen])

    steps = max(2, pairs_seen // batch)
    run.fit(f"verifier-{trunk}-{variant}", network, loss, steps, learning_rate, weight_decay=0.05)
    return network


@torch.no_grad()
def start_by_subtracting(network: STCCNN) -> None:
    """Makes each fusion of the two streams begin as their difference, one way and the other.

    From random weights, a network takes thousands of pairs to find that it has to compare them.
    """
    if network.variant == Variant.TWO_CHANNEL:
        return
    fusions = [*network.cross_stages, network.fuse]
    widths = [*network.widths[: len(network.cross_stages)], network.widths[-1]]
    for fusion, width in zip(fusions, widths, strict=True):
        weight = fusion.get_parameter("0.0.weight")[..., 0, 0]
        difference = torch.kron(torch.tensor([[1.0, -1], [-1, 1]]), torch.eye(width))
        weight[:, : 2 * width] = difference[: len(weight)]


def freeze_early_stages(network: STCCNN) -> None:
    """No gradient then has to reach them, which shortens each step."""
    stages = network.image_stages, network.cross_stages, network.transformers
    nn.ModuleList([network.stem, *(each[:_FROZEN_ON_A_CPU] for each in stages)]).requires_grad_(False)


@torch.no_grad()
def logits_of(network: STCCNN, pairs: PairSet) -> Tensor:
    device = best_device()
    with torch.autocast(device.type, torch.float16, device.type == "cuda"):
        batches = torch.arange(len(pairs), device=device).split(128)
        return torch.cat([network(*pairs.inputs(chosen)) for chosen in batches])


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    logs = logits.log_softmax(1)
    not_derivative, near_duplicate = (
        logs[:, side].logsumexp(1, keepdim=True) for side in (slice(2), slice(1, 3))
    )
    return F.nll_loss(
        torch.cat([logs, not_derivative, near_duplicate], 1), labels, LABEL_WEIGHTS.to(logits.device)
    )
