from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core.records import Picture

Edge = tuple[int, int]  # parent and child, as positions in the tree's list of pictures
Evidence = Mapping[Edge, np.ndarray]  # each edge is followed by its reverse


@dataclass(frozen=True)
class TreeScores:
    edges: np.ndarray  # (N, N), parent by child; -inf where there is no edge
    roots: np.ndarray  # (N,)
    calibrated: bool = False  # the scores add up to log-odds
    lineal: Mapping[Edge, float] = field(default_factory=dict)  # probability that the ends are not siblings
    edit_kinds: Mapping[Edge, set[str]] = field(default_factory=dict)
    # For each member of an ensemble, by how much its own edges and roots differ from these.
    dissent: Sequence[tuple[np.ndarray, np.ndarray]] = ()

    @classmethod
    def of_tree(cls, parents: Sequence[int | None], root_ranks: np.ndarray, evidence: Evidence) -> TreeScores:
        """Scores under which `parents` is the best tree, unless a correction rules it out."""
        edges = np.full((len(parents), len(parents)), -np.inf)
        for edge in evidence:
            edges[edge] = -8
        for child, parent in enumerate(parents):
            if parent is not None:
                edges[parent, child] = 0
        return cls(edges, -root_ranks / len(parents))


class Method(ABC):
    def split(self, family: Sequence[Picture]) -> Sequence[int] | None:
        """A tree number for each picture, or None to leave the splitting to the verifier's verdicts."""
        return None

    @abstractmethod
    def score(self, tree: Sequence[Picture], evidence: Evidence) -> TreeScores: ...
