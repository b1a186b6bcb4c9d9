"""Lines two pictures up by their stored matches. numpy is slow to import, so it is imported late."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ...engine.core.kinship import Placements, chain_between, head_of
from ...engine.core.records import Digest
from ...models import Match, Picture

Box = Sequence[float]  # left, top, right and bottom, as shares of a picture's size
Leg = tuple[Sequence[float], bool]  # a homography between unit squares, and whether to take it backwards
WHOLE_BOX = (0, 0, 1, 1)


@dataclass(frozen=True)
class LineUp:
    """The fields are those of `Comparison`."""

    alignment: list[float] | None = None
    outline_on_first: str = ""
    outline_on_second: str = ""

    @classmethod
    def by(cls, legs: Iterable[Leg]) -> LineUp:
        """`legs` lead from the second picture to the first."""
        from ...engine.core.overlaps import compose, outline

        alignment = compose(legs)
        return cls(alignment, outline(alignment), outline(compose([(alignment, True)])))

    def swapped(self) -> LineUp:
        from ...engine.core.overlaps import compose

        backwards = self.alignment and compose([(self.alignment, True)])
        return LineUp(backwards, self.outline_on_second, self.outline_on_first)

    def within(self, box: Box) -> LineUp:
        """Where only this part of the first picture is shared."""
        from ...engine.core.overlaps import compose, outline

        on_second = self.alignment and outline(compose([onto(box), (self.alignment, True)]))
        return replace(self, outline_on_first=outline(onto(box)[0]), outline_on_second=on_second or "")


def onto(box: Box) -> Leg:
    """From a part's unit square to its place in the page."""
    left, top, right, bottom = box
    return (right - left, 0, left, 0, bottom - top, top, 0, 0, 1), False


def routes_between(start: Digest, end: Digest, placements: Placements) -> list[list[Digest]]:
    """The shortest first: directly, by the twins that stand for them, and along their tree."""
    heads = [head_of(digest, placements) for digest in (start, end)]
    return [[start, end], heads, chain_between(start, end, placements)]


class Matches:
    """Those among some pictures."""

    def __init__(self, digests: Collection[Digest]) -> None:
        named = dict(Picture.objects.filter(digest__in=digests).values_list("pk", "digest"))
        rows = Match.objects.filter(a__in=named, b__in=named).defer("evidence")
        self._by_ends = {(named[match.a_id], named[match.b_id]): match for match in rows}

    def between(self, one: Digest, other: Digest) -> Match | None:
        return self._by_ends.get((one, other)) or self._by_ends.get((other, one))

    def line_up(self, first: Digest, second: Digest, placements: Placements, *, near_miss: bool) -> LineUp:
        """With `near_miss`, the pair's own alignment is the last resort even if they were found unrelated."""
        legs = self.first_of(routes_between(second, first, placements))
        if legs is None and near_miss:
            legs = self.along([second, first], related_only=False)
        return LineUp() if legs is None else LineUp.by(legs)

    def first_of(self, routes: Iterable[Sequence[Digest]]) -> list[Leg] | None:
        return next((legs for route in routes if (legs := self.along(route)) is not None), None)

    def along(self, route: Sequence[Digest], *, related_only: bool = True) -> list[Leg] | None:
        """From the first picture of the route to its last. None if any two in a row were not lined up."""
        legs = []
        for step in pairwise(dict.fromkeys(route)):
            match = self.between(*step)
            if not match or not match.alignment or (related_only and not match.related):
                return None
            legs.append((match.alignment, step not in self._by_ends))
        return legs if route else None
