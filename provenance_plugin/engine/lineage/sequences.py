"""Decides whether two videos, documents or strips are copies, from the matches between their sheets.

A sheet is a whole page or frame, or a window of a strip.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from statistics import fmean

from ..core.library import pair_of
from ..core.records import JOINS_A_TREE, Digest, Picture, Verdict
from ..core.windows import windows_of

# Of the shorter file's sheets. Two copies of a video are not sampled at quite the same moments, and a
# brand adds frames of its own; two issues of a small leaflet can share half their pages.
_SHARED_FRAMES, _SHARED_PAGES = 0.6, 0.8


def copy_verdict(
    ours: Sequence[Picture], theirs: Sequence[Picture], verdicts: Iterable[Verdict]
) -> Verdict | None:
    """On two files, given all the pictures of each. Most of one must be in the other, in the same order."""
    sheets = sheets_of(ours), sheets_of(theirs)
    places = [{sheet.digest: place for place, sheet in enumerate(side)} for side in sheets]
    scores = {
        (places[0][one], places[1][other]): verdict.derivative
        for verdict in verdicts
        for one, other in ((verdict.a, verdict.b), (verdict.b, verdict.a))
        if verdict.derivative >= JOINS_A_TREE and one in places[0] and other in places[1]
    }
    if not scores:
        return None
    needed = _SHARED_PAGES if any(side[0].locator.page for side in sheets) else _SHARED_FRAMES
    lengths = [len(side) for side in sheets]
    for side, pairs in enumerate((list(scores), [pair[::-1] for pair in scores])):
        if _is_most_of(_longest_in_order(pairs), lengths[side], lengths[1 - side], needed):
            return Verdict(*pair_of(ours[0].file.digest, theirs[0].file.digest), fmean(scores.values()), 0)
    return None


def sheets_of(pictures: Sequence[Picture]) -> list[Picture]:
    """Of one file's pictures, in their order."""
    windows = window_digests(pictures)
    sheets = [one for one in pictures if one.digest in windows or (one.is_part and not one.locator.region)]
    return sorted(
        sheets, key=lambda one: (one.locator.page or 0, one.locator.seconds or 0, one.locator.region or ())
    )


def window_digests(pictures: Sequence[Picture]) -> set[Digest]:
    boxes = {box for one in pictures if not (one.is_part or one.is_cover) for box in windows_of(one.size)}
    return {one.digest for one in pictures if one.locator.region in boxes}


def _is_most_of(matched: Sequence[int], length: int, other_length: int, needed: float) -> bool:
    """Title cards, covers and imprints come first and last, so the sheets between must match as well."""
    if length == 1:
        return other_length == 1
    between = sum(0 < place < length - 1 for place in matched)
    return len(matched) >= needed * length and between >= needed * (length - 2)


def _longest_in_order(pairs: Iterable[tuple[int, int]]) -> list[int]:
    """The most places on the first side whose partners never go backwards, and at most two share one."""
    ends: list[tuple[int, int]] = []  # the least end of a chain of each length
    chains: list[tuple[int, int]] = []  # a place, and the index here of the link before it
    tails: list[int] = []
    steps = [(place, (partner, turn)) for place, partner in pairs for turn in (0, 1)]
    for place, end in sorted(steps, key=lambda step: (-step[0], step[1]), reverse=True):
        length = bisect_left(ends, end)
        chains.append((place, tails[length - 1] if length else -1))
        ends[length : length + 1], tails[length : length + 1] = [end], [len(chains) - 1]
    places, link = [], tails[-1]
    while link >= 0:
        place, link = chains[link]
        places.append(place)
    return places
