"""All that is stored about two files: how they line up, and the chain between them.

Frozen reports hold a `Comparison` as JSON, so a field that is added here needs a default in the templates.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..display.wording import caveat_in_words, confidence_in_words, credit_changes, is_doubtful, percent
from ..engine.core.kinship import Kinship, Placements, chain_between, head_of, kinship
from ..engine.core.records import Digest
from ..engine.core.wording import edits_in_words, encoding_in_words
from ..models import Content, Match
from .forests import family_of
from .visibility import AssetVisibility, Visible

_SUMMARIES = {
    Kinship.IDENTICAL: "The two files have the very same pixels.",
    Kinship.DERIVATIVE: "The second was made from the first.",
    Kinship.ANCESTOR: "The first was made from the second.",
    Kinship.SIBLING: "Both come from one capture, but neither was made from the other.",
    Kinship.COMPOSITE: "The second is a composite that holds a version of the first.",
    Kinship.SAME_SCENE: "They are separate shots of one scene, not copies.",
    None: "They are in different families.",
}
_DONOR = "The first is a composite that holds a version of the second."
_DOUBT = "A link in the chain between them is doubtful, so their order may be otherwise."


@dataclass(frozen=True)
class File:
    asset: int
    title: str
    name: str
    sha256: str
    width: int
    height: int
    encoding: str
    creator: str
    notice: str
    first_seen_at: str

    @classmethod
    def of(cls, visible: Visible) -> "File":
        asset, content = visible.asset, visible.content
        return cls(
            asset.pk,
            visible.title,
            asset.name,
            content.digest,
            content.width,
            content.height,
            encoding_in_words(content.encoding),
            content.creator,
            content.notice,
            asset.first_seen_at.isoformat(" ", "seconds"),
        )


@dataclass(frozen=True)
class Step:
    file: File | None  # None if the viewer may not see it
    made_from: int | None = None  # counting from 1
    edits: str = ""
    confidence: str = ""
    caveat: str = ""
    credit_changes: str = ""


@dataclass(frozen=True)
class Comparison:
    first: File
    second: File
    findings: list[str]
    chain: list[Step]
    derivative: float | None  # the verifier's scores, if it saw this very pair
    same_scene: float | None
    versions: list[str]
    alignment: list[float] | None  # from the second's unit square to the first's, row by row
    outline_on_first: str  # SVG points in the unit square; empty if the other picture covers all of it
    outline_on_second: str


def compare(first: Visible, second: Visible, visibility: AssetVisibility) -> Comparison:
    from ..engine.core.overlaps import compose, outline  # numpy is slow to import

    a, b = first.content, second.content
    placements = family_of(a).placements()
    if b.digest not in placements:
        placements |= family_of(b).placements()
    relation = kinship(a.digest, b.digest, placements)
    chain = chain_between(a.digest, b.digest, placements)
    ends = [head_of(content.digest, placements) for content in (a, b)]
    matches = _matches_among([a.digest, b.digest, *ends, *chain])

    routes = ([a.digest, b.digest], ends, chain)
    route = next(
        (
            way
            for way in routes
            if way and all(step in matches and matches[step].alignment for step in pairwise(way[::-1]))
        ),
        None,
    )
    alignment = None
    if relation == Kinship.IDENTICAL:
        alignment = compose([])
    elif route:
        alignment = compose(
            [(matches[step].alignment, matches[step].a.digest != step[0]) for step in pairwise(route[::-1])]
        )
    direct = matches.get((a.digest, b.digest))

    is_donor = relation is None and kinship(b.digest, a.digest, placements) == Kinship.COMPOSITE
    doubtful = any(is_doubtful(placements[digest]) and placements[digest].parent in chain for digest in chain)
    holders = {digest: found[0] for digest, found in visibility.holders(chain[1:-1]).items()}
    return Comparison(
        File.of(first),
        File.of(second),
        findings=[
            _DONOR if is_donor else _SUMMARIES[relation],
            *[_DOUBT] * doubtful,
            *_findings(first, second, relation, direct),
        ],
        chain=list(_steps(chain, first, second, holders, placements)),
        derivative=direct.derivative if direct else None,
        same_scene=direct.same_scene if direct else None,
        versions=sorted({a.version, b.version}),
        alignment=alignment,
        outline_on_first=outline(alignment) if alignment else "",
        outline_on_second=outline(compose([(alignment, True)])) if alignment else "",
    )


def _matches_among(digests: Sequence[Digest]) -> dict[tuple[Digest, Digest], Match]:
    """Under both orders of their ends."""
    ids = list(Content.objects.filter(digest__in=digests).values_list("pk", flat=True))
    matches = Match.objects.filter(a__in=ids, b__in=ids).select_related("a", "b").defer("evidence")
    return {
        pair: match
        for match in matches
        for pair in ((match.a.digest, match.b.digest), (match.b.digest, match.a.digest))
    }


def _findings(
    first: Visible, second: Visible, relation: Kinship | None, direct: Match | None
) -> Iterator[str]:
    if first.content == second.content:
        yield "Their bytes are the same too."
    elif direct and not direct.identical:
        yield (
            f"Judged on their own, they are {percent(direct.derivative)} likely to come from one capture, "
            f"and {percent(direct.same_scene)} likely to be separate shots of one scene."
        )
    elif relation is None:
        yield "Detection found no way to line them up."
    elif relation != Kinship.IDENTICAL:
        yield "They were not compared directly; this follows from the files between them."
    if changes := credit_changes(first.content.credit, second.content.credit):
        yield f"Embedded credit, from the first to the second: {changes}."


def _steps(
    chain: Sequence[Digest],
    first: Visible,
    second: Visible,
    between: Mapping[Digest, Visible],
    placements: Placements,
) -> Iterator[Step]:
    if len(chain) < 2:
        return
    shown = {**between, chain[0]: first, chain[-1]: second}
    for digest in chain:
        place, visible = placements[digest], shown.get(digest)
        made_from = chain.index(place.parent) + 1 if place.parent in chain else None
        if visible is None or made_from is None:
            yield Step(File.of(visible) if visible else None, made_from)
        else:
            parent = shown.get(place.parent or "")
            yield Step(
                File.of(visible),
                made_from,
                edits_in_words(place.edits),
                confidence_in_words(place),
                caveat_in_words(place),
                credit_changes(parent.content.credit, visible.content.credit) if parent else "",
            )
