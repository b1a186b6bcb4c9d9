"""Lays a family out for `forest.html`, which the workspace and the command line's report share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ..engine.core.kinship import Placements, ancestors_of, head_of
from ..engine.core.records import Caveat, Credit, Digest, Placement, Size
from .wording import (
    UNAVAILABLE,
    caveat_in_words,
    confidence_in_words,
    credit_changes,
    edits_in_words,
    is_doubtful,
    size_in_words,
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
    is_best: bool = False  # It has the pixels of the best of several versions.
    # Filled in by `draw_forest`:
    digest: Digest = ""
    credit_changes: str = ""  # since its parent, or since the file of its stack that it is known to follow
    sameness: str = ""  # how it equals the others in its stack

    @property
    def details(self) -> str:
        return size_in_words(self.size)


@dataclass(frozen=True)
class Node:
    """One stack of identical files. The template walks a flat list, as trees can outgrow its recursion."""

    card: Card | None = None  # None for a placeholder
    placeholder: str = ""
    twins: Sequence[Card] = ()
    twin_count: int = 0
    twin_summary: str = ""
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

    @property
    def shows_twins(self) -> bool:
        """The stack starts open if it would otherwise hide the viewer's file or a credit."""
        return any(twin.current or (self.card and twin.credit != self.card.credit) for twin in self.twins)


class _Drawing:
    def __init__(self, placements: Placements, cards: Mapping[Digest, Sequence[Card]]) -> None:
        self.placements = placements
        self.stacks: dict[Digest, list[Card]] = defaultdict(list)
        self.composites: dict[Digest, list[Digest]] = defaultdict(list)
        for digest in sorted(cards, key=lambda digest: (placements[digest].stand_in is not None, digest)):
            files = sorted(cards[digest], key=lambda card: card.title)
            self.stacks[head_of(digest, placements)] += [replace(card, digest=digest) for card in files]
        for digest, place in sorted(placements.items()):
            for part in place.components:
                self.composites[self.head(part.donor)].append(digest)

    def head(self, digest: Digest) -> Digest:
        return head_of(digest, self.placements) if digest in self.placements else digest

    def first_cards(self, digests: Sequence[Digest]) -> list[Card]:
        return [self.stacks[head][0] for head in dict.fromkeys(map(self.head, digests)) if self.stacks[head]]

    def title(self, digest: Digest) -> str:
        cards = self.first_cards([digest])
        return cards[0].title if cards else _("a file that is not available to you")

    def node(self, digest: Digest, among_trees: bool) -> Node:
        if not self.stacks[digest]:
            return Node(placeholder=str(UNAVAILABLE))
        place = self.placements[digest]
        parents = self.stacks[place.parent or ""]
        card, *twins = self._described(
            self.stacks[digest], [] if place.caveat and not place.decided else parents
        )
        doubtful = is_doubtful(place) or place.caveat == Caveat.SECOND_SHOT
        return Node(
            card=card,
            twins=_most_telling(card, twins),
            twin_count=len(twins),
            twin_summary=_twin_summary(card, twins),
            badge=_badge(place, among_trees),
            parent=next(iter(parents), None),
            edits=edits_in_words(place.edits),
            confidence="" if place.lacks_original else confidence_in_words(place),
            doubtful=doubtful and not place.lacks_original,
            notes=[*self._notes(place), *self._stack_notes(digest)],
            donors=self.first_cards([part.donor for part in place.components]),
            composites=self.first_cards(self.composites[digest]),
        )

    def _described(self, stack: Sequence[Card], parents: Sequence[Card]) -> Iterator[Card]:
        """A credit is marked as changed only against files that are known to have come earlier."""
        first_with_bytes: dict[Digest, Card] = {}
        for card in stack:
            if same_bytes := first_with_bytes.get(card.digest):
                sameness = _("Same bytes as %(title)s") % {"title": same_bytes.title}
            else:
                first_with_bytes[card.digest] = card
                sameness = _("Same pixels, different bytes")
            place = self.placements[card.digest]
            leaders = (
                [other for other in stack if other.digest == place.stand_in] if place.follows_stand_in else []
            )
            changes = [credit_changes(earlier.credit, card.credit) for earlier in leaders or parents]
            yield replace(
                card, sameness=sameness, credit_changes=changes[0] if changes and all(changes) else ""
            )

    def _stack_notes(self, digest: Digest) -> Iterator[str]:
        places = [self.placements[card.digest] for card in self.stacks[digest][1:]]
        if any(place.stand_in and not place.follows_stand_in for place in places):
            yield _("Nothing shows which file of this stack came first.")

    def _notes(self, place: Placement) -> Iterator[str]:
        if place.caveat:
            yield caveat_in_words(place)
        if is_doubtful(place) and place.runner_up:
            yield _("May instead come from %(title)s.") % {"title": self.title(place.runner_up)}
        if place.declared_parent:
            yield (
                _("Its metadata declares that it comes from %(title)s, but the pixels disagree.")
                if place.declaration_conflicts
                else _("Its metadata declares that it comes from %(title)s.")
            ) % {"title": self.title(place.declared_parent)}


