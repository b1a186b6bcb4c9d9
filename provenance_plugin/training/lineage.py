"""Trains the lineage network to give the true tree the highest probability among all trees."""

from functools import partial
from typing import cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..engine.lineage.arborescence import best_parents
from ..engine.networks.lineage import LineageNetwork, Member
from ..engine.runtime.device import best_device
from .measured_trees import measured_trees
from .run import Run, mixed_precision
from .tree_batches import Batch

TREES = 2400
HELD_OUT_TREES = 250
STEPS = 5000
BATCH = 32


def train_lineage(run: Run) -> dict[str, float]:
    held_out_trees = measured_trees(run, "held-out", run.held_out, run.scaled(HELD_OUT_TREES))
    trees = measured_trees(run, "training", run.training, run.scaled(TREES))
    torch.manual_seed(run.seed)
    network = LineageNetwork()
    evidence = np.concatenate([pair for tree in trees for pair in tree.evidence.values()]).astype(np.float32)
    members = cast(list[Member], list(network.members))
    for member in members:
        member.centre.copy_(torch.from_numpy(evidence.mean(0)))
        member.spread.copy_(torch.from_numpy(evidence.std(0) + 0.02))
    run.load_start("lineage", network)

    def loss(number: int, rng: Generator) -> Tensor:
        member, rng = members[number], rng.spawn(number + 1)[number]
        batch = Batch([trees[index] for index in rng.integers(len(trees), size=BATCH)], rng, run.left_out)
        # An offset in each measure stands in for the encoders and resamplers that we do not simulate.
        batch.evidence += 0.03 * member.spread * torch.randn_like(member.spread)
        with mixed_precision():
            scores = batch.score(member)
        return batch.loss(scores)

    for number, member in enumerate(members):
        run.fit(
            f"lineage{number}",
            member,
            partial(loss, number),
            run.scaled(STEPS),
            learning_rate=2e-3,
            weight_decay=0.2,
        )
    network.to(best_device())
    held_out = Batch(held_out_trees * 4, np.random.default_rng(run.seed), run.left_out)
    with torch.no_grad():
        scores = held_out.score(network)
        network.temperature.fill_(
            min(np.arange(0.8, 3, 0.05), key=lambda scale: float(held_out.surprise(scores, scale)))
        )
        edges, roots = (side.cpu().numpy() for side in held_out.padded(scores.edges, scores.roots))
    run.save("lineage", network)

    right_roots, right_parents = [], []
    for tree, (size, example) in enumerate(zip(held_out.sizes, held_out.examples, strict=True)):
        if (example.parents[1:] >= 0).all():
            found = best_parents(edges[tree, :size, :size], roots[tree, :size])
            right_roots.append(found[0] is None)
            right_parents += list(np.array(found[1:]) == example.parents[1:])
    return {"roots": float(np.mean(right_roots)), "parents": float(np.mean(right_parents))}
