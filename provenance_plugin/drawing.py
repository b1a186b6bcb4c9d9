"""Lays a family out for `forest.html`, which the admin and the command line's report share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .engine.records import Digest, Placement, Size

CONFIDENT = 0.9


@dataclass(frozen=True)
class Card:
    """A file that the viewer may see."""

    title: str
    size: Size
    image_url: str
    url: str = ""
    current: bool = False

    @property
    def details(self) -> str:
        return f"{self.size[0]} \N{MULTIPLICATION SIGN} {self.size[1]} px"


@dataclass(frozen=True)
class Node:
    """One stack of identical files. The template walks a flat list, as trees can outgrow its recursion."""

    cards: Sequence[Card]  # empty where the viewer may see none of them
    is_root: bool
    alone: bool  # it is all there is of its tree
    edits: str
    confidence: str
    doubtful: bool
    runner_up: str
    has_children: bool
    closes: range  # one step for each list that ends after it


def draw_forest(
    placements: Mapping[Digest, Placement], cards: Mapping[Digest, Sequence[Card]]
) -> list[list[Node]]:
    """Each tree's nodes in depth-first order; the largest tree first."""
    stacks: dict[Digest, list[Card]] = defaultdict(list)
    children: dict[Digest | None, list[Digest]] = defaultdict(list)
    for digest, place in sorted(placements.items()):
        stacks[place.stand_in or digest] += cards.get(digest, ())
        if not place.stand_in:
            children[place.parent if place.parent in placements else None].append(digest)
    for stack in stacks.values():
        stack.sort(key=lambda card: card.title)

    def walk(root: Digest) -> Iterator[Node]:
        todo = [(root, 0)]
        while todo:
            digest, depth = todo.pop()
            below = sorted(children[digest], key=lambda child: [card.title for card in stacks[child]])
            todo += [(child, depth + 1) for child in reversed(below)]
            place, seen = placements[digest], bool(stacks[digest])
            doubtful = seen and place.confidence is not None and place.confidence < CONFIDENT
            rivals = stacks[place.runner_up] if doubtful and place.runner_up else []
            yield Node(
                cards=stacks[digest],
                is_root=place.parent is None,
                alone=not depth and not below,
                edits=", ".join(edit.words for edit in place.edits) if seen else "",
                # Never "100%": it is an estimate.
                confidence=f"{min(place.confidence, 0.99):.0%}"
                if seen and place.confidence is not None
                else "",
                doubtful=doubtful,
                runner_up=rivals[0].title if rivals else "",
                has_children=bool(below),
                closes=range(depth - (todo[-1][1] if todo else 0)),
            )

    return sorted((list(walk(root)) for root in children[None]), key=len, reverse=True)
