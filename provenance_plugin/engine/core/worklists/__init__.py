"""Answers a collection's questions from its forests: what is best, what can go, and whose credit was lost.

The workspace, REST, CSV and the command line all call `advise`. It speaks only of the files that it is given,
so a viewer's answers are made by giving it the files that this viewer may see.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ..kinship import Placements
from .credits import credit_advice
from .records import Advice, Holding, Worklist
from .redundancy import retire_advice
from .versions import Tree

__all__ = ["Advice", "Holding", "Tree", "Worklist", "advise", "trees_of"]


def trees_of(holdings: Iterable[Holding], placements: Placements) -> list[Tree]:
    """Of files with the same bytes, the one that comes first in `holdings` is the one to keep."""
    by_root = defaultdict(list)
    for holding in holdings:
        by_root[placements[holding.file.digest].root].append(holding)
    return [Tree(members, placements) for members in by_root.values()]


def advise(tree: Tree, lists: Collection[str] = tuple(Worklist)) -> Iterator[Advice]:
    if Worklist.RETIRE in lists:
        yield from retire_advice(tree)
    if Worklist.BEST in lists or Worklist.WEB_COPIES in lists:
        yield from (advice for advice in tree.advice() if advice.worklist in lists)
    if Worklist.CREDITS in lists:
        yield from credit_advice(tree)
