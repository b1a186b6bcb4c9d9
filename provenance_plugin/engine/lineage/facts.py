"""Directions that are facts, and that no network may overrule: what was discarded does not come back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.geometry import area, in_pixels, inverse, shape_of
from ..core.overlaps import overlap
from ..core.records import RAW, Picture, Verdict
from ..evidence.pair import directions_of, is_unchanged
from ..networks.lineage import SCORE_LIMIT
from .methods.base import Edge, TreeScores

_LOSSY = (
    "JPEG",
    "WebP",
    "AVIF",
    "HEIF",
)  # formats that are, in practice, never saved losslessly from a master
_WHOLE_FRAME = 0.98
# These are in log-odds.
_IMPOSSIBLE = -3 * SCORE_LIMIT  # less than any edge and any choice of root can make up
_UNLIKELY = -6.0  # People do edit a JPEG in sixteen bits, and its noise then shows that plainly.
_OF_ONE_DEPTH = (
    2.5  # A master and its 8-bit export look the same, and 8-bit copies mostly come from the export.
)


@dataclass(frozen=True)
class Step:
    """One direction of a measured pair."""

    parent: Picture
    child: Picture
    alignment: np.ndarray
    unchanged: bool  # where they overlap, no pixel differs but by rounding
    bent: bool
    deep: tuple[bool, ...]  # of the parent, and of the child
    pixel_repeats: tuple[int, ...]

    @property
    def kept(self) -> float:
        """The share of the parent that the child shows."""
        return area(overlap(self.alignment))

    @property
    def filled(self) -> float:
        """The share of the child that the parent shows."""
        return area(overlap(inverse(self.alignment)))

    @property
    def is_lossless_jpeg_edit(self) -> bool:
        """As jpegtran turns and crops, or as a changed orientation tag does."""
        ours, theirs = self.parent.file.encoding, self.child.file.encoding
        return self.unchanged and ours.jpeg_quality is not None and ours.jpeg_quality == theirs.jpeg_quality

    @property
    def is_export(self) -> bool:
        """The child is the parent's very picture, with its lower bits dropped."""
        drops_bits = self.unchanged and self.deep == (True, False) and not _is_lossy(self.child)
        return drops_bits and min(self.kept, self.filled) > _WHOLE_FRAME


def steps_of(tree: Sequence[Picture], verdicts: Sequence[Verdict]) -> dict[Edge, Step]:
    number = {picture.digest: index for index, picture in enumerate(tree)}

    def both_ways(verdict: Verdict) -> Iterator[tuple[Edge, Step]]:
        facts = verdict.facts
        for way, (evidence, alignment) in zip((1, -1), directions_of(verdict), strict=True):
            parent, child = (number[verdict.a], number[verdict.b])[::way]
            known = is_unchanged(evidence), facts.bent, facts.deep[::way], facts.pixel_repeats[::way]
            yield (parent, child), Step(tree[parent], tree[child], alignment, *known)

    return dict(item for verdict in verdicts if verdict.evidence for item in both_ways(verdict))


def with_facts(scores: TreeScores, steps: dict[Edge, Step]) -> TreeScores:
    edges, lineal = scores.edges.copy(), dict(scores.lineal)
    exports = {child: parent for (parent, child), step in steps.items() if step.is_export}
    for (parent, child), step in steps.items():
        if _is_impossible(step):
            edges[parent, child] = _IMPOSSIBLE
        elif step.deep == (False, True) and not _is_lossy(step.child):
            edges[parent, child] += _UNLIKELY
        elif step.is_export:
            edges[parent, child], lineal[parent, child] = 2 * SCORE_LIMIT, 1.0
        elif (master := exports.get(parent)) is not None and (master, child) in steps:
            edges[parent, child] = (
                max(scores.edges[master, child], scores.edges[parent, child]) + _OF_ONE_DEPTH
            )
    roots = scores.roots.copy()
    for (a, b), step in steps.items():
        # A lossless turn can be undone without a trace, so whatever the network prefers is chance.
        if a < b and step.is_lossless_jpeg_edit and min(step.kept, step.filled) > _WHOLE_FRAME:
            edges[[a, b], [b, a]], roots[[a, b]] = edges[[a, b], [b, a]].max(), roots[[a, b]].max()
    return replace(scores, edges=edges, roots=roots, lineal=lineal)


def _is_impossible(step: Step) -> bool:
    parent, child = step.parent.file.encoding, step.child.file.encoding
    if RAW in (parent.format, child.format):
        # No editor saves camera RAW, although our rendering of one can look like a child of a JPEG.
        return parent.format != RAW
    gains_bits = step.deep == (False, True) and not (_is_lossy(step.parent) or _is_lossy(step.child))
    # No encoder makes a JPEG that decodes to exactly the pixels that it was given.
    is_decoded_jpeg = (
        step.unchanged
        and not _is_lossy(step.parent)
        and _is_coarse_jpeg(step.child)
        and step.kept > _WHOLE_FRAME
    )
    return gains_bits or is_decoded_jpeg or _undoes_enlargement(step)


def _undoes_enlargement(step: Step) -> bool:
    """The child has all the detail that the parent's repeated pixels hold."""
    ours, theirs = step.pixel_repeats
    if ours <= theirs:
        return False
    to_child = in_pixels(step.alignment, step.parent.size, step.child.size)
    return shape_of(to_child, overlap(step.alignment) * step.parent.size).scale * ours > 0.97 * theirs


def _is_lossy(picture: Picture) -> bool:
    return picture.file.encoding.format in _LOSSY


def _is_coarse_jpeg(picture: Picture) -> bool:
    """At higher qualities a save changes no more than rounding does."""
    return (picture.file.encoding.jpeg_quality or 100) <= 92
