"""Turns measured trees into batches for the lineage network, losing files at random as libraries do."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from ..engine.core.records import EDIT_KINDS
from ..engine.lineage.arborescence import log_partition
from ..engine.networks.lineage import DEPTHS, Scores
from ..engine.runtime.device import best_device
from .measured_trees import MeasuredTree


@dataclass(frozen=True)
class Example:
    """The files of a tree that survive, renumbered. A lost parent's place goes to the nearest ancestor."""

    parents: np.ndarray  # (N,): -1 for the first, and for all other orphans of a lost original
    depths: np.ndarray  # (N,)
    edits: np.ndarray  # (N, len(EDIT_KINDS)): what was done to each file since its parent
    ends: np.ndarray  # (E, 2)
    lineal: np.ndarray  # (E,): whether either end descends from the other
    evidence: np.ndarray  # (E, EVIDENCE_WIDTH)


def survivors(tree: MeasuredTree, rng: Generator, left_out: frozenset[str]) -> Example | None:
    lost = rng.random(len(tree.parents)) < rng.choice([0, 0, 0, 0.25, 0.25, 0.5])
    # Starting lower down gives roots that were themselves edited and badly saved.
    top = 0 if rng.random() < 0.85 else int(rng.choice(tree.parents[1:]))
    lost[top] = rng.random() < 0.08
    lines: dict[int, list[int]] = {}  # each file, and its ancestors from the nearest up to `top`
    for file, parent in enumerate(tree.parents):
        if file == top or (parent in lines and not tree.edit_kinds[file] & left_out):
            lines[file] = [file, *lines.get(parent, [])]

    kept: list[int] = []
    parents, depths, edits = [], [], []
    for file, line in lines.items():
        ancestors = [older for older in line if older in kept]
        if (
            lost[file]
            or file in tree.repeats
            or (kept and ((ancestors or kept)[0], file) not in tree.evidence)
        ):
            continue
        steps = line[: line.index(ancestors[0])] if ancestors else []
        kept.append(file)
        parents.append(kept.index(ancestors[0]) if ancestors else -1)
        depths.append(min(len(ancestors), DEPTHS - 1))
        edits.append([any(kind in tree.edit_kinds[step] for step in steps) for kind in EDIT_KINDS])

    pairs = [(a, b) for a, b in combinations(range(len(kept)), 2) if (kept[a], kept[b]) in tree.evidence]
    if not pairs:
        return None
    return Example(
        np.array(parents),
        np.array(depths),
        np.array(edits, np.float32),
        np.array([edge for a, b in pairs for edge in ((a, b), (b, a))]),
        np.repeat([kept[a] in lines[kept[b]] for a, b in pairs], 2).astype(np.float32),
        np.concatenate([tree.evidence[kept[a], kept[b]] for a, b in pairs]),
    )


class Batch:
    """Several examples as one graph."""

    def __init__(self, trees: Sequence[MeasuredTree], rng: Generator, left_out: frozenset[str]) -> None:
        self.examples = examples = [example for tree in trees if (example := survivors(tree, rng, left_out))]
        self.sizes = [len(example.parents) for example in examples]
        starts = np.cumsum([0, *self.sizes[:-1]])
        self.ends = _tensor([example.ends + start for example, start in zip(examples, starts, strict=True)]).T
        self.evidence = _tensor([example.evidence for example in examples]).float()
        self.true = _tensor(
            [example.parents[example.ends[:, 1]] == example.ends[:, 0] for example in examples]
        )
        self.orphans = _tensor([example.parents < 0 for example in examples])
        self.depths = _tensor([example.depths for example in examples])
        self.edits = _tensor([example.edits for example in examples])
        self.lineal = _tensor([example.lineal for example in examples])

    def score(self, network: nn.Module) -> Scores:
        return network(self.evidence, self.ends, sum(self.sizes))

    def padded(self, edges: Tensor, roots: Tensor) -> tuple[Tensor, Tensor]:
        """(trees, N, N) and (trees, N). A padding file can only hang under the first, at no cost."""
        most, device = max(self.sizes), edges.device
        real = torch.arange(most, device=device) < torch.tensor(self.sizes, device=device)[:, None]
        tree, place = real.nonzero().T
        dense = torch.full((len(self.sizes), most, most), -torch.inf, device=device)
        dense[:, 0][~real] = 0
        return (
            dense.index_put((tree[self.ends[0]], place[self.ends[0]], place[self.ends[1]]), edges),
            torch.full(real.shape, -torch.inf, device=device).index_put((tree, place), roots),
        )

    def surprise(self, scores: Scores, temperature: float = 1) -> Tensor:
        """Negative log-probability of the truth, for each file. Orphans may hang together in any order."""
        edges, roots = scores.edges / temperature, scores.roots / temperature
        allowed = self.true | self.orphans[self.ends].all(0)
        truth = self.padded(edges.where(allowed, -torch.inf), roots.where(self.orphans, -torch.inf))
        return (log_partition(*self.padded(edges, roots)) - log_partition(*truth)).sum() / sum(self.sizes)

    def loss(self, scores: Scores) -> Tensor:
        edits = F.binary_cross_entropy_with_logits(
            scores.edits[self.true], self.edits[self.ends[1, self.true]]
        )
        lineal = F.binary_cross_entropy_with_logits(scores.lineal, self.lineal)
        return self.surprise(scores) + 2 * edits + lineal + 0.2 * F.cross_entropy(scores.depths, self.depths)


def _tensor(parts: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)).to(best_device())
