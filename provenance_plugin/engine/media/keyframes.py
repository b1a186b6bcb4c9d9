"""Chooses the frames of a video or animation that are compared: the calmest of each second or shot.

The content decides, and not the clock, so that a trimmed copy gets mostly the same frames as its original.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile

import numpy as np
from PIL import Image

from ..core.records import Locator, Size
from .sheets import Batch, Sheet

THUMBNAIL = 64, 36
LOOKS_IN_AN_INTERVAL = 10
_INTERVAL = 1.0  # seconds between the frames kept of a moving scene, on average
_FEWEST_INTERVALS = 8  # a short clip is sampled more closely
_SHORTEST_WAIT, _LONGEST_WAIT = 0.25, 1.6  # in intervals, between two frames that are kept
_RIVALRY = 0.5  # in intervals, on either side: no calmer frame of the shot may be this near
_SECONDS_IN_A_BATCH = 20
# Differences between thumbnails, in grey levels. Two encodings of one frame differ by two or three.
_CHANGED = 12  # in the twentieth that changed most
_CUT = 15  # on average, and also several times the motion on either side


@dataclass(frozen=True)
class Frame:
    seconds: float
    thumbnail: np.ndarray  # grey, of the size THUMBNAIL
    draw: Callable[[], tuple[Image.Image, Size]]  # in colour, which is dear; and its size in the file

    def sheet(self) -> Sheet:
        return Sheet(Locator(seconds=round(float(self.seconds), 3)), *self.draw())


def interval_for(duration: float) -> float:
    return min(_INTERVAL, duration / _FEWEST_INTERVALS) if duration > 0 else _INTERVAL


def keyframe_batches(frames: Iterable[Frame], start: float, duration: float) -> Iterator[Batch]:
    sheets: list[Sheet] = []
    seconds = start
    for frame, is_key in _judged(
        (frame for frame in frames if frame.seconds >= start), interval_for(duration)
    ):
        if (seconds := frame.seconds) >= start + _SECONDS_IN_A_BATCH:
            yield sheets, seconds
            sheets, start = [], seconds
        if is_key:
            sheets.append(frame.sheet())
    yield sheets, seconds + _INTERVAL


@dataclass
class _Look:
    frame: Frame
    step_in: float  # the mean change from the frame before it
    step_out: float = 0
    is_held: bool = False  # it stays on the screen like a slide
    follows_a_cut: bool = False

    @property
    def motion(self) -> float:
        """A cut on one side does not count."""
        low, high = sorted((self.step_in, self.step_out))
        return 0 if self.is_held else low + min(high, 2 * low)


def _judged(frames: Iterable[Frame], interval: float) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether to keep it."""
    reach = round(_RIVALRY * LOOKS_IN_AN_INTERVAL)
    window: deque[_Look | None] = deque([None] * 2 * reach, 2 * reach + 1)
    kept: Frame | None = None
    for newest in chain(_looks(frames, interval), [None] * reach):
        window.append(newest)
        if not (look := window[reach]):
            continue
        is_key = kept is None or _has_changed(look.frame, kept)
        if is_key:
            waited = (look.frame.seconds - kept.seconds) / interval if kept else 1
            is_calmest = all(look.motion <= rival.motion for rival in _rivals(list(window), reach, interval))
            is_key = waited >= _LONGEST_WAIT or (waited >= _SHORTEST_WAIT and is_calmest)
        kept = look.frame if is_key else kept
        yield look.frame, is_key


def _looks(frames: Iterable[Frame], interval: float) -> Iterator[_Look]:
    last: _Look | None = None
    step_before = 0.0
    for frame in frames:
        if last is None:
            last = _Look(frame, math.inf)
            continue
        last.step_out = step = float(_difference(frame, last.frame).mean())
        last.is_held = frame.seconds - last.frame.seconds >= _SHORTEST_WAIT * interval
        last.follows_a_cut = last.step_in > max(_CUT, 2 * step, 2 * step_before)
        yield last
        step_before, last = last.step_in, _Look(frame, step, step_out=step)
    if last:
        yield last


def _rivals(window: Sequence[_Look | None], middle: int, interval: float) -> Iterator[_Look]:
    """The looks near the middle one, as far as its shot goes."""
    own = window[middle]
    assert own
    near = [
        look if look and abs(look.frame.seconds - own.frame.seconds) <= _RIVALRY * interval else None
        for look in window
    ]
    yield from takewhile(lambda look: not look.follows_a_cut, filter(None, near[middle + 1 :]))
    for look in filter(None, near[middle::-1]):
        yield look
        if look.follows_a_cut:
            return


def _has_changed(frame: Frame, since: Frame) -> bool:
    return bool(np.count_nonzero(_difference(frame, since) > _CHANGED) > frame.thumbnail.size / 20)


def _difference(one: Frame, other: Frame) -> np.ndarray:
    return np.asarray(np.abs(one.thumbnail.astype(np.int16) - other.thumbnail))
