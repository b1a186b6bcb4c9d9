"""Finds, for each photograph, the unrelated ones that look most like it."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional as F

from ..engine.media.preview import descriptor_input
from ..engine.networks.descriptor import pool
from ..engine.networks.mobilenet import MobileNet
from ..engine.networks.weights import Weights
from .photos import Group, Photos, load_photo
from .run import Run

_KEPT = 6
_MAYBE_ONE_PHOTOGRAPH = 0.85  # A folder may hold the same one twice.


@cache
def _trunk(weights: Weights) -> MobileNet:
    """ImageNet's features bring like subjects together, which our descriptor is trained not to do."""
    return MobileNet.pretrained(weights.trunk()).requires_grad_(False)


def _features(paths: Group, weights: Weights, index: int, rng: Generator) -> np.ndarray:
    return pool(_trunk(weights), torch.tensor(descriptor_input(load_photo(paths[index])))[None])[0].numpy()


def find_lookalikes(run: Run, name: str, photos: Photos) -> dict[Path, Group]:
    rows = run.simulate(f"features-{name}", partial(_features, photos.all, run.weights), len(photos.all))
    features = torch.from_numpy(np.stack(rows))
    vectors = F.normalize((features - features.mean(0)) / (features.std(0) + 1e-3))
    related = {path: group for group in photos.same_scene + photos.same_subject for path in group}
    lookalikes = {}
    for path, similarities in zip(photos.all, (vectors @ vectors.T).numpy(), strict=True):
        order = np.argsort(-similarities)[:40]
        nearest = (photos.all[at] for at in order if similarities[at] < _MAYBE_ONE_PHOTOGRAPH)
        lookalikes[path] = tuple(other for other in nearest if other not in related.get(path, ()))[:_KEPT]
    return lookalikes
