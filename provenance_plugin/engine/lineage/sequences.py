"""Decides whether two videos, documents or strips are copies, from the matches between their sheets.

A sheet is a whole page or frame, or a window of a strip.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from ..core.library import pair_of
from ..core.records import JOINS_A_TREE, Digest, Picture, Verdict
from ..core.windows import windows_of

# Shares of either file's sheets. Two issues of a small leaflet can have half their pages in common.
_COPIED_PAGES = 0.8
# Two copies of a video are not always sampled at the same moments, and a frame a moment later counts only
# as the same scene. Branding also adds frames of its own.
_COPIED_FRAMES, _ALIKE_FRAMES = 0.35, 0.7


def copy_verdict(
    ours: Sequence[Picture], theirs: Sequence[Picture], verdicts: Iterable[Verdict]
) -> Verdict | None:
    """On two files, given all the pictures of each. Most of one must be in the other, in the same order."""
    sheets = sheets_of(ours), sheets_of(theirs)
    places = [{sheet.digest: place for place, sheet in enumerate(side)} for side in sheets]
    related = {
        (places[0][one], places[1][other]): verdict.derivative
        for verdict in verdicts
        for one, other in ((verdict.a, verdict.b), (verdict.b, verdict.a))
        if verdict.related and one in places[0] and other in places[1]
    }
    copied = {pair: score for pair, score in related.items() if score >= JOINS_A_TREE}
    if not copied:
        return None
    lengths = len(sheets[0]), len(sheets[1])
    if all(side[0].locator.seconds is not None for side in sheets):
        is_copy = _runs_through(copied, lengths, _COPIED_FRAMES) and _runs_through(
            related, lengths, _ALIKE_FRAMES
        )
    else:
        is_copy = _runs_through(copied, lengths, _COPIED_PAGES)
    files = pair_of(ours[0].file.digest, theirs[0].file.digest)
    return Verdict(*files, fmean(copied.values()), same_scene=0) if is_copy else None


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


def _runs_through(pairs: Collection[tuple[int, int]], lengths: tuple[int, int], needed: float) -> bool:
    return _is_most_of(_longest_in_order(pairs), *lengths, needed) or _is_most_of(
        _longest_in_order(pair[::-1] for pair in pairs), *lengths[::-1], needed
    )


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
