"""Where a picture is shown inside other files, and which pictures a file shows."""

from collections import defaultdict
from dataclasses import dataclass

from ..engine.core.kinship import head_of
from ..engine.core.records import Component, Digest, Placement
from .forests import family_of, users_of
from .visibility import AssetVisibility, Visible


@dataclass(frozen=True)
class Use:
    host: Visible  # the page, document, video or composite
    picture: Visible | None  # None if it is a version that the viewer may not see
    component: Component


def uses_in(visible: Visible, visibility: AssetVisibility) -> list[Use]:
    """The pictures that a file shows, in the order of its pages or seconds. One version stands for a tree."""
    host = visible.content.placement()
    if host.stand_in and not host.components:
        host = family_of(visible.content).placements().get(host.stand_in, host)
    holders = visibility.holders(part.donor for part in host.components)
    trees: dict[Digest, set[Digest]] = defaultdict(set)
    for digest, found in holders.items():
        trees[found[0].content.placement().root].add(digest)
    parts = [part for root, tree in trees.items() for part in places_of(host, tree, {root})]
    return [Use(visible, holders[part.donor][0], part) for part in sorted(parts, key=_reading_order)]


def uses_of(visible: Visible, visibility: AssetVisibility) -> list[Use]:
    """The files that show this one or another version from its tree. Each place is listed once."""
    family, own = family_of(visible.content), visible.content.digest
    placements = family.placements()
    if own not in placements:  # a worker has moved it in the last moment
        return []
    tree = {digest for digest, place in placements.items() if place.root == placements[own].root}
    twins = {digest for digest in tree if head_of(digest, placements) == head_of(own, placements)}
    hosts = users_of(family).placements()
    places = {digest: places_of(place, tree, twins) for digest, place in hosts.items() if digest not in tree}
    places = {digest: parts for digest, parts in places.items() if parts}
    holders = visibility.holders([*places, *(part.donor for parts in places.values() for part in parts)])
    uses = [
        Use(host, visible if part.donor in twins else next(iter(holders.get(part.donor, ())), None), part)
        for digest, parts in places.items()
        for host in holders.get(digest, ())
        for part in parts
    ]
    return sorted(uses, key=lambda use: (use.host.title, use.host.asset.pk, _reading_order(use.component)))


def places_of(host: Placement, tree: set[Digest], preferred: set[Digest]) -> list[Component]:
    """Several versions of a picture can match at one place. The preferred, or else the surest, is kept."""
    matched = [part for part in host.components if part.donor in tree]
    kept: list[Component] = []
    for part in sorted(matched, key=lambda part: (part.donor not in preferred, -part.score)):
        if not any(_is_same_place(part, other) for other in kept):
            kept.append(part)
    return sorted(kept, key=_reading_order)


def _is_same_place(part: Component, other: Component) -> bool:
    if (part.page, part.seconds) != (other.page, other.seconds):
        return False
    left, top, right, bottom = part.region
    x, y = (left + right) / 2, (top + bottom) / 2
    return other.region[0] <= x <= other.region[2] and other.region[1] <= y <= other.region[3]


def _reading_order(part: Component) -> tuple[float, ...]:
    return part.page or 0, part.seconds or 0, part.region[1], part.region[0]
