"""Simulated trees, with the evidence that the engine would gather for each pair."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np
from numpy.random import Generator

from ..engine.evidence.pair import FullPicture, measure
from ..engine.media.decode import decode
from ..engine.media.preview import open_preview
from ..engine.media.read import reduce
from ..engine.registration.pair_view import LocalFeatures, PairView, propose_registrations, view_pair
from .archival import any_archival_tree, any_tree_of_a_scan
from .photos import Photos
from .run import Run
from .trees import (
    Tree,
    any_small_tree,
    any_softened_tree,
    any_touched_up_tree,
    any_tree,
    any_tree_of_renditions,
    any_tree_of_reuses,
    any_tree_with_effects,
)


@dataclass(frozen=True)
class MeasuredTree:
    parents: list[int]
    edit_kinds: list[frozenset[str]]
    evidence: dict[tuple[int, int], np.ndarray]  # for the pairs that could be registered, older first
    repeats: frozenset[int]  # files with the pixels of an earlier one, which the engine would stack


@dataclass(frozen=True)
class RegisteredPair:
    ends: tuple[int, int]  # positions among the files
    pictures: tuple[FullPicture, FullPicture]
    view: PairView


def registered_pairs(
    files: Sequence[bytes], rng: Generator, most: int | None = None
) -> Iterator[RegisteredPair]:
    """Of all the pairs, or of `most` drawn at random, those that line up well enough to be measured."""
    previews = [reduce(io.BytesIO(file), "").picture.preview for file in files]
    greys = [open_preview(preview, "L") for preview in previews]
    full = cache(lambda at: FullPicture.of(decode(io.BytesIO(files[at])), previews[at]))
    features = cache(lambda at: LocalFeatures.of(greys[at]))
    pairs = list(combinations(range(len(files)), 2))
    for a, b in pairs if most is None else (pairs[at] for at in rng.permutation(len(pairs))[:most]):
        proposed = propose_registrations(features(a), features(b), similarity=1)
        view = view_pair(greys[a], greys[b], proposed) if proposed else None
        if view and view.agreement > 0.3:
            yield RegisteredPair((a, b), (full(a), full(b)), view)


def measure_tree(
    make: Callable[[Photos, Generator], Tree], photos: Photos, index: int, rng: Generator
) -> MeasuredTree:
    tree = make(photos, rng)
    evidence, repeats = {}, set()
    for pair in registered_pairs(tree.files, rng):
        if pair.pictures[0].pixel_digest == pair.pictures[1].pixel_digest:
            repeats.add(pair.ends[1])
        evidence[pair.ends] = measure(*pair.pictures, pair.view.alignment, pair.view.bends)
    return MeasuredTree(tree.parents, tree.edit_kinds, evidence, frozenset(repeats))


def measured_trees(run: Run, name: str, photos: Photos, count: int) -> list[MeasuredTree]:
    kinds = {
        "trees": (any_tree, count),
        "small-trees": (any_small_tree, count // 2),  # they have the faintest evidence, and cost the least
        "soft-trees": (any_softened_tree, count // 3),
        "effect-trees": (any_tree_with_effects, count // 5),
        "touched-up-trees": (any_touched_up_tree, count // 4),
        "archival-trees": (any_archival_tree, count // 2),
        "scans": (any_tree_of_a_scan, count // 6),
        "renditions": (any_tree_of_renditions, count // 4),
        "reuses": (any_tree_of_reuses, count),
    }
    return [
        tree
        for kind, (make, trees) in kinds.items()
        for tree in run.simulate(f"{kind}-{name}", partial(measure_tree, make, photos), trees)
    ]
