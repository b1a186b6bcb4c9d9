"""Turns the verdicts on parts into what they mean for whole files: uses, cuts and copies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from networkx.utils import UnionFind

from ..core.geometry import area, common_area, inverse, scaling, shifting
from ..core.library import Pair, pair_of
from ..core.overlaps import overlap
from ..core.records import JOINS_A_TREE, Component, Digest, Picture, Verdict
from ..media.preview import content_box, open_preview
from .sequences import copy_verdict, sheets_of, window_digests

# Shares of a still. A picture that matches the whole still, and is this much of it, is its earlier version.
_FILLS_MOST = 0.4
_FILLS_ALL = 0.85
_SHOWN = 0.5  # of a picture, in a region that is that picture and not a piece of it
_SPANS_THE_STRIP = 0.8
_INSIDE = 0.8  # of a region


@dataclass(frozen=True)
class PartFindings:
    uses: dict[Digest, list[Component]]  # by the file that shows them
    copies: list[Verdict]  # on whole files, with no alignment and no evidence


@dataclass(frozen=True)
class _Sighting:
    """A whole picture, matched with a part of another file."""

    donor: Picture
    part: Picture
    to_donor: np.ndarray  # from the still, page or frame that the part is of
    shown: float  # the share of the donor that the part shows
    region: np.ndarray  # a polygon, in that still, page or frame
    score: float

    @classmethod
    def of(cls, verdict: Verdict, donor: Picture, part: Picture) -> _Sighting:
        alignment = np.reshape(verdict.alignment, (3, 3))
        from_part = alignment if verdict.a == part.digest else inverse(alignment)
        left, top, right, bottom = part.locator.region or (0, 0, 1, 1)
        size = right - left, bottom - top
        to_donor = from_part @ inverse(shifting(left, top) @ scaling(*size))
        region = overlap(from_part) * size + (left, top)
        return cls(donor, part, to_donor, area(overlap(inverse(from_part))), region, verdict.derivative)

    @property
    def files(self) -> Pair:
        return pair_of(self.donor.digest, self.part.file.digest)


def findings_from_parts(pictures: Mapping[Digest, Picture], verdicts: Sequence[Verdict]) -> PartFindings:
    by_file: dict[Digest, list[Picture]] = defaultdict(list)
    for picture in pictures.values():
        by_file[picture.file.digest].append(picture)
    between_parts: dict[Pair, list[Verdict]] = defaultdict(list)
    sightings: dict[tuple[Digest, Digest], list[_Sighting]] = defaultdict(list)
    # In a large tree, two versions may never have been compared, so a chain of copies counts as well.
    versions = UnionFind()
    for verdict in sorted(verdicts, key=lambda verdict: (verdict.a, verdict.b)):
        one, other = sorted((pictures[verdict.a], pictures[verdict.b]), key=lambda picture: picture.is_part)
        if not other.is_part:
            if verdict.derivative > 0.5:
                versions.union(verdict.a, verdict.b)
        elif one.is_part:
            between_parts[pair_of(one.file.digest, other.file.digest)].append(verdict)
        elif verdict.derivative >= JOINS_A_TREE:
            sightings[other.file.digest, one.digest].append(_Sighting.of(verdict, one, other))

    copies = {
        (a, b): copy
        for (a, b), found in between_parts.items()
        if (copy := copy_verdict(by_file[a], by_file[b], found))
    }
    windows = {host: window_digests(by_file[host]) for host, _ in sightings}
    for (host, _), found in sightings.items():
        if cut := _as_a_cut(found, pictures[host], by_file[host], windows[host]):
            copies.setdefault(cut.files, Verdict(*cut.files, cut.score, 0))

    shown: dict[Digest, list[_Sighting]] = defaultdict(list)
    for (host, donor), found in sightings.items():
        shares_a_region = _matched_by_region(between_parts.get(found[0].files, ()), pictures, donor)
        is_version = versions[host] == versions[donor] and _is_the_sheet_or_a_crop(found)
        if found[0].files not in copies and not is_version:
            shown[host] += [one for one in found if not _is_shared_only(one, shares_a_region)]
    uses = {
        host: list(_uses(_parts_only(found, pictures[host], versions), by_file[host]))
        for host, found in shown.items()
    }
    return PartFindings(uses, list(copies.values()))


def _as_a_cut(
    sightings: Sequence[_Sighting], strip: Picture, parts: Sequence[Picture], windows: set[Digest]
) -> _Sighting | None:
    """A cut lies wholly inside its strip, and is not one of the pictures that were laid out on it."""
    if not windows or any(one.part.digest not in windows and one.shown > _FILLS_ALL for one in sightings):
        return None
    is_laid_out = len(parts) > len(windows) + 1
    for one in sightings:
        if one.part.digest in windows and area(overlap(inverse(one.to_donor))) >= _FILLS_ALL:
            across = np.ptp(overlap(one.to_donor), axis=0)[int(strip.size[0] > strip.size[1])]
            if across >= _SPANS_THE_STRIP or not is_laid_out:
                return one
    return None


def _matched_by_region(
    verdicts: Iterable[Verdict], pictures: Mapping[Digest, Picture], donor: Digest
) -> bool:
    return any(
        pictures[end].file.digest == donor and _area_of(pictures[end]) < _SHOWN
        for verdict in verdicts
        if verdict.derivative >= JOINS_A_TREE
        for end in (verdict.a, verdict.b)
    )


def _is_shared_only(sighting: _Sighting, shares_a_region: bool) -> bool:
    """Two pages that print one photograph do not show each other."""
    return shares_a_region and sighting.shown < _SHOWN


def _area_of(part: Picture) -> float:
    left, top, right, bottom = part.locator.region or (0, 0, 1, 1)
    return (right - left) * (bottom - top)


def _share_of_host(sighting: _Sighting) -> float:
    return area(overlap(sighting.to_donor))


def _is_the_sheet_or_a_crop(sightings: Sequence[_Sighting]) -> bool:
    """For a donor that matches the whole still. A crop of a page holds more than any one region of it."""
    return _share_of_host(sightings[0]) >= _FILLS_ALL or all(one.shown < _SHOWN for one in sightings)


def _is_all_that_is_shown(sighting: _Sighting, host: Picture) -> bool:
    """A plain border makes no page of a picture, however wide it is."""
    preview = open_preview(host.preview, "L")
    left, top, right, bottom = content_box(preview)
    shown = (right - left) * (bottom - top) / (preview.width * preview.height)
    return area(sighting.region) >= _FILLS_ALL * shown


def _parts_only(sightings: Sequence[_Sighting], host: Picture, versions: UnionFind) -> list[_Sighting]:
    """A picture that fills most of a still is an earlier version of it, unless others lie beside it."""

    def is_version(one: _Sighting) -> bool:
        is_copy = versions[one.donor.digest] == versions[one.part.file.digest]
        return is_copy and (_share_of_host(one) >= _FILLS_MOST or _is_all_that_is_shown(one, host))

    earlier = [one for one in sightings if is_version(one)]

    def lies_in_a_version(one: _Sighting) -> bool:
        """As a small crop of it does. A page links all of its pictures, so the place must agree too."""
        return any(
            versions[one.donor.digest] == versions[other.donor.digest]
            and common_area(one.region, overlap(other.to_donor)) > _INSIDE * area(one.region)
            for other in earlier
        )

    others = [one for one in sightings if not is_version(one) and not lies_in_a_version(one)]
    return list(sightings) if any(one.shown >= _SHOWN for one in others) else others


def _uses(sightings: Sequence[_Sighting], pictures: Sequence[Picture]) -> Iterator[Component]:
    """The fullest view of each donor on each page, and in each unbroken run of frames."""
    frames = (sheet.locator.seconds for sheet in sheets_of(pictures))
    number = {seconds: place for place, seconds in enumerate(frames) if seconds is not None}

    def place_of(one: _Sighting) -> tuple[Digest, int, int]:
        return one.donor.digest, one.part.locator.page or 0, number.get(one.part.locator.seconds or 0.0, 0)

    runs: list[list[_Sighting]] = []
    for one in sorted(sightings, key=place_of):
        (*ours, frame), (*last, last_frame) = place_of(one), place_of(runs[-1][-1] if runs else one)
        if not runs or ours != last or frame > last_frame + 2:
            runs.append([])
        runs[-1].append(one)
    for run in runs:
        best = max(run, key=lambda one: (round(one.shown, 1), one.score))
        box = np.r_[best.region.min(0), best.region.max(0)].clip(0, 1).round(3)
        at = best.part.locator
        yield Component(
            best.donor.digest, tuple(box.tolist()), best.score, at.page, at.seconds, best.part.digest
        )
