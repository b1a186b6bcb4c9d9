"""Chooses the frames of a video or animation that are compared: one for each thing that it shows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from PIL import Image

from ..core.records import Locator, Size
from .sheets import Batch, Sheet

THUMBNAIL = 64, 36
_INTERVAL = 1.0  # seconds between the frames kept of a moving scene
_FEWEST_INTERVALS = 8  # a short clip is sampled more closely
_SECONDS_IN_A_BATCH = 20
# Differences between thumbnails, in grey levels. Two encodings of one frame differ by two or three.
_CHANGED = 12  # in the twentieth that changed most
_NEW_SHOT = 20  # on average
_SETTLED = 4  # on average, from one frame to the next; a dissolve changes more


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


def _judged(frames: Iterable[Frame], interval: float) -> Iterator[tuple[Frame, bool]]:
    """A changed frame is kept after an interval; sooner if it is a new shot, or the last frame of all."""
    kept: Frame | None = None
    for frame, following in pairwise(chain(frames, [None])):
        assert frame
        if kept is None:
            is_key = True
        else:
            change, waited = _difference(frame, kept), (frame.seconds - kept.seconds) / interval
            is_key = np.count_nonzero(change > _CHANGED) > change.size / 20 and (
                waited >= 0.99
                or (following is None and waited >= 0.5)
                or (waited >= 0.25 and change.mean() > _NEW_SHOT and _is_settled(frame, following, interval))
            )
        kept = frame if is_key else kept
        yield frame, bool(is_key)


def _is_settled(frame: Frame, following: Frame | None, interval: float) -> bool:
    if following is None or following.seconds - frame.seconds >= 0.3 * interval:
        return True
    return bool(_difference(frame, following).mean() < _SETTLED)


def _difference(one: Frame, other: Frame) -> np.ndarray:
    return np.asarray(np.abs(one.thumbnail.astype(np.int16) - other.thumbnail))
