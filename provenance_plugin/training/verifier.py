"""Trains ST-CCNN on the very views that the engine would build for simulated scenes."""

import io
from collections.abc import Sequence
from functools import cache, partial
from itertools import chain, combinations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.core.errors import UnreadablePicture
from ..engine.core.records import TrunkName, Variant
from ..engine.media.preview import open_preview
from ..engine.media.read import reduce
from ..engine.networks.descriptor import Projection
from ..engine.networks.stccnn import STCCNN, network_inputs
from ..engine.networks.trunks import HUB_REPOSITORIES
from ..engine.networks.weights import Weights, load_into
from ..engine.registration.pair_view import LocalFeatures, PairView, merit, propose_registrations, view_pair
from ..engine.retrieval.describer import Describer, vector_of
from ..engine.runtime.device import best_device
from .descriptor import pooled_views
from .photos import Photos
from .run import Run
from .scenes import Scene, SceneMaker
from .tables import Label, LabelledPair

SCENES = 9000
STEPS = 5000
BATCH = 96
# Among a real library's candidates, unrelated pairs are far commoner than among the simulated ones.
LABEL_WEIGHTS = torch.tensor([4.0 if label == Label.UNRELATED else 1.0 for label in Label])

Example = tuple[np.ndarray, ...]  # the network's inputs, then the label


@cache
def _describer(weights: Weights) -> Describer:
    return Describer(weights)


def _scene_examples(scene: Scene, weights: Weights, trunk: TrunkName, rng: Generator) -> list[Example]:
    captures = [capture for capture, files in enumerate(scene.captures) for _ in files]
    reduced = [reduce(io.BytesIO(file), "") for files in scene.captures for file in files]
    pictures = _describer(weights).pictures(reduced)
    greys = [open_preview(picture.preview, "L") for picture in pictures]
    features = [LocalFeatures.of(grey) for grey in greys]
    examples: list[Example] = []
    for pair in combinations(range(len(pictures)), 2):
        a, b = rng.permutation(pair)
        proposed = propose_registrations(
            features[a], features[b], float(vector_of(pictures[a]) @ vector_of(pictures[b]))
        )
        if proposed is None or (view := view_pair(greys[a], greys[b], proposed)) is None:
            continue
        label = Label.DERIVATIVE if captures[a] == captures[b] else scene.between
        if _shows(label, view, proposed.registrations[0].inliers):
            examples.append(
                (*network_inputs(trunk, view, [pictures[a].preview, pictures[b].preview]), np.array(label))
            )
    return examples


def _shows(label: Label, view: PairView, inliers: int) -> bool:
    """A pair that was registered wrongly would teach the network to accept what does not agree."""
    if label == Label.DERIVATIVE:
        return view.agreement > (0.2 if inliers > 15 else 0.4)
    return label != Label.SAME_SCENE or inliers > 10 or merit(view) > 0.3


def _simulated(
    maker: SceneMaker, weights: Weights, trunk: TrunkName, index: int, rng: Generator
) -> list[Example]:
    return _scene_examples(maker.any_scene(rng), weights, trunk, rng)


def _labelled(
    pairs: Sequence[LabelledPair], weights: Weights, trunk: TrunkName, index: int, rng: Generator
) -> list[Example]:
    pair = pairs[index]
    try:
        return _scene_examples(
            Scene([[pair.a.read_bytes()], [pair.b.read_bytes()]], pair.label), weights, trunk, rng
        )
    except UnreadablePicture as error:
        raise UnreadablePicture(f"{pair.a} or {pair.b}: {error}") from error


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


def examples(
    run: Run, name: str, photos: Photos, scenes: int, trunk: TrunkName, pairs: Sequence[LabelledPair] = ()
) -> list[Tensor]:
    """Streams, maps, geometry and labels, each stacked."""
    simulate = partial(_simulated, _scene_maker(run, name, photos), run.weights, trunk)
    rows = list(chain(*run.simulate(f"pairs-{trunk}-{name}", simulate, run.scaled(scenes))))
    if labelled := list(
        chain(*run.simulate(f"labelled-{trunk}", partial(_labelled, pairs, run.weights, trunk), len(pairs)))
    ):
        # Repeated, so that a few real pairs are not lost among the simulated ones.
        rows += labelled * min(20, 1 + len(rows) // (4 * len(labelled)))
    return [torch.from_numpy(np.stack(column)).to(best_device()) for column in zip(*rows, strict=True)]


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    logs = logits.log_softmax(1)
    not_derivative, near_duplicate = (
        logs[:, side].logsumexp(1, keepdim=True) for side in (slice(2), slice(1, 3))
    )
    return F.nll_loss(
        torch.cat([logs, not_derivative, near_duplicate], 1), labels, LABEL_WEIGHTS.to(logits.device)
    )


def train_verifier(
    run: Run, trunk: TrunkName, variant: Variant, pairs: Sequence[LabelledPair]
) -> dict[str, float]:
    *held_out, held_out_labels = examples(run, "held-out", run.held_out, SCENES // 10, trunk)
    streams, maps, geometry, labels = examples(run, "training", run.training, SCENES, trunk, pairs)
    torch.manual_seed(run.seed)
    pretrained = run.weights.trunk(HUB_REPOSITORIES[trunk]) if trunk in HUB_REPOSITORIES else None
    network = STCCNN(trunk, variant, pretrained)
    run.load_start("verifier", network)
    # The paper's trunks take the paper's settings.
    batch, learning_rate = (8, 5e-4) if pretrained else (BATCH, 3e-3)

    def loss(rng: Generator) -> Tensor:
        chosen = rng.integers(len(labels), size=batch)
        flips, transposed = [axis for axis in (2, 3) if rng.random() < 0.5], rng.random() < 0.5
        pictures = [(side[chosen].mT if transposed else side[chosen]).flip(flips) for side in (streams, maps)]
        with torch.autocast(best_device().type, torch.bfloat16):
            logits = network(*pictures, geometry[chosen])
        return _loss(logits, labels[chosen])

    steps = run.scaled(STEPS * BATCH // batch)
    run.fit(f"verifier-{trunk}-{variant}", network, loss, steps, learning_rate, weight_decay=0.05)
    with torch.no_grad():
        logits = torch.cat(
            [network(*part) for part in zip(*(side.split(batch) for side in held_out), strict=True)]
        )
    temperature = min(np.arange(1, 3, 0.05), key=lambda scale: float(_loss(logits / scale, held_out_labels)))
    network.temperature.fill_(temperature)
    run.save("verifier", network, architecture=f"{trunk} {variant}")

    accused = (logits / temperature).softmax(1)[:, Label.DERIVATIVE] > 0.5
    copies = held_out_labels == Label.DERIVATIVE
    return {
        "derivative precision": float(copies[accused].float().mean()),
        "derivative recall": float(accused[copies].float().mean()),
        "log loss": float(_loss(logits / temperature, held_out_labels)),
    }
