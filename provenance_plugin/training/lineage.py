"""Trains the lineage network to give the true tree the highest probability among all trees."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..engine.decoding import decode
from ..engine.describing import reduce
from ..engine.hardware import best_device
from ..engine.lineage.branching import best_parents, log_partition
from ..engine.lineage.evidence import EVIDENCE_WIDTH, FullPicture, measure
from ..engine.matching.pair_view import Landmarks, find_lead, view_pair
from ..engine.networks.lineage import DEPTHS, EDIT_KINDS, LineageNetwork, Scores
from ..engine.preview import open_preview
from .photos import Photos
from .run import Run
from .trees import any_tree

TREES = 4000
STEPS = 4000
BATCH = 32


@dataclass(frozen=True)
class MeasuredTree:
    parents: list[int]
    edit_kinds: list[frozenset[str]]
    evidence: dict[tuple[int, int], np.ndarray]  # for the pairs that could be registered, older first
    repeats: frozenset[int]  # files with the pixels of an earlier one, which the engine would stack


def _measured_tree(photos: Photos, index: int, rng: Generator) -> MeasuredTree:
    tree = any_tree(photos, rng)
    previews = [reduce(io.BytesIO(file), "").preview for file in tree.files]
    full = [
        FullPicture.of(decode(io.BytesIO(file)), preview)
        for file, preview in zip(tree.files, previews, strict=True)
    ]
    greys = [open_preview(preview, "L") for preview in previews]
    landmarks = [Landmarks.of(grey) for grey in greys]
    evidence, repeats = {}, set()
    for a, b in combinations(range(len(full)), 2):
        if full[a].pixel_digest == full[b].pixel_digest:
            repeats.add(b)
        lead = find_lead(landmarks[a], landmarks[b], similarity=1)
        view = view_pair(greys[a], greys[b], lead) if lead else None
        if view and view.agreement > 0.3:
            evidence[a, b] = measure(full[a], full[b], view.alignment)
    return MeasuredTree(tree.parents, tree.edit_kinds, evidence, frozenset(repeats))


def measured_trees(run: Run, name: str, photos: Photos, count: int) -> list[MeasuredTree]:
    return run.simulate(f"trees-{name}", partial(_measured_tree, photos), count)


@dataclass(frozen=True)
class Example:
    """The files of a tree that survive, renumbered; a lost parent's place goes to the nearest ancestor."""

    parents: list[int]
    depths: list[int]
    edits: np.ndarray  # (N, len(EDIT_KINDS)): what was done to each file since its parent
    ends: np.ndarray  # (E, 2)
    evidence: np.ndarray  # (E, EVIDENCE_WIDTH)


def _survivors(tree: MeasuredTree, rng: Generator) -> Example | None:
    lost = rng.random(len(tree.parents)) < rng.choice([0, 0, 0, 0.25, 0.25, 0.5])
    lineage = nx.DiGraph((parent, child) for child, parent in enumerate(tree.parents) if parent >= 0)
    # Starting lower down gives roots that were themselves edited and badly saved.
    root = 0 if rng.random() < 0.85 else int(rng.choice(tree.parents[1:]))
    kept, parents, depths, edits = [root], [-1], [0], [frozenset[str]()]
    for file in sorted(nx.descendants(lineage, root)):
        ancestor, kinds = tree.parents[file], tree.edit_kinds[file]
        while ancestor not in kept:
            ancestor, kinds = tree.parents[ancestor], kinds | tree.edit_kinds[ancestor]
        if not lost[file] and file not in tree.repeats and (ancestor, file) in tree.evidence:
            kept.append(file)
            parents.append(kept.index(ancestor))
            depths.append(depths[parents[-1]] + 1)
            edits.append(kinds)
    pairs = [(a, b) for a, b in combinations(range(len(kept)), 2) if (kept[a], kept[b]) in tree.evidence]
    if not pairs:
        return None
    return Example(
        parents,
        depths,
        np.array([[kind in kinds for kind in EDIT_KINDS] for kinds in edits], np.float32),
        np.array([edge for a, b in pairs for edge in ((a, b), (b, a))]),
        np.concatenate([tree.evidence[kept[a], kept[b]] for a, b in pairs]),
    )


