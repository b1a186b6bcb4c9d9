"""Verdicts on aligned pairs: ST-CCNN judges the previews, and then the files' own pixels are examined."""

from collections.abc import Mapping
from concurrent.futures import Executor
from itertools import compress

import numpy as np
import torch

from ..core.library import Candidates, Pair, PictureCache
from ..core.records import Digest, Picture, Verdict
from ..evidence.examine import examine
from ..evidence.repetition import ONLY_A_PATTERN, rival_peak
from ..networks.stccnn import STCCNN, network_inputs
from ..networks.weights import Weights
from ..registration.pair_view import PairView
from ..registration.registrar import KeypointRegistrar
from ..runtime.cores import core_count
from ..runtime.device import infer_rows
from ..runtime.subprocesses import Caller
from .full_pictures import FullPictures, can_be_read_in_full
from .pixel_checks import PixelChecks, is_worth_measuring
from .regions import RegionCheck

_MAYBE_IDENTICAL = 0.97  # of descriptors; decoding at a reduced scale moves them a little
_ONE_LAYOUT = 0.93  # A pattern is too fine to make two pictures agree this well at a glance.


class STCCNNVerifier:
    def __init__(
        self, weights: Weights, device: torch.device, threads: Executor, in_subprocess: Caller
    ) -> None:
        self._threads, self._in_subprocess = threads, in_subprocess
        self._device = device
        self._network = STCCNN.load(weights.trained("verifier")).to(self._device)
        self._full = FullPictures()
        self._regions = RegionCheck(weights, in_subprocess)
        self._checks = PixelChecks(weights, self._full, in_subprocess)

    def warm_up(self) -> None:
        """Starts a subprocess for each core. Receiving these two makes it import their modules."""
        modules = KeypointRegistrar, examine
        list(self._threads.map(lambda _: self._in_subprocess(len, modules), range(core_count())))

    def forget(self, digest: Digest) -> None:
        self._full.forget(digest)

    def identical(self, candidates: Candidates, files: PictureCache) -> list[Pair]:
        def same_pixels(pair: Pair) -> bool:
            return self._full.have_same_pixels(files[pair[0]], files[pair[1]])

        alike = files.among(pair for pair in candidates if candidates[pair].similarity > _MAYBE_IDENTICAL)
        pairs = [
            (a, b)
            for a, b in alike
            if files[a].picture.size == files[b].picture.size
            and can_be_read_in_full(files[a])
            and can_be_read_in_full(files[b])
        ]
        return list(compress(pairs, self._threads.map(same_pixels, pairs)))

    def verify(self, views: Mapping[Pair, PairView], files: PictureCache) -> list[Verdict]:
        whole = {pair: view for pair, view in views.items() if not view.only_in_part}
        verdicts = self._judge(whole, files) if whole else []
        verdicts += [Verdict(*pair, derivative=0, same_scene=0) for pair in views if pair not in whole]
        likely = [v for v in verdicts if is_worth_measuring(v, files[v.a], files[v.b])]
        if len(likely) < core_count():  # Someone may be waiting for a search, so each file gets a core.
            list(self._threads.map(self._full.read, (files[end] for v in likely for end in (v.a, v.b))))

        def checked(verdict: Verdict) -> Verdict:
            a, b = files[verdict.a], files[verdict.b]
            verdict, view = self._regions.apply(verdict, views[verdict.a, verdict.b], a.picture, b.picture)
            if self._share_only_a_pattern(verdict, view, a.picture, b.picture):
                return Verdict(verdict.a, verdict.b, derivative=0, same_scene=0)
            return self._checks.apply(verdict, view, a, b)

        return list(self._threads.map(checked, verdicts))

    def _share_only_a_pattern(self, verdict: Verdict, view: PairView, a: Picture, b: Picture) -> bool:
        if not verdict.related or view.layout_agreement > _ONE_LAYOUT:
            return False
        alignment = np.reshape(verdict.alignment, (3, 3))
        return self._in_subprocess(rival_peak, a.preview, b.preview, alignment) > ONLY_A_PATTERN

    def _judge(self, views: Mapping[Pair, PairView], files: PictureCache) -> list[Verdict]:
        rows = [
            network_inputs(self._network.trunk, view, [files[end].picture.preview for end in pair])
            for pair, view in views.items()
        ]
        probabilities = (
            infer_rows(self._network, self._device, rows, self._threads).double().softmax(1).tolist()
        )
        return [
            Verdict(*pair, derivative, same_scene, alignment=tuple(view.alignment.ravel().tolist()))
            for (pair, view), (_, same_scene, derivative) in zip(views.items(), probabilities, strict=True)
        ]
