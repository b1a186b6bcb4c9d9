"""Says what each file of a delivery would add to a library."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from ..kinship import Placements
from ..records import Caveat
from . import trees_of
from .quality import CRITERIA
from .records import Ground, Holding
from .versions import Tree

COLUMNS = ("path", "status", "match", "grounds", "doubtful")


class Status(StrEnum):
    NEW = "new"
    HELD = "held"
    BETTER = "better"
    PROTECTED = "protected"


@dataclass(frozen=True)
class Finding:
    holding: Holding
    status: Status
    match: Holding | None = None  # the library's file, or the protected work
    grounds: tuple[Ground, ...] = ()
    is_doubtful: bool = False  # The tree may join a second shot, and not only copies.

    def as_row(self, path: str, match: str | None) -> dict[str, Any]:
        return dict(
            zip(COLUMNS, (path, self.status, match, list(self.grounds), self.is_doubtful), strict=True)
        )


def check_delivery(
    delivered: Sequence[Holding],
    held: Sequence[Holding],
    protected: Sequence[Holding],
    placements: Placements,
) -> Iterator[Finding]:
    """A copy of a protected work, or a file that shows one, is reported as that whatever else it is."""
    best = {_root(tree.best, placements): tree.best for tree in trees_of(held, placements)}
    works = {_root(tree.best, placements): tree.best for tree in trees_of(protected, placements)}
    new, ours = set(delivered), set(held)
    for tree in trees_of([*held, *protected, *delivered], placements):
        root = _root(tree.best, placements)
        is_doubtful = any(placements[head].caveat == Caveat.SECOND_SHOT for head in tree.stacks)
        for head, stack in tree.stacks.items():
            donors = [
                placements[use.donor].root for use in placements[head].components if use.donor in placements
            ]
            shown = next((works[donor] for donor in donors if donor in works), None)
            twins = [holding for holding in stack if holding in ours]
            for holding in filter(new.__contains__, stack):
                if root in works:
                    is_twin = tree.head_of(works[root]) == head
                    yield Finding(holding, Status.PROTECTED, works[root], (), is_doubtful and not is_twin)
                elif shown:
                    yield Finding(holding, Status.PROTECTED, shown)
                elif twins:
                    yield _as_twin(holding, twins)
                elif root in best:
                    status, grounds = _against(holding, best[root], tree)
                    yield Finding(holding, status, best[root], grounds, is_doubtful)
                else:
                    yield Finding(holding, Status.NEW)


def _root(holding: Holding, placements: Placements) -> str:
    return placements[holding.file.digest].root


def _as_twin(holding: Holding, twins: Collection[Holding]) -> Finding:
    twin = min(twins, key=lambda other: other.file.digest != holding.file.digest)
    ground = Ground.SAME_BYTES if twin.file.digest == holding.file.digest else Ground.SAME_PIXELS
    return Finding(holding, Status.HELD, twin, (ground,))


def _against(holding: Holding, best: Holding, tree: Tree) -> tuple[Status, tuple[Ground, ...]]:
    """The first criterion on which the two differ decides, as it does for a tree's best version."""
    theirs, ours = tree.quality(holding), tree.quality(best)
    wins = [criterion for criterion in CRITERIA if criterion.is_worse(ours, theirs)]
    losses = [criterion for criterion in CRITERIA if criterion.is_worse(theirs, ours)]
    if next((criterion for criterion in CRITERIA if criterion in wins + losses), None) in wins:
        return Status.BETTER, tuple(criterion.merit for criterion in wins)
    return Status.HELD, tuple(criterion.shortfall for criterion in losses)
