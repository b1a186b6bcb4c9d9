"""Draws the descriptor's batches, with look-alikes among the strangers."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from .descriptor_views import LIGHT_VIEWS, QUARTERS, VIEWS, WHOLES

_SEEDS = 40  # Half give their whole, and half give two quarters. Most of them bring a look-alike.
_WITH_A_LOOKALIKE = 36
_NEAREST = 30
_SCENES_AT_ONCE = 64


class Batches:
    """In a library a copy must beat thousands of strangers, and a random batch holds only a hundred."""

    def __init__(self, views: np.ndarray, vectors: Tensor) -> None:
        """`vectors` describes each window's unedited view: (scenes, WHOLES + QUARTERS, DIMENSIONS)."""
        self._views = views
        self._lookalikes = _nearest_windows(vectors)

    def windows(self, rng: Generator) -> list[tuple[int, int]]:
        """By scene and window. No picture comes twice, and a whole never meets its quarters as strangers."""
        seeds = rng.permutation(len(self._views))[:_SEEDS].tolist()
        windows = [
            (scene, int(window))
            for at, scene in enumerate(seeds)
            for window in ([rng.integers(WHOLES)] if at % 2 else WHOLES + rng.permutation(QUARTERS)[:2])
        ]
        taken = set(seeds)
        for seed in windows[:_WITH_A_LOOKALIKE]:
            for scene, window in rng.permutation(self._lookalikes[seed]).tolist():
                if scene not in taken:
                    taken.add(scene)
                    windows.append((scene, window))
                    break
        return windows

    def draw(self, rng: Generator) -> np.ndarray:
        """The first views of all pairs, then the second."""
        scenes, windows = np.transpose(self.windows(rng))
        first = rng.integers(np.where(rng.random(len(scenes)) < 0.85, LIGHT_VIEWS, VIEWS))
        second = (first + rng.integers(1, VIEWS, len(scenes))) % VIEWS
        return np.concatenate([self._views[scenes, windows, side] for side in (first, second)])


def _nearest_windows(vectors: Tensor) -> np.ndarray:
    """(scenes, WHOLES + QUARTERS, _NEAREST, 2): for each window, those of other scenes."""
    flat, nearest = vectors.flatten(0, 1), []
    for scenes in torch.arange(len(vectors)).split(_SCENES_AT_ONCE):
        similarities = (vectors[scenes] @ flat.T).unflatten(2, vectors.shape[:2])
        similarities[torch.arange(len(scenes)), :, scenes] = -torch.inf
        nearest.append(similarities.flatten(2).topk(min(_NEAREST, len(flat))).indices)
    return np.stack(np.unravel_index(torch.cat(nearest).numpy(), vectors.shape[:2]), -1)
