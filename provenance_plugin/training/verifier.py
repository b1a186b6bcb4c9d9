"""Trains ST-CCNN on the very views that the engine would build for simulated scenes."""

import io
from functools import cache, partial
from itertools import combinations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.describing import Describer, reduce, vector_of
from ..engine.hardware import best_device
from ..engine.matching.pair_view import Landmarks, PairView, find_lead, view_pair
from ..engine.networks.descriptor import Projection
from ..engine.networks.stccnn import STCCNN
from ..engine.networks.weights import Weights, load_into
from ..engine.preview import open_preview
from .descriptor import pooled_views
from .photos import Photos
from .run import Run
from .scenes import Label, SceneMaker

SCENES = 9000
STEPS = 5000
BATCH = 96


@cache
def _describer(weights: Weights) -> Describer:
    return Describer(weights)


def _labelled_views(
    maker: SceneMaker, weights: Weights, index: int, rng: Generator
) -> list[tuple[PairView, Label]]:
    scene = maker.any_scene(rng)
    captures = [capture for capture, files in enumerate(scene.captures) for _ in files]
    pictures = _describer(weights).describe(
        [reduce(io.BytesIO(file), "") for files in scene.captures for file in files]
    )
    greys = [open_preview(picture.preview, "L") for picture in pictures]
    landmarks = [Landmarks.of(grey) for grey in greys]
    examples = []
    for pair in combinations(range(len(pictures)), 2):
        a, b = rng.permutation(pair)
        lead = find_lead(landmarks[a], landmarks[b], float(vector_of(pictures[a]) @ vector_of(pictures[b])))
        if lead is None or (view := view_pair(greys[a], greys[b], lead)) is None:
            continue
        label = Label.DERIVATIVE if captures[a] == captures[b] else scene.between
        # A copy that was registered wrongly would teach the network to accept what does not agree.
        if label != Label.DERIVATIVE or view.agreement > (0.2 if lead.registrations[0].inliers > 15 else 0.4):
            examples.append((view, label))
    return examples


def _scene_maker(run: Run, name: str, photos: Photos) -> SceneMaker:
    projection = Projection()
    load_into(projection, run.weights.trained("descriptor"))
    with torch.no_grad():
        vectors = projection(pooled_views(run, name, photos)[:, 0])
    related = {path: group for group in photos.same_scene + photos.same_subject for path in group}
    lookalikes = {}
    for path, similarities in zip(photos.all, vectors @ vectors.T, strict=True):
        # The very closest may be one photograph that the folder holds twice.
        nearest = (
            photos.all[index]
            for index in similarities.argsort(descending=True)[:40]
            if similarities[index] < 0.85
        )
        lookalikes[path] = tuple(other for other in nearest if other not in related.get(path, ()))[:6]
    return SceneMaker(photos, lookalikes)


def examples(run: Run, name: str, photos: Photos, scenes: int) -> list[Tensor]:
    """Streams, maps, geometry and labels, each stacked."""
    make = partial(_labelled_views, _scene_maker(run, name, photos), run.weights)
    pairs = [pair for scene in run.simulate(f"pairs-{name}", make, scenes) for pair in scene]
    columns = zip(
        *((view.streams, view.maps, view.geometry, int(label)) for view, label in pairs), strict=True
    )
    return [torch.from_numpy(np.stack(column)).to(best_device()) for column in columns]


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    logs = logits.log_softmax(1)
    not_derivative = logs[:, : Label.DERIVATIVE].logsumexp(1, keepdim=True)
    return F.nll_loss(torch.cat([logs, not_derivative], 1), labels)


def train_verifier(run: Run) -> dict[str, float]:
    streams, maps, geometry, labels = examples(run, "training", run.training, run.scaled(SCENES))
    *held_out, held_out_labels = examples(run, "held-out", run.held_out, run.scaled(SCENES // 10))
    torch.manual_seed(run.seed)
    network = STCCNN()

    def loss(rng: Generator) -> Tensor:
        chosen = rng.integers(len(labels), size=BATCH)
        flips, transposed = [axis for axis in (2, 3) if rng.random() < 0.5], rng.random() < 0.5
        pictures = [(side[chosen].mT if transposed else side[chosen]).flip(flips) for side in (streams, maps)]
        with torch.autocast(best_device().type, torch.bfloat16):
            logits = network(*pictures, geometry[chosen])
        return _loss(logits, labels[chosen])

    run.fit("verifier", network, loss, run.scaled(STEPS), learning_rate=3e-3, weight_decay=0.05)
    with torch.no_grad():
        logits = torch.cat(
            [network(*batch) for batch in zip(*(side.split(256) for side in held_out), strict=True)]
        )
    network.temperature.fill_(
        min(np.arange(0.7, 3, 0.05), key=lambda scale: float(_loss(logits / scale, held_out_labels)))
    )
    run.save("verifier", network)

    accused = (logits / network.temperature).softmax(1)[:, Label.DERIVATIVE] > 0.5
    copies = held_out_labels == Label.DERIVATIVE
    return {
        "derivative precision": float(copies[accused].float().mean()),
        "derivative recall": float(accused[copies].float().mean()),
    }
