"""Simulated trees, with the evidence that the engine would gather for each pair."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from numpy.random import Generator

from ..engine.evidence.pair import FullPicture, measure
from ..engine.media.decode import decode
from ..engine.media.preview import open_preview
from ..engine.media.read import reduce
from ..engine.registration.pair_view import LocalFeatures, propose_registrations, view_pair
from .photos import Photos
from .run import Run
from .trees import (
    Tree,
    any_small_tree,
    any_softened_tree,
    any_touched_up_tree,
    any_tree,
    any_tree_of_renditions,
    any_tree_with_effects,
)


@dataclass(frozen=True)
class MeasuredTree:
    parents: list[int]
    edit_kinds: list[frozenset[str]]
    evidence: dict[tuple[int, int], np.ndarray]  # for the pairs that could be registered, older first
    repeats: frozenset[int]  # files with the pixels of an earlier one, which the engine would stack


def measure_tree(
    make: Callable[[Photos, Generator], Tree], photos: Photos, index: int, rng: Generator
) -> MeasuredTree:
    tree = make(photos, rng)
    previews = [reduce(io.BytesIO(file), "").picture.preview for file in tree.files]
    full = [
        FullPicture.of(decode(io.BytesIO(file)), preview)
        for file, preview in zip(tree.files, previews, strict=True)
    ]
    greys = [open_preview(preview, "L") for preview in previews]
    features = [LocalFeatures.of(grey) for grey in greys]
    evidence, repeats = {}, set()
    for a, b in combinations(range(len(full)), 2):
        if full[a].pixel_digest == full[b].pixel_digest:
            repeats.add(b)
        proposed = propose_registrations(features[a], features[b], similarity=1)
        view = view_pair(greys[a], greys[b], proposed) if proposed else None
        if view and view.agreement > 0.3:
            evidence[a, b] = measure(full[a], full[b], view.alignment)
    return MeasuredTree(tree.parents, tree.edit_kinds, evidence, frozenset(repeats))


def measured_trees(run: Run, name: str, photos: Photos, count: int) -> list[MeasuredTree]:
    kinds = {
        "trees": (any_tree, count),
        "small-trees": (any_small_tree, count // 2),  # they have the faintest evidence, and cost the least
        "soft-trees": (any_softened_tree, count // 3),
        "effect-trees": (any_tree_with_effects, count // 5),
        "touched-up-trees": (any_touched_up_tree, count // 4),
        "renditions": (any_tree_of_renditions, count // 4),
    }
    return [
        tree
        for kind, (make, trees) in kinds.items()
        for tree in run.simulate(f"{kind}-{name}", partial(measure_tree, make, photos), trees)
    ]
