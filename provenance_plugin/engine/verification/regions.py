"""Judges pairs that agree only in a part: a cut-out and its donor, or a picture with a new subject."""

from dataclasses import replace

from ..core.pair_facts import PairFacts
from ..core.records import JOINS_A_TREE, Picture, Verdict
from ..evidence.shared_region import find_shared_region
from ..networks.checks import Sharing, region_check
from ..networks.weights import Weights, load_into
from ..registration.pair_view import PairView
from ..runtime.subprocesses import Caller

_FEWEST_INLIERS = 4
_DISMISSED, _SURE_SECOND_SHOT = 0.1, 0.995
_TELLING_INLIERS = 20  # Two sitters in one studio seldom have so many.
_COPIED_PEAK = 16  # Parts of two strangers' faces peak at up to 14, and most cut-outs at over 40.
# A pair that ST-CCNN is this sure of, and that agrees this well all over, shares more than a part.
_SURE_COPY = 0.98
_PLAIN_COPY, _WORN_COPY = 0.7, 0.75
_MOSTLY_DIFFERENT = 0.65


class RegionCheck:
    def __init__(self, weights: Weights, in_subprocess: Caller) -> None:
        self._in_subprocess, self._network = in_subprocess, region_check()
        load_into(self._network, weights.trained("regions"))

    def apply(self, verdict: Verdict, view: PairView, a: Picture, b: Picture) -> tuple[Verdict, PairView]:
        """Also gives the view to go on with."""
        agrees_all_over = view.agreement > _PLAIN_COPY or view.coarse_agreement > _WORN_COPY
        is_plain_copy = verdict.derivative >= _SURE_COPY and agrees_all_over
        has_part = a.is_part or b.is_part
        is_dismissed = verdict.derivative + verdict.same_scene < _DISMISSED
        is_chance = is_dismissed and not view.is_nearest and view.by_keypoints.inliers < _TELLING_INLIERS
        if is_chance or verdict.same_scene > _SURE_SECOND_SHOT:
            return verdict, view
        if is_plain_copy or view.by_keypoints.inliers < _FEWEST_INLIERS or (has_part and not verdict.related):
            return verdict, view
        # With no verdict to take back, only a region that could be a cut-out is worth describing.
        least_peak = _COPIED_PEAK * is_dismissed
        region = self._in_subprocess(find_shared_region, a.preview, b.preview, view.by_keypoints, least_peak)
        if region is None:
            return verdict, view

        chances, alignment = self._network.chances(region.evidence), tuple(region.alignment.ravel().tolist())
        if region.is_graphic and view.agreement < _MOSTLY_DIFFERENT:  # A large logo can fool ST-CCNN.
            own = 1 - chances[Sharing.NOTHING_OWN]
            return replace(
                verdict, derivative=verdict.derivative * own, same_scene=verdict.same_scene * own
            ), view
        # What pages and frames have in common is mostly their design, so they hold no cut-outs.
        if has_part or region.is_graphic or region.peak < _COPIED_PEAK:
            return verdict, view
        from_coarser, from_finer = chances[Sharing.FROM_COARSER], chances[Sharing.FROM_FINER]
        # An edit shows the picture too, so doubt between the two must not lose the use.
        shown = 1 - chances[Sharing.NOTHING_OWN]
        # Nor must a cut-out that is too doubtful to report take a sure copy away.
        if from_coarser + from_finer > 0.5 and (shown >= JOINS_A_TREE or verdict.derivative < _SURE_COPY):
            a_is_donor = (from_coarser > from_finer) != region.is_swapped
            facts = PairFacts(cut_out=shown, a_is_donor=a_is_donor, shared_regions=region.boxes)
            return Verdict(verdict.a, verdict.b, 0, 0, alignment=alignment, facts=facts), view
        verdict = replace(verdict, facts=PairFacts(shared_regions=region.boxes))
        if (edited := chances[Sharing.EDITED]) > max(verdict.derivative, verdict.same_scene, 0.5):
            verdict = replace(
                verdict,
                derivative=edited,
                same_scene=min(verdict.same_scene, 1 - edited),
                alignment=alignment,
            )
            return verdict, replace(
                view, alignment=region.alignment, registration=view.by_keypoints, bends=None
            )
        return verdict, view