def _most_telling(card: Card, twins: Sequence[Card]) -> list[Card]:
    """The viewer's own file, one file for each further credit, and then as many others as fit."""
    by_credit = {twin.credit: twin for twin in reversed(twins) if twin.credit != card.credit}
    needed = [twin for twin in twins if twin.current or by_credit.get(twin.credit) is twin]
    others = [twin for twin in twins if twin not in needed]
    return [*sorted(needed, key=lambda twin: not twin.current), *others[: max(0, _TWINS_SHOWN - len(needed))]]


def _twin_summary(card: Card, twins: Sequence[Card]) -> str:
    count = len(twins)
    if all(twin.digest == card.digest for twin in twins):
        words = ngettext(
            "%(count)d identical file: same bytes", "%(count)d identical files: same bytes", count
        )
    else:
        words = ngettext("%(count)d file with the same pixels", "%(count)d files with the same pixels", count)
    return words % {"count": count}


def _badge(place: Placement, among_trees: bool) -> str:
    if place.parent or place.lacks_original:
        return ""
    return _("Earliest version held") if place.has_children else _("Separate shot") * among_trees


def draw_forest(
    family: Placements, cards: Mapping[Digest, Sequence[Card]], others: Placements | None = None
) -> list[list[Node]]:
    """Each tree's nodes in depth-first order; the largest tree first. `others` has donors and composites.

    The line of the current file comes before all else, so that its card is in the top row.
    A file without a card is drawn as a placeholder, and only if one with a card descends from it.
    """
    drawing = _Drawing({**(others or {}), **family}, cards)
    drawn = {head_of(digest, family) for digest in cards if digest in family}
    drawn |= {ancestor for digest in drawn for ancestor in ancestors_of(digest, family)}
    children: dict[Digest | None, list[Digest]] = defaultdict(list)
    current = [digest for digest in drawn if any(card.current for card in drawing.stacks[digest])]
    line = {*current, *(ancestor for digest in current for ancestor in ancestors_of(digest, family))}
    for digest in sorted(drawn, key=lambda digest: (digest not in line, drawing.title(digest), digest)):
        children[family[digest].parent if family[digest].parent in family else None].append(digest)

    def walk(root: Digest) -> Iterator[Node]:
        lost = family[root].lacks_original
        if lost:
            yield Node(placeholder=_("An earlier version that is no longer held"), has_children=True)
        todo = [(root, int(lost))]
        while todo:
            digest, depth = todo.pop()
            todo += [(child, depth + 1) for child in reversed(children[digest])]
            yield replace(
                drawing.node(digest, among_trees=len(children[None]) > 1),
                has_children=bool(children[digest]),
                closes=range(depth - (todo[-1][1] if todo else 0)),
            )

    trees = [list(walk(root)) for root in children[None]]
    return sorted(trees, key=lambda tree: (any(node.current for node in tree), len(tree)), reverse=True)
