"""Checks ST-CCNN's verdicts. Alignment shows one scene or one layout; a copy needs more than that.

No check ever makes a copy likelier than ST-CCNN found it.
"""

import math
from dataclasses import replace

import numpy as np

from ..core.geometry import shares_of
from ..core.library import PictureFile
from ..core.records import Capture, Verdict
from ..evidence.examine import Warp, examine, examine_previews
from ..evidence.particular import TELLING_PEAK
from ..networks.checks import capture_check, ink_check
from ..networks.weights import Weights, load_into
from ..registration.pair_view import SAME_VIEW, PairView
from ..runtime.subprocesses import Caller
from .full_pictures import FullPictures, can_be_read_in_full

_WORTH_MEASURING = 0.3  # the rest of a tree can still vouch for a pair that is this doubtful
# These are log-odds of separate shots. A pair whose pixels show nothing either way has about -2.6.
_SHARED_NOISE = -5.0  # Below this the pixels have decided, and metadata is not read.
_UNCLEAR = -3.5
_OTHER_EXPOSURE = 3.0  # what metadata adds if it tells of two exposures
_SAME_EXPOSURE = -2.0  # and if it tells of one
_MOST_FOR_A_PEAK = 1.2  # in log-odds; a shared mount peaks too
_PEAK_IN_OTHER_FRAMES = 12.0  # Registration chose this alignment among many, so chance peaks higher.
_TELLING_INLIERS = 25  # So many keypoints show one scene, also where a wide baseline blunts the peak.
# Among all the ways to lay a part of one face on another, some way always peaks.
_CHANCE_INLIERS, _ONE_FRAMING, _FOR_A_FREE_CHOICE = 12, 0.5, -3.0
_ONE_BAND = 0.4  # Brightness agrees better than this within one spectral band.
_PRINTED = 0.6  # of the tracks follow one homography on a printed form, and fewer on a sitter who moved


def is_worth_measuring(verdict: Verdict, a: PictureFile, b: PictureFile) -> bool:
    return verdict.derivative >= _WORTH_MEASURING and can_be_read_in_full(a) and can_be_read_in_full(b)


class PixelChecks:
    def __init__(self, weights: Weights, full: FullPictures, in_subprocess: Caller) -> None:
        self._full, self._in_subprocess = full, in_subprocess
        self._capture, self._ink = capture_check(), ink_check()
        load_into(self._capture, weights.trained("capture"))
        load_into(self._ink, weights.trained("ink"))

    def apply(self, verdict: Verdict, view: PairView, a: PictureFile, b: PictureFile) -> Verdict:
        if is_worth_measuring(verdict, a, b):
            return self._by_files(verdict, view, a, b)
        return (
            self._by_previews(verdict, view, a, b)
            if verdict.derivative + verdict.same_scene > 0.5
            else verdict
        )

    def _by_files(self, verdict: Verdict, view: PairView, a: PictureFile, b: PictureFile) -> Verdict:
        ours, theirs = self._full.read(a), self._full.read(b)
        found = examine(ours, theirs, Warp.of(view), self._in_subprocess)
        odds = self._capture.log_odds(found.capture)[1]
        if odds > _SHARED_NOISE:
            odds += weight_of_metadata(a.picture.file.capture, b.picture.file.capture)
        separate = verdict.derivative * _shifted(0.5, odds)
        facts = replace(
            verdict.facts,
            capture_unclear=odds > _UNCLEAR,
            bent=view.bends is not None,
            deep=(ours.is_deep, theirs.is_deep),
            pixel_repeats=(ours.pixel_repeat, theirs.pixel_repeat),
        )
        verdict = replace(
            verdict,
            derivative=verdict.derivative - separate,
            same_scene=verdict.same_scene + separate,
            evidence=found.lineage.tobytes(),
            facts=facts,
        )
        return self._by_ink(verdict, found.ink)

    def _by_previews(self, verdict: Verdict, view: PairView, a: PictureFile, b: PictureFile) -> Verdict:
        ink, peak = self._in_subprocess(examine_previews, a.picture.preview, b.picture.preview, Warp.of(view))
        if verdict.derivative > 0.5:
            return self._by_ink(verdict, ink)
        if view.registration.inliers >= _TELLING_INLIERS:
            return self._by_ink(verdict, ink if view.rigid_share > _PRINTED else None)
        return _by_peak(verdict, view, peak)

    def _by_ink(self, verdict: Verdict, ink: np.ndarray | None) -> Verdict:
        if ink is None:
            return verdict
        same = self._ink.chances(ink)[0]
        return replace(
            verdict,
            derivative=verdict.derivative * same,
            same_scene=verdict.same_scene * same,
            facts=replace(verdict.facts, different_ink=same < 0.5),
        )


def _shifted(probability: float, log_odds: float) -> float:
    weight = probability * math.exp(min(log_odds, 50))
    return weight / (weight + 1 - probability)


def _by_peak(verdict: Verdict, view: PairView, peak: float) -> Verdict:
    needed = TELLING_PEAK if view.edge_correlation > SAME_VIEW else _PEAK_IN_OTHER_FRAMES
    weight = min(4 * (peak - needed), _MOST_FOR_A_PEAK * (view.agreement < _ONE_BAND))
    if view.registration.inliers < _CHANCE_INLIERS and min(shares_of(view.alignment)) < _ONE_FRAMING:
        weight = min(weight, _FOR_A_FREE_CHOICE)
    related = verdict.derivative + verdict.same_scene
    weighed = _shifted(min(related, 0.999), weight)
    derivative = verdict.derivative * min(1, weighed / related)
    return replace(verdict, derivative=derivative, same_scene=weighed - derivative)


def weight_of_metadata(a: Capture, b: Capture) -> float:
    """Only fields that both files have can agree or differ, as editors strip any of them."""
    fields = {name: (ours, vars(b)[name]) for name, ours in vars(a).items() if ours and vars(b)[name]}
    # An editor may cut the fraction off a time, or drop one setting of the exposure.
    if any(not (x.startswith(y) or y.startswith(x) or "?" in x + y) for x, y in fields.values()):
        return _OTHER_EXPOSURE
    is_exact = "unique_id" in fields or ("taken_at" in fields and all("." in at for at in fields["taken_at"]))
    return _SAME_EXPOSURE * is_exact
