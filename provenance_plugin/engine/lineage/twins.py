"""Orders files that have the very same pixels, as far as any evidence does."""

from collections.abc import Mapping, Sequence

import networkx as nx

from ..core.records import RAW, Capture, Digest, Picture, Verdict

# Nothing saves these formats without loss, so a twin in another format holds their decoded pixels.
_FIRST_FORMATS = (RAW, "JPEG")


def choose_stand_ins(pictures: Mapping[Digest, Picture], verdicts: Sequence[Verdict]) -> dict[Digest, Digest]:
    """One file speaks for all that have its pixels: the one that the evidence puts first."""
    twins = nx.Graph((verdict.a, verdict.b) for verdict in verdicts if verdict.identical)
    stand_ins = {digest: digest for digest in pictures}
    for digests in nx.connected_components(twins):
        stack = [pictures[digest] for digest in digests]
        stand_ins.update(dict.fromkeys(digests, _first_of(stack).digest))
    return stand_ins


def came_first(one: Picture, twin: Picture) -> bool:
    if _format_rank(one) != _format_rank(twin):
        return _format_rank(one) < _format_rank(twin)
    return _declares(twin, one) and not _declares(one, twin)


def _first_of(stack: Sequence[Picture]) -> Picture:
    declaring = [twin for twin in stack if twin.file.declaration.parent_ids]
    later = {twin.digest for twin in declaring if any(came_first(other, twin) for other in stack)}
    named = {other.digest for other in stack for twin in declaring if _declares(twin, other)}

    def rank(twin: Picture) -> tuple[int, bool, bool, bool, Digest]:
        is_stripped = (
            twin.file.capture == Capture()
        )  # too little to claim a direction on, but it breaks a tie
        return _format_rank(twin), twin.digest in later, twin.digest not in named, is_stripped, twin.digest

    return min(stack, key=rank)


def _format_rank(picture: Picture) -> int:
    """A JPEG that was repacked in another format keeps its tables, and so comes next."""
    encoding = picture.file.encoding
    if encoding.format in _FIRST_FORMATS:
        return _FIRST_FORMATS.index(encoding.format)
    return len(_FIRST_FORMATS) + (encoding.jpeg_quality is None)


def _declares(child: Picture, parent: Picture) -> bool:
    return not set(child.file.declaration.parent_ids).isdisjoint(parent.file.declaration.ids)
