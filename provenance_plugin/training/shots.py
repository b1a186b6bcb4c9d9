"""Trains the noise check on frames from a tripod, against every pair of the simulated trees."""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageEnhance
from torch import Tensor
from torch.nn import functional as F

from ..engine.networks.shots import SeparateShots
from ..engine.runtime.device import best_device
from . import edits
from .captures import from_a_tripod
from .chance import pick
from .encoders import save_original
from .lineage import HELD_OUT_TREES, TREES
from .measured_trees import measure_tree, measured_trees
from .photos import Photos, load_master
from .run import Run
from .trees import Tree

FRAME_PAIRS = 1500
STEPS = 3000
_SHARE_OF_FRAMES = 0.03  # among the pairs that ST-CCNN takes for copies


def _two_frames(photos: Photos, rng: Generator) -> Tree:
    photo, subject = (load_master(pick(rng, photos.all), rng) for _ in range(2))
    if rng.random() < 0.5:  # as at night, or on video
        photo = ImageEnhance.Contrast(edits.blur(photo, rng)).enhance(rng.uniform(0.3, 1))
    if rng.random() < 0.35:
        photo, subject = edits.greyscale(photo, rng), subject.convert("L").convert("RGB")
    scale, saving = pick(rng, [1, rng.uniform(0.45, 1)]), rng.integers(1 << 32)
    files = []
    for frame in from_a_tripod(photo, rng, subject):
        nudge = rng.uniform(-8, 8, 2) * (rng.random() < 0.5)
        frame = edits.displace(frame, *(np.full(frame.size[::-1], step) for step in nudge))
        frame = edits.tone(frame, rng) if rng.random() < 0.3 else frame
        frame = frame.resize(
            (round(frame.width * scale), round(frame.height * scale)), Image.Resampling.LANCZOS
        )
        files.append(save_original(frame, np.random.default_rng(saving)))  # one camera saves both alike
    return Tree(files, [-1, -1], [frozenset()] * 2)


def _evidence(run: Run, name: str, photos: Photos, trees: int, frame_pairs: int) -> list[Tensor]:
    """Of copies, then of separate frames: each (pairs, 2, EVIDENCE_WIDTH)."""
    copies = measured_trees(run, name, photos, run.scaled(trees))
    frames = run.simulate(
        f"frames-{name}", partial(measure_tree, _two_frames, photos), run.scaled(frame_pairs)
    )
    return [
        torch.from_numpy(np.stack([pair for tree in side for pair in tree.evidence.values()]))
        .float()
        .to(best_device())
        for side in (copies, frames)
    ]


def train_shots(run: Run) -> dict[str, float]:
    held_out = _evidence(run, "held-out", run.held_out, HELD_OUT_TREES, FRAME_PAIRS // 10)
    copies, frames = _evidence(run, "training", run.training, TREES, FRAME_PAIRS)
    torch.manual_seed(run.seed)
    network = SeparateShots()
    network.centre.copy_(copies.mean((0, 1)))
    network.spread.copy_(copies.std((0, 1)) + 0.02)
    run.load_start("shots", network)

    def loss(rng: Generator) -> Tensor:
        of_copies, of_frames = (
            network(side[rng.integers(len(side), size=count)])
            for side, count in ((copies, 384), (frames, 64))
        )
        return (1 - _SHARE_OF_FRAMES) * F.softplus(of_copies).mean() + _SHARE_OF_FRAMES * F.softplus(
            -of_frames
        ).mean()

    run.fit("shots", network, loss, run.scaled(STEPS), learning_rate=2e-3, weight_decay=0.3)
    run.save("shots", network)
    with torch.no_grad():
        wrongly, rightly = (float((network(side) > 0).float().mean()) for side in held_out)
    return {"frames told apart": rightly, "copies taken for frames": wrongly}
