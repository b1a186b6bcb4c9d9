"""Looks between a video's keyframes for the very frame that a still was taken from.

Half a second from that frame, the people in it have moved, and the verifier rightly sees a second shot.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import cv2
import numpy as np

from ..core.errors import ProvenanceError
from ..core.geometry import inverse
from ..core.library import Candidate, Candidates, Pair, PictureCache, PictureFile, pair_of
from ..core.records import JOINS_A_TREE, Digest, Picture, Verdict
from ..media.formats import VIDEO_DEMUXERS
from ..media.keyframes import THUMBNAIL, Frame
from ..media.parts import sheet_as_a_part
from ..media.preview import open_preview
from ..media.video import Video

Verdicts = Mapping[Pair, Verdict | None]
Compare = Callable[[Candidates, PictureCache], Verdicts]

_REACH = 1.0  # seconds on either side of a keyframe, which covers the gap to the next
_ALIKE = 0.65  # descriptors of one shot, where fast motion leaves nothing to register
_THE_VERY_FRAME = 0.995  # A keyframe that shares only a figure with the still can pass for a copy, with less.
_KEYFRAMES_TRIED = 2  # for each still and video
_LEAST_CORRELATION = 0.7  # of thumbnails, for a frame that is worth a verdict


def at_the_right_moment(
    candidates: Candidates, verdicts: Verdicts, files: PictureCache, compare: Compare
) -> dict[Pair, Verdict]:
    """Better verdicts for some pairs of a still and a keyframe, earned by a frame near that keyframe."""
    better = {}
    for pairs in _doubtful_by_video(candidates, verdicts, files).values():
        video = files[pairs[0][1].digest]
        assert video.open
        with suppress(OSError, ProvenanceError), video.open() as stream:  # the keyframes' verdicts then stand
            for still, keyframe in pairs:
                pair = pair_of(still.digest, keyframe.digest)
                if not (frame := _most_alike(stream, still, keyframe, verdicts[pair])):
                    continue
                moment = sheet_as_a_part(keyframe.file, frame.sheet())
                moment = replace(moment, descriptor=keyframe.descriptor)
                files.setdefault(moment.digest, PictureFile(moment, None))
                trial = pair_of(still.digest, moment.digest)
                verdict = compare({trial: Candidate(candidates[pair].similarity, True)}, files).get(trial)
                if verdict and verdict.derivative >= JOINS_A_TREE:  # both parts sort on one side of it
                    better[pair] = replace(verdict, a=pair[0], b=pair[1])
    return better


def _doubtful_by_video(
    candidates: Candidates, verdicts: Verdicts, files: PictureCache
) -> dict[Digest, list[tuple[Picture, Picture]]]:
    """Stills with their likeliest keyframes, of those videos in which they have no sure match."""
    hopeful = [
        pair
        for pair, verdict in verdicts.items()
        if (verdict and verdict.related)
        or (candidates[pair].is_nearest and candidates[pair].similarity > _ALIKE)
    ]
    meetings: dict[tuple[Digest, Digest], list[tuple[Picture, Picture]]] = defaultdict(list)
    settled = set()
    for pair in files.among(sorted(hopeful, key=lambda pair: -candidates[pair].similarity)):
        still, frame = sorted((files[end].picture for end in pair), key=lambda picture: picture.is_part)
        if not still.is_part and frame.file.encoding.format in VIDEO_DEMUXERS and files[frame.digest].open:
            if (verdict := verdicts[pair]) and verdict.derivative >= _THE_VERY_FRAME:
                settled.add((still.digest, frame.file.digest))
            elif not frame.locator.region:
                meetings[still.digest, frame.file.digest].append((still, frame))
    by_video: dict[Digest, list[tuple[Picture, Picture]]] = defaultdict(list)
    for key in meetings.keys() - settled:
        by_video[key[1]] += meetings[key][:_KEYFRAMES_TRIED]
    return by_video


def _most_alike(stream: BinaryIO, still: Picture, keyframe: Picture, verdict: Verdict | None) -> Frame | None:
    """The still may fill its frame, or lie in it as it does in the keyframe."""
    placements = [np.eye(3)]
    if verdict and verdict.alignment:
        alignment = np.reshape(verdict.alignment, (3, 3))
        placements.append(alignment if verdict.a == still.digest else inverse(alignment))
    views = list(_as_thumbnails(still, placements))

    def likeness(frame: Frame) -> float:
        return max(_correlation(pixels[mask], frame.thumbnail[mask]) for pixels, mask in views)

    seconds = keyframe.locator.seconds or 0
    frames = Video(stream, keyframe.file.encoding.format).frames_between(seconds - _REACH, seconds + _REACH)
    best = max(frames, key=likeness, default=None)
    return best if best and likeness(best) >= _LEAST_CORRELATION else None


def _as_thumbnails(
    still: Picture, placements: Sequence[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The still where each placement puts it in a frame's thumbnail, and a mask of that place."""
    grey = np.asarray(open_preview(still.preview, "L"))
    size = 8 * THUMBNAIL[0], 8 * THUMBNAIL[1]
    for placement in placements:
        matrix = np.diag([*size, 1]) @ placement @ np.diag([1 / grey.shape[1], 1 / grey.shape[0], 1])
        planes = cv2.warpPerspective(cv2.merge([grey, np.full_like(grey, 255)]), matrix, size)
        pixels, covered = cv2.split(cv2.resize(planes, THUMBNAIL, interpolation=cv2.INTER_AREA))
        yield pixels, covered > 250


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> float:
    if len(ours) < 16:
        return 0
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    return float(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-3))
