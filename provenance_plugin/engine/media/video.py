"""Reads a video's frames, by FFmpeg's libraries."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from ..core.errors import NotAPicture, UnreadablePicture
from ..core.reasons import Reason
from ..core.records import Credit, Size
from .decode import fit_within
from .formats import VIDEO_DEMUXERS, damaged
from .keyframes import LOOKS_IN_AN_INTERVAL, THUMBNAIL, Frame, interval_for, keyframe_batches
from .limits import MOST_FRAME_PIXELS, MOST_SECONDS, check_duration, check_frame
from .metadata import plain_text
from .sheets import Batch, Cover

_FRAME_SIDE = 1280  # pixels; enough for a picture that fills a sixth of the frame
_ALL_FRAMES_UP_TO = 30  # seconds; in a longer video, frames that no other depends on are not even decoded
_COVER_AT = 0.1  # of the duration: past most fades from black
_MOST_PACKETS_FOR_A_FRAME = 1000


class Video:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self._name = file, name

    def cover(self) -> Cover:
        with self._opened() as (container, stream):
            duration = _duration(container, stream)
            check_duration(duration)
            first = self._first_frame(container, stream)
            with suppress(av.FFmpegError, UnreadablePicture):
                _seek(container, stream, _COVER_AT * duration)
                first = self._first_frame(container, stream)
            tags = {name.lower(): plain_text(value) for name, value in container.metadata.items()}
            credit = Credit(tags.get("artist") or tags.get("author", ""), tags.get("copyright", ""))
            return Cover(*_drawn(first, _pixel_shape(stream)), credit, first.format.components[0].bits)

    def batches(self, start: float) -> Iterator[Batch]:
        with self._opened() as (container, stream):
            duration = _duration(container, stream)
            stream.codec_context.thread_type = "AUTO"
            if duration > _ALL_FRAMES_UP_TO:
                stream.codec_context.skip_frame = "NONREF"
            frames = _frames(container, stream, start, interval_for(duration) / LOOKS_IN_AN_INTERVAL)
            yield from keyframe_batches(frames, start, duration)

    def frames_between(self, start: float, stop: float) -> Iterator[Frame]:
        """All of them."""
        with self._opened() as (container, stream):
            for frame in _frames(container, stream, max(start, 0), 0):
                if frame.seconds > stop:
                    return
                yield frame

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        """Naming the demuxer keeps FFmpeg from taking the file for a playlist, and fetching what it lists."""
        self._file.seek(0)
        limit = {"max_pixels": str(MOST_FRAME_PIXELS)}
        try:
            with av.open(self._file, "r", VIDEO_DEMUXERS[self._name], limit) as container:
                moving = [
                    s for s in container.streams.video if not s.disposition & s.disposition.attached_pic
                ]
                if not moving:
                    if container.streams.audio:
                        raise NotAPicture(Reason.ONLY_SOUND)
                    raise damaged(self._name, "it has no video stream")
                if moving[0].codec_context is None:
                    raise UnreadablePicture(Reason.UNKNOWN_CODEC.format(format=self._name))
                check_frame((moving[0].codec_context.width, moving[0].codec_context.height))
                moving[0].codec_context.options = {**limit}
                yield container, moving[0]
        except av.FFmpegError as error:
            raise damaged(self._name, error.strerror) from error

    def _first_frame(self, container: InputContainer, stream: av.VideoStream) -> av.VideoFrame:
        for _, packet in zip(range(_MOST_PACKETS_FOR_A_FRAME), container.demux(stream), strict=False):
            if packet.has_sidedata("encryption_info"):
                raise UnreadablePicture(Reason.VIDEO_KEY)
            with suppress(av.InvalidDataError):
                for frame in packet.decode():
                    return frame
        raise damaged(self._name, "no frame can be decoded")


def _frames(container: InputContainer, stream: av.VideoStream, start: float, gap: float) -> Iterator[Frame]:
    """From `start` on, at least `gap` apart. A file that is cut short ends where its frames do."""
    origin = float((stream.start_time or 0) * (stream.time_base or 0))
    shape, shrinker, due = _pixel_shape(stream), VideoReformatter(), start
    with suppress(av.FFmpegError):
        if start:
            _seek(container, stream, start)
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError):
                for frame in packet.decode():
                    if frame.time is None or (seconds := frame.time - origin) < due:
                        continue
                    if seconds > MOST_SECONDS:  # a recording from a browser does not state its duration
                        return
                    due = seconds + 0.75 * gap
                    yield Frame(seconds, _thumbnail(frame, shrinker), partial(_drawn, frame, shape))


def _thumbnail(frame: av.VideoFrame, shrinker: VideoReformatter) -> np.ndarray:
    """Point samples are far quicker than a filter, and averaging sixteen of them takes out the noise."""
    samples = shrinker.reformat(frame, 4 * THUMBNAIL[0], 4 * THUMBNAIL[1], "gray", interpolation="POINT")
    return cv2.resize(samples.to_ndarray(), THUMBNAIL, interpolation=cv2.INTER_AREA)


def _drawn(frame: av.VideoFrame, pixel_shape: float) -> tuple[Image.Image, Size]:
    """As a player shows it: with square pixels, and upright."""
    size = max(1, round(frame.width * pixel_shape)), frame.height
    width, height = fit_within(size, _FRAME_SIDE)
    image = Image.fromarray(
        frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    )
    if turns := round(frame.rotation / 90) % 4:
        return image.rotate(90 * turns, expand=True), size[::-1] if turns % 2 else size
    return image, size


def _pixel_shape(stream: av.VideoStream) -> float:
    return min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)


def _duration(container: InputContainer, stream: av.VideoStream) -> float:
    """Zero if the file does not say."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base


def _seek(container: InputContainer, stream: av.VideoStream, seconds: float) -> None:
    container.seek((stream.start_time or 0) + int(seconds / (stream.time_base or 1)), stream=stream)
