"""The third stage: from stored verdicts to forests. The order of the input never matters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
import torch

from ..geometry import inverse
from ..networks.weights import Weights, load_into
from ..records import Digest, Picture, Placement, Verdict
from .branching import best_parents, marginals
from .edit_words import describe_edits
from .evidence import EVIDENCE_WIDTH
from .grouping import Group, group_into_families, group_into_trees

if TYPE_CHECKING:
    from ..networks.lineage import LineageNetwork

_WORTH_NAMING = 0.01  # the least probability of a runner-up


class Forester:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    @cached_property
    def network(self) -> "LineageNetwork":
        # torch-geometric takes seconds to import, and a folder without copies never needs it.
        from ..networks.lineage import LineageNetwork

        network = LineageNetwork()
        load_into(network, self._weights.trained("lineage"))
        return network

    def rebuild(self, members: Sequence[Picture], verdicts: Sequence[Verdict]) -> dict[Digest, Placement]:
        pictures = {picture.digest: picture for picture in members}
        stand_ins = _stand_ins(pictures, verdicts)
        verdicts = _between_stand_ins(verdicts, stand_ins)
        trees = group_into_trees(sorted(set(stand_ins.values())), verdicts)
        family_of = {
            digest: family[0] for family in group_into_families(trees, verdicts) for digest in family
        }
        tree_of = {digest: tree for tree in trees for digest in tree}
        measured = defaultdict(list)
        for verdict in verdicts:
            if verdict.evidence and tree_of[verdict.a] is tree_of[verdict.b]:
                measured[tree_of[verdict.a][0]].append(verdict)

        placements: dict[Digest, Placement] = {}
        for tree in trees:
            placements.update(self._grow(tree, family_of[tree[0]], measured[tree[0]], pictures))
        for digest, stand_in in stand_ins.items():
            if digest != stand_in:
                twin = placements[stand_in]
                placements[digest] = Placement(twin.family, twin.root, stand_in=stand_in)
        return placements

    def _grow(
        self, tree: Group, family: Digest, verdicts: Sequence[Verdict], pictures: Mapping[Digest, Picture]
    ) -> Iterator[tuple[Digest, Placement]]:
        if len(tree) == 1:
            yield tree[0], Placement(family, root=tree[0])
            return
        number = {digest: index for index, digest in enumerate(tree)}
        ends = [
            (number[a], number[b])
            for verdict in verdicts
            for a, b in ((verdict.a, verdict.b), (verdict.b, verdict.a))
        ]
        evidence = np.frombuffer(b"".join(verdict.evidence for verdict in verdicts), np.float16)
        with torch.no_grad():
            scores = self.network(
                torch.from_numpy(evidence.astype(np.float32)).view(-1, EVIDENCE_WIDTH),
                torch.tensor(ends).T,
                len(tree),
            )
        edges = np.full((len(tree), len(tree)), -np.inf)
        edges[tuple(np.transpose(ends))] = scores.edges.numpy()
        chances, root_chances = marginals(edges, scores.roots.numpy())
        parents = best_parents(edges, scores.roots.numpy())
        root = tree[parents.index(None)]

        edge_at = {edge: index for index, edge in enumerate(ends)}
        for child, parent in enumerate(parents):
            rivals = [rival for rival in np.argsort(-chances[:, child], kind="stable")[:2] if rival != parent]
            runner_up = tree[rivals[0]] if chances[rivals[0], child] >= _WORTH_NAMING else None
            if parent is None:
                yield (
                    tree[child],
                    Placement(family, root, confidence=float(root_chances[child]), runner_up=runner_up),
                )
                continue
            edge = edge_at[parent, child]
            alignment = np.reshape(verdicts[edge // 2].alignment, (3, 3))
            edits = describe_edits(
                pictures[tree[parent]],
                pictures[tree[child]],
                inverse(alignment) if edge % 2 else alignment,
                scores.edit_kinds(edge),
            )
            confidence = float(chances[parent, child])
            yield (
                tree[child],
                Placement(
                    family, root, tree[parent], confidence=confidence, runner_up=runner_up, edits=edits
                ),
            )


def _stand_ins(pictures: Mapping[Digest, Picture], verdicts: Sequence[Verdict]) -> dict[Digest, Digest]:
    """One file speaks for all that have its pixels: a JPEG if there is one, as its tables are evidence."""
    twins = nx.Graph((verdict.a, verdict.b) for verdict in verdicts if verdict.identical)
    stand_ins = {digest: digest for digest in pictures}
    for stack in nx.connected_components(twins):
        chosen = min(stack, key=lambda digest: (not pictures[digest].encoding.startswith("JPEG at"), digest))
        stand_ins.update(dict.fromkeys(stack, chosen))
    return stand_ins


def _between_stand_ins(verdicts: Sequence[Verdict], stand_ins: Mapping[Digest, Digest]) -> list[Verdict]:
    """One verdict for each pair of stand-ins: their own where they have one, or else a twin's."""
    chosen: dict[frozenset[Digest], Verdict] = {}
    for verdict in sorted(verdicts, key=lambda v: ((stand_ins[v.a], stand_ins[v.b]) != (v.a, v.b), v.a, v.b)):
        a, b = stand_ins[verdict.a], stand_ins[verdict.b]
        if a != b:
            chosen.setdefault(frozenset((a, b)), replace(verdict, a=a, b=b))
    return list(chosen.values())
