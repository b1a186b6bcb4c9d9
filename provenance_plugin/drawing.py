"""Lays a family out for `forest.html`, which the admin and the command line's report share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .engine.records import Caveat, Digest, Placement, Size

CONFIDENT = 0.9
_CAVEATS = {
    Caveat.DIRECTION: "The pixels cannot tell which of the two came first.",
    Caveat.SIBLINGS: "The two look like siblings whose original is missing.",
}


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
    notes: Sequence[str]
    donors: Sequence[Card]
    has_children: bool
    closes: range  # one step for each list that ends after it


def draw_forest(
    placements: Mapping[Digest, Placement], cards: Mapping[Digest, Sequence[Card]]
) -> list[list[Node]]:
    """Each tree's nodes in depth-first order; the largest tree first. `cards` also has any donors'."""
    stacks: dict[Digest, list[Card]] = defaultdict(list)
    children: dict[Digest | None, list[Digest]] = defaultdict(list)
    for digest, shown in cards.items():
        stacks[(digest in placements and placements[digest].stand_in) or digest] += shown
    for digest, place in sorted(placements.items()):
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
            yield _node(
                placements[digest], stacks, digest, depth, bool(below), depth - (todo[-1][1] if todo else 0)
            )

    return sorted((list(walk(root)) for root in children[None]), key=len, reverse=True)


def _node(
    place: Placement,
    stacks: Mapping[Digest, Sequence[Card]],
    digest: Digest,
    depth: int,
    has_children: bool,
    closes: int,
) -> Node:
    def title(other: Digest) -> str:
        return stacks[other][0].title if stacks[other] else "a file that is not available to you"

    doubtful = place.confidence is not None and place.confidence < CONFIDENT
    notes = [_CAVEATS[place.caveat]] if place.caveat else []
    if doubtful and place.runner_up:
        notes.append(f"May instead come from {title(place.runner_up)}.")
    if place.declared_parent:
        conflict = ", but the pixels disagree" if place.declaration_conflicts else ""
        notes.append(f"Its metadata declares that it comes from {title(place.declared_parent)}{conflict}.")
    # Never "100%": it is an estimate.
    confidence = "" if place.confidence is None else f"{min(place.confidence, 0.99):.0%} sure"
    return Node(
        cards=stacks[digest],
        is_root=place.parent is None,
        alone=not depth and not has_children,
        edits=", ".join(edit.words for edit in place.edits),
        confidence="Set by a person" if place.decided else confidence,
        doubtful=doubtful,
        notes=notes,
        donors=[stacks[part.donor][0] for part in place.components if stacks[part.donor]],
        has_children=has_children,
        closes=range(closes),
    )