class Batch:
    """Several examples as one graph."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self.sizes = [len(example.parents) for example in examples]
        starts = np.cumsum([0, *self.sizes[:-1]])
        self.ends = _tensor([example.ends + start for example, start in zip(examples, starts, strict=True)]).T
        self.evidence = _tensor([example.evidence for example in examples]).float()
        self.true = _tensor(
            [np.take(example.parents, example.ends[:, 1]) == example.ends[:, 0] for example in examples]
        )
        self.depths = _tensor([np.array(example.depths) for example in examples]).clamp(max=DEPTHS - 1)
        self.edits = _tensor([example.edits for example in examples])

    def score(self, network: LineageNetwork) -> Scores:
        scores: Scores = network(self.evidence, self.ends, sum(self.sizes))
        return scores

    def padded(self, scores: Scores) -> tuple[Tensor, Tensor]:
        """(trees, N, N) and (trees, N). A padding file can only hang under the first, at no cost."""
        most, device = max(self.sizes), scores.edges.device
        real = torch.arange(most, device=device) < torch.tensor(self.sizes, device=device)[:, None]
        tree, place = real.nonzero().T
        edges = torch.full((len(self.sizes), most, most), -torch.inf, device=device)
        edges[:, 0][~real] = 0
        edges = edges.index_put((tree[self.ends[0]], place[self.ends[0]], place[self.ends[1]]), scores.edges)
        return edges, torch.full(real.shape, -torch.inf, device=device).index_put((tree, place), scores.roots)

    def surprise(self, scores: Scores, temperature: float = 1) -> Tensor:
        """Negative log-probability of the true trees, for each file."""
        edges, roots = self.padded(scores)
        truth = scores.edges[self.true].sum() + roots[:, 0].sum()
        return (log_partition(edges / temperature, roots / temperature).sum() - truth / temperature) / sum(
            self.sizes
        )

    def loss(self, scores: Scores) -> Tensor:
        edits = F.binary_cross_entropy_with_logits(
            scores.edits[self.true], self.edits[self.ends[1, self.true]]
        )
        return self.surprise(scores) + 2 * edits + 0.2 * F.cross_entropy(scores.depths, self.depths)


def _tensor(parts: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)).to(best_device())


def _examples(trees: Sequence[MeasuredTree], rng: Generator) -> list[Example]:
    return [example for tree in trees if (example := _survivors(tree, rng))]


def train_lineage(run: Run) -> dict[str, float]:
    held_out_trees = measured_trees(run, "held-out", run.held_out, run.scaled(TREES // 16))
    trees = measured_trees(run, "training", run.training, run.scaled(TREES))
    torch.manual_seed(run.seed)
    network = LineageNetwork()
    evidence = np.concatenate([pair for tree in trees for pair in tree.evidence.values()]).astype(np.float32)
    network.centre.copy_(torch.from_numpy(evidence.mean(0)))
    network.spread.copy_(torch.from_numpy(evidence.std(0) + 0.02))

    def loss(rng: Generator) -> Tensor:
        batch = Batch(_examples([trees[index] for index in rng.integers(len(trees), size=BATCH)], rng))
        # Noise in each measure stands in for the encoders and resamplers that we do not simulate.
        batch.evidence += 0.03 * network.spread * torch.randn(EVIDENCE_WIDTH, device=best_device())
        with torch.autocast(best_device().type, torch.bfloat16):
            scores = batch.score(network)
        return batch.loss(scores)

    run.fit("lineage", network, loss, run.scaled(STEPS), learning_rate=2e-3, weight_decay=0.2)
    held_out = Batch(_examples(held_out_trees * 4, np.random.default_rng(run.seed)))
    with torch.no_grad():
        scores = held_out.score(network)
        network.temperature.fill_(
            min(np.arange(0.8, 3, 0.05), key=lambda scale: float(held_out.surprise(scores, scale)))
        )
        edges, roots = (side.cpu().numpy() for side in held_out.padded(scores))
    run.save("lineage", network)

    found = [
        best_parents(edges[tree, :size, :size], roots[tree, :size])
        for tree, size in enumerate(held_out.sizes)
    ]
    right = [
        np.array(ours[1:]) == example.parents[1:]
        for ours, example in zip(found, held_out.examples, strict=True)
    ]
    return {
        "roots": float(np.mean([parents[0] is None for parents in found])),
        "parents": float(np.concatenate(right).mean()),
    }
