from collections.abc import Sequence

import numpy as np
import torch

from ...core.records import EDIT_KINDS, Picture
from ...networks.lineage import LineageNetwork
from ...networks.weights import Weights, load_into
from .base import Evidence, Method, TreeScores


class DefaultMethod(Method):
    """The graph network, on native-resolution pair evidence."""

    def __init__(self, weights: Weights) -> None:
        self._network = LineageNetwork()
        load_into(self._network, weights.trained("lineage"))

    @torch.no_grad()
    def score(self, tree: Sequence[Picture], evidence: Evidence) -> TreeScores:
        edges = np.full((len(tree), len(tree)), -np.inf)
        if not evidence:  # only people's corrections hold this tree together
            return TreeScores(edges, np.zeros(len(tree)), calibrated=True)
        ends = np.array(list(evidence)).T
        opinions = self._network.opinions(
            torch.from_numpy(np.stack(list(evidence.values()))).float(), torch.from_numpy(ends), len(tree)
        )
        scores = self._network.agreed(opinions)
        edges[*ends] = scores.edges.numpy()
        is_measured, dissent = np.isin(range(len(tree)), ends), []
        for own in map(self._network.agreed, ([opinion] for opinion in opinions)):
            on_edges = np.zeros_like(edges)
            on_edges[*ends] = (own.edges - scores.edges).numpy()
            dissent.append((on_edges, (own.roots - scores.roots).numpy() * is_measured))
        kinds = [
            {kind for kind, logit in zip(EDIT_KINDS, row, strict=True) if logit > 0}
            for row in scores.edits.tolist()
        ]
        return TreeScores(
            edges,
            scores.roots.numpy() * is_measured.astype(float),
            calibrated=True,
            lineal=dict(zip(evidence, scores.lineal.sigmoid().tolist(), strict=True)),
            edit_kinds=dict(zip(evidence, kinds, strict=True)),
            dissent=dissent,
        )
