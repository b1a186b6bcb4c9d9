"""Trains the ranker to pick each file's parent among all the files of a large simulated tree."""

import io
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.evidence.sketch import Sketches, draw_sketches
from ..engine.media.preview import open_preview
from ..engine.media.read import reduce
from ..engine.networks.ranker import ParentRanker
from ..engine.registration.keypoints import Detail
from ..engine.registration.pair_view import LocalFeatures, propose_registrations, view_pair
from ..engine.runtime.device import best_device
from .photos import Photos
from .run import Run
from .trees import any_large_tree

TREES, STEPS = 150, 4000
_MOST_COPIES = 1200  # in a tree. Only a trial run, at under a tenth of the effort, is held back by it.
_TREES_IN_A_BATCH, _CHILDREN_OF_A_TREE = 6, 16


class RankedTree(NamedTuple):
    evidence: np.ndarray  # (N, N, SKETCH_WIDTH), child by parent
    parents: np.ndarray  # The root is first, and has none.


def train_ranker(run: Run) -> dict[str, float]:
    def simulated(name: str, photos: Photos, count: int) -> list[RankedTree]:
        most = run.scaled(_MOST_COPIES)
        trees = run.simulate(f"large-trees-{name}", partial(_sketched, photos, most), run.scaled(count))
        return list(filter(None, trees))

    training, held_out = (
        simulated("training", run.training, TREES),
        simulated("held-out", run.held_out, TREES // 6),
    )
    torch.manual_seed(run.seed)
    network = ParentRanker()
    samples = torch.from_numpy(np.concatenate([tree.evidence[-1] for tree in training])).float()
    network.centre.copy_(samples.mean(0))
    network.spread.copy_(samples.std(0) + 1e-2)
    run.load_start("ranker", network)

    def loss(rng: Generator) -> Tensor:
        trees = [training[at] for at in rng.integers(len(training), size=_TREES_IN_A_BATCH)]
        chosen = [rng.integers(1, len(tree.parents), _CHILDREN_OF_A_TREE) for tree in trees]
        return torch.stack(
            [F.cross_entropy(*_ranked(network, *each)) for each in zip(trees, chosen, strict=True)]
        ).mean()

    run.fit("ranker", network, loss, run.scaled(STEPS), 8e-3, weight_decay=0.05)
    run.save("ranker", network)
    return _figures(network, held_out)


def _ranked(network: ParentRanker, tree: RankedTree, children: np.ndarray) -> tuple[Tensor, Tensor]:
    """The logits for those children, and their true parents."""
    evidence, places, parents = (
        torch.from_numpy(values).to(best_device())
        for values in (tree.evidence[children], children, tree.parents[children])
    )
    return network(evidence.float(), places), parents


@torch.no_grad()
def _figures(network: ParentRanker, trees: Sequence[RankedTree]) -> dict[str, float]:
    ranked = (_ranked(network, tree, np.arange(1, len(tree.parents))) for tree in trees)
    ahead = torch.cat([(logits > logits.gather(1, parents[:, None])).sum(1) for logits, parents in ranked])
    return {f"parent in the first {count}": float((ahead < count).float().mean()) for count in (1, 3, 8)}


def _sketched(photos: Photos, most_copies: int, index: int, rng: Generator) -> RankedTree | None:
    """Without the files that cannot be registered with their parents. None if that leaves only the root."""
    tree = any_large_tree(photos, rng, most_copies)
    pictures = [reduce(io.BytesIO(file), "").picture for file in tree.files]
    greys = [open_preview(picture.preview, "L") for picture in pictures]
    features = [LocalFeatures.of(grey, Detail.COARSE) for grey in greys]
    alignments = {0: np.eye(3)}
    for child, parent in enumerate(tree.parents):
        # The engine's alignments mostly come by way of other relatives, and their errors must not tell.
        for other in (int(rng.choice(list(alignments))), parent) if parent in alignments else ():
            proposed = propose_registrations(features[other], features[child], similarity=1)
            view = view_pair(greys[other], greys[child], proposed) if proposed else None
            if view and view.agreement > (0.3 if other == parent else 0.7):
                alignments[child] = view.alignment @ alignments[other]
                break
    if len(alignments) == 1:
        return None
    kept, number = [pictures[at] for at in alignments], {old: new for new, old in enumerate(alignments)}
    sketches = draw_sketches(
        kept[0].preview, [picture.preview for picture in kept], list(alignments.values())
    )
    evidence = Sketches(kept, sketches).evidence(np.arange(len(kept)))
    return RankedTree(
        evidence.astype(np.float16), np.array([number.get(tree.parents[at], -1) for at in number])
    )
