"""Finds pictures assembled from two others, which would otherwise fuse their donors' families.

A master matches two of its crops just as a collage matches its two donors. Only the collage has a
seam around each.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import area, common_area, in_pixels, inverse, scaling, shifting, warp
from ..core.overlaps import overlap
from ..core.records import Component, Digest, Picture, Verdict
from ..media.preview import open_preview
from ..retrieval.describer import vector_of

_LARGEST_PART = 0.85
_ALIKE = 0.5  # in a large family, two versions of one picture may never have been compared
_ACROSS = np.arange(-7.5, 8)  # pixels either side of a would-be seam
_SEAM_SHARE = 0.5  # of a side's length; an arbitrary line scores under a third
_PATCH = (64, 64)


@dataclass(frozen=True)
class _Match:
    other: Picture
    to_other: np.ndarray
    region: np.ndarray  # polygon in the unit square of the picture that is being examined
    score: float

    def shares(self, other: _Match) -> float:
        """How much of this region the other's covers."""
        return common_area(self.region, other.region) / max(area(self.region), 1e-6)


def copies_of_each(verdicts: Sequence[Verdict]) -> dict[Digest, list[tuple[Digest, np.ndarray, float]]]:
    """Each copy, with the alignment to it and its score."""
    copies = defaultdict(list)
    for verdict in verdicts:
        if verdict.derivative > 0.5 and verdict.alignment:
            alignment = np.reshape(verdict.alignment, (3, 3))
            copies[verdict.a].append((verdict.b, alignment, verdict.derivative))
            copies[verdict.b].append((verdict.a, inverse(alignment), verdict.derivative))
    return copies


def find_components(
    pictures: Mapping[Digest, Picture], verdicts: Sequence[Verdict]
) -> dict[Digest, tuple[Component, ...]]:
    """By composite."""
    related = {frozenset((verdict.a, verdict.b)) for verdict in verdicts if verdict.related}
    found = {}
    for digest, links in copies_of_each(verdicts).items():
        vectors = np.stack([vector_of(pictures[other]) for other, _, _ in links])
        # Two donors are strangers to each other, and most pictures have no such pair among their copies.
        strangers = [
            (one, other)
            for one, other in np.argwhere(vectors @ vectors.T < _ALIKE).tolist()
            if frozenset((links[one][0], links[other][0])) not in related
        ]
        if not strangers:
            continue
        image = open_preview(pictures[digest].preview, "RGB")
        matches = [
            _Match(pictures[other], to_other, overlap(to_other), score) for other, to_other, score in links
        ]
        insets = {
            at
            for at in {one for one, _ in strangers}
            if area(matches[at].region) < _LARGEST_PART and _has_seam(image, matches[at].region)
        }
        donors = {
            matches[at].other.digest: matches[at]
            for one, other in strangers
            if one in insets
            if (other in insets and _lie_apart(matches[one], matches[other]))
            or _lies_under(image, matches[one], matches[other])
            for at in (one, other)
        }
        if donors:
            found[digest] = tuple(_component(donors[donor]) for donor in sorted(donors))
    return found


def _component(match: _Match) -> Component:
    box = np.r_[match.region.min(0), match.region.max(0)].clip(0, 1).round(3)
    return Component(match.other.digest, tuple(box.tolist()), match.score)


def _lie_apart(one: _Match, other: _Match) -> bool:
    return max(one.shares(other), other.shares(one)) < 0.3


def _lies_under(image: Image.Image, inset: _Match, match: _Match) -> bool:
    """A backdrop spans the inset's region, and shows something else there."""
    if inset.shares(match) < 0.8 or area(match.region) < 1.1 * area(inset.region):
        return False
    box = [*inset.region.min(0), *inset.region.max(0)]
    return agreement_within(box, image, match.other, match.to_other) < 0.2


def agreement_within(box: Sequence[float], image: Image.Image, other: Picture, to_other: np.ndarray) -> float:
    """The correlation of two aligned pictures' detail, in the middle of a box of the first."""
    low, high = np.reshape(box, (2, 2))
    window = shifting(*(low + 0.15 * (high - low))) @ scaling(*(0.7 * (high - low)))
    patches = [
        warp(side, in_pixels(to_side, _PATCH, side.size), _PATCH, "L")[0].astype(np.float32)
        for side, to_side in ((image, window), (open_preview(other.preview, "L"), to_other @ window))
    ]
    ours, theirs = (patch - cv2.GaussianBlur(patch, (0, 0), 3) for patch in patches)
    return float(abs((ours * theirs).mean()) / ((ours.std() + 0.1) * (theirs.std() + 0.1)))


def _has_seam(image: Image.Image, region: np.ndarray) -> bool:
    """Whether the picture breaks off along every side of `region` that is not its own edge."""
    pixels, corners = np.asarray(image), region * image.size
    seams = 0
    for start, stop in zip(corners, np.roll(corners, 1, 0), strict=True):
        length, middle = np.hypot(*(stop - start)), (start + stop) / 2
        if length < 16 or min(*middle, *(image.size - middle)) < 4:
            continue
        normal = (stop - start)[::-1] * (1, -1) / length
        along = start + np.linspace(0.05, 0.95, 60)[:, None] * (stop - start) - 0.5
        points = (along[:, None] + _ACROSS[:, None] * normal).astype(np.float32)
        profiles = cv2.remap(
            pixels, points[..., 0], points[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        if not _breaks_off(profiles.astype(int)):
            return False
        seams += 1
    return seams > 0


def _breaks_off(profiles: np.ndarray) -> bool:
    """(places along a line, len(_ACROSS), 3). A donor's own thin border can move the step a little."""
    steps = np.abs(profiles[:, 3:] - profiles[:, :-3]).mean(2)
    before, across, after = steps[:, :-6], steps[:, 3:-3], steps[:, 6:]
    stepped = (across > np.maximum(before, after) + 2).mean(0).max() > _SEAM_SHARE
    gutter = (steps[:, steps.shape[1] // 2] < 4).mean() > 0.9  # two plain margins meet without a step
    return bool(stepped or gutter)
