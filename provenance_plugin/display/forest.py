"""Lays a family out for `forest.html`, which the workspace and the command line's report share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..engine.core.kinship import Placements, ancestors_of, head_of
from ..engine.core.records import Credit, Digest, Placement, Size
from .wording import (
    UNAVAILABLE,
    caveat_in_words,
    confidence_in_words,
    credit_changes,
    edits_in_words,
    is_doubtful,
)

_TWINS_SHOWN = 30


@dataclass(frozen=True)
class Card:
    """A file that the viewer may see."""

    title: str
    size: Size
    credit: Credit
    image_url: str
    url: str = ""
    asset_id: int | None = None
    current: bool = False
    credit_changes: str = ""  # since its parent or, for a twin, since the first of its stack

    @property
    def details(self) -> str:
        return f"{self.size[0]} \N{MULTIPLICATION SIGN} {self.size[1]} px"


@dataclass(frozen=True)
class Node:
    """One stack of identical files. The template walks a flat list, as trees can outgrow its recursion."""

    card: Card | None = None  # None for a placeholder
    placeholder: str = ""
    twins: Sequence[Card] = ()
    twin_count: int = 0
    badge: str = ""
    parent: Card | None = None
    edits: str = ""
    confidence: str = ""
    doubtful: bool = False
    notes: Sequence[str] = ()
    donors: Sequence[Card] = ()
    composites: Sequence[Card] = ()
    has_children: bool = False
    closes: range = field(default=range(0))  # one step for each list that ends after it

    @property
    def current(self) -> bool:
        return any(card and card.current for card in (self.card, *self.twins))


class _Drawing:
    def __init__(self, placements: Placements, cards: Mapping[Digest, Sequence[Card]]) -> None:
        self.placements = placements
        self.stacks: dict[Digest, list[Card]] = defaultdict(list)
        self.composites: dict[Digest, list[Digest]] = defaultdict(list)
        for digest in sorted(cards, key=lambda digest: (placements[digest].stand_in is not None, digest)):
            self.stacks[head_of(digest, placements)] += sorted(cards[digest], key=lambda card: card.title)
        for digest, place in sorted(placements.items()):
            for part in place.components:
                self.composites[part.donor].append(digest)

    def first_cards(self, digests: Sequence[Digest]) -> list[Card]:
        return [self.stacks[digest][0] for digest in digests if self.stacks[digest]]

    def title(self, digest: Digest) -> str:
        return self.stacks[digest][0].title if self.stacks[digest] else UNAVAILABLE.lower()

    def node(self, digest: Digest, among_trees: bool) -> Node:
        if not self.stacks[digest]:
            return Node(placeholder=str(UNAVAILABLE))
        place, (card, *twins) = self.placements[digest], self.stacks[digest]
        parent = next(iter(self.first_cards([place.parent or ""])), None)
        shown = sorted(twins, key=lambda twin: not twin.current)[:_TWINS_SHOWN]
        return Node(
            card=replace(card, credit_changes=credit_changes(parent.credit, card.credit)) if parent else card,
            twins=[replace(twin, credit_changes=credit_changes(card.credit, twin.credit)) for twin in shown],
            twin_count=len(twins),
            badge=_badge(place, among_trees),
            parent=parent,
            edits=edits_in_words(place.edits),
            confidence="" if place.lacks_original else confidence_in_words(place),
            doubtful=is_doubtful(place) and not place.lacks_original,
            notes=list(self._notes(place)),
            donors=self.first_cards([part.donor for part in place.components]),
            composites=self.first_cards(self.composites[digest]),
        )

    def _notes(self, place: Placement) -> Iterator[str]:
        if place.caveat:
            yield caveat_in_words(place)
        if is_doubtful(place) and place.runner_up:
            yield f"May instead come from {self.title(place.runner_up)}."
        if place.declared_parent:
            conflict = ", but the pixels disagree" if place.declaration_conflicts else ""
            yield f"Its metadata declares that it comes from {self.title(place.declared_parent)}{conflict}."


def _badge(place: Placement, among_trees: bool) -> str:
    if place.parent or place.lacks_original:
        return ""
    return "Earliest version held" if place.has_children else "Separate shot" * among_trees


def draw_forest(
    family: Placements, cards: Mapping[Digest, Sequence[Card]], others: Placements | None = None
) -> list[list[Node]]:
    """Each tree's nodes in depth-first order; the largest tree first. `others` has donors and composites.

    A file without a card is drawn as a placeholder, and only if one with a card descends from it.
    """
    drawing = _Drawing({**(others or {}), **family}, cards)
    drawn = {head_of(digest, family) for digest in cards if digest in family}
    drawn |= {ancestor for digest in drawn for ancestor in ancestors_of(digest, family)}
    children: dict[Digest | None, list[Digest]] = defaultdict(list)
    for digest in sorted(drawn, key=lambda digest: (drawing.title(digest), digest)):
        children[family[digest].parent if family[digest].parent in family else None].append(digest)

    def walk(root: Digest) -> Iterator[Node]:
        lost = family[root].lacks_original
        if lost:
            yield Node(placeholder="An earlier version that is no longer held", has_children=True)
        todo = [(root, int(lost))]
        while todo:
            digest, depth = todo.pop()
            todo += [(child, depth + 1) for child in reversed(children[digest])]
            yield replace(
                drawing.node(digest, among_trees=len(children[None]) > 1),
                has_children=bool(children[digest]),
                closes=range(depth - (todo[-1][1] if todo else 0)),
            )

    return sorted((list(walk(root)) for root in children[None]), key=len, reverse=True)
