"""Gathers the facts about two files from their forests and matches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...display.wording import is_doubtful
from ...engine.core.kinship import Kinship, Placements, chain_between, head_of, kinship
from ...engine.core.records import Caveat, Component, Digest, Placement
from ...models import Content, Preview
from ..forests import family_of, part_for
from ..uses import places_of
from ..visibility import AssetVisibility, Visible
from .alignments import WHOLE_BOX, LineUp, Matches, onto, routes_between
from .facts import Comparison, File, Step, Use


def compare(first: Visible, second: Visible, visibility: AssetVisibility, use: int = 1) -> Comparison:
    """If either file shows the other in several places, `use` picks the one to line up, counting from 1."""
    a, b = first.content.digest, second.content.digest
    placements = _placements(first, second)
    chain = chain_between(a, b, placements)
    links = [placements[digest] for digest in chain if placements[digest].parent in chain]
    ends = [head_of(digest, placements) for digest in (a, b)]
    matches = Matches([a, b, *ends, *chain])
    direct = matches.between(a, b) or matches.between(*ends)
    relation = kinship(a, b, placements)
    joined_by_hand = any(link.caveat == Caveat.JOINED_BY_HAND for link in links) and not (
        direct and direct.related
    )
    is_settled_by_people = bool(links) and all(link.decided for link in links)

    uses = _uses(first, second, placements)
    shown = uses[min(use, len(uses)) - 1] if uses else None
    if shown:
        line_up = shown.line_up(placements)
    elif relation == Kinship.IDENTICAL:
        line_up = LineUp.by([])
    else:
        # A near miss is worth overlaying, but a chance fit must not pass for the reason of a person's link.
        line_up = matches.line_up(a, b, placements, near_miss=not joined_by_hand)
    return Comparison(
        File.of(first),
        File.of(second),
        relation=None if relation == Kinship.COMPOSITE else relation,
        uses=[found.facts(shown=found is shown) for found in uses],
        chain=list(_steps(chain, first, second, visibility, placements)),
        order_doubtful=any(is_doubtful(link) and not link.decided for link in links),
        order_unknown=any(link.caveat == Caveat.JOINED_BY_HAND and not link.decided for link in links),
        capture_unclear=not is_settled_by_people
        and (
            any(link.caveat == Caveat.SECOND_SHOT for link in links)
            or bool(direct and direct.related and direct.facts.get("capture_unclear"))
        ),
        joined_by_hand=joined_by_hand,
        derivative=direct.derivative if direct else None,
        same_scene=direct.same_scene if direct else None,
        versions=sorted({first.content.version, second.content.version}),
        alignment=line_up.alignment,
        outline_on_first=line_up.outline_on_first,
        outline_on_second=line_up.outline_on_second,
    )


def previews(first: Visible, second: Visible) -> list[bytes]:
    """The JPEGs that `compare` lines up by default, less any that has just been deleted.

    For a use, one of them is the page or frame that holds it.
    """
    shown = next(iter(_uses(first, second, _placements(first, second))), None)
    jpegs = []
    for visible in (first, second):
        place = shown.component if shown and shown.host is visible else None
        found = Preview.objects.filter(
            picture__content=visible.content,
            picture__page=place.page if place else None,
            picture__seconds=place.seconds if place else None,
            picture__region__isnull=True,
        )
        jpegs += [bytes(preview.jpeg) for preview in found[:1]]
    return jpegs


def _placements(first: Visible, second: Visible) -> Placements:
    placements = family_of(first.content).placements()
    if second.content.digest not in placements:
        placements |= family_of(second.content).placements()
    # A worker may have moved or deleted either file since it was fetched.
    return {
        digest: Placement(digest, digest) for digest in (first.content.digest, second.content.digest)
    } | placements


@dataclass(frozen=True)
class _FoundUse:
    host: Visible
    shown: Visible  # the file that the host shows, itself or in another version
    component: Component
    in_first: bool

    def facts(self, *, shown: bool) -> Use:
        part = self.component
        return Use(self.in_first, part.page, part.seconds, part.region, part.score, shown)

    def line_up(self, placements: Placements) -> LineUp:
        """From the shown file along its tree to the version that matched, and from there into the page."""
        donor, head = self.component.donor, head_of(self.host.content.digest, placements)
        part = part_for(Content.objects.get(digest=head), self.component)
        routes = routes_between(self.shown.content.digest, donor, placements)
        matches = Matches({part.digest, *(digest for route in routes for digest in route)})
        to_donor, to_part = matches.first_of(routes), matches.along([donor, part.digest])
        line_up = LineUp()
        if to_donor is not None and to_part is not None:
            line_up = LineUp.by([*to_donor, *to_part, onto(part.region or WHOLE_BOX)])
        line_up = line_up.within(self.component.region)
        return line_up if self.in_first else line_up.swapped()


def _uses(first: Visible, second: Visible, placements: Placements) -> list[_FoundUse]:
    """In the same order whichever file is first."""
    found = []
    for host, shown in sorted([(first, second), (second, first)], key=lambda pair: pair[0].asset.pk):
        head = head_of(shown.content.digest, placements)
        tree = {digest for digest, place in placements.items() if place.root == placements[head].root}
        place = placements[head_of(host.content.digest, placements)]
        found += [_FoundUse(host, shown, part, host is first) for part in places_of(place, tree, {head})]
    return found


def _steps(
    chain: Sequence[Digest],
    first: Visible,
    second: Visible,
    visibility: AssetVisibility,
    placements: Placements,
) -> Iterator[Step]:
    if len(chain) < 2:
        return
    shown = {digest: found[0] for digest, found in visibility.holders(chain[1:-1]).items()}
    shown |= {chain[0]: first, chain[-1]: second}
    for digest in chain:
        place, visible = placements[digest], shown.get(digest)
        made_from = chain.index(place.parent) + 1 if place.parent in chain else None
        if visible is None or made_from is None:
            yield Step(File.of(visible) if visible else None, made_from)
        else:
            yield Step(
                File.of(visible), made_from, place.edits, place.confidence, place.decided, place.caveat
            )
