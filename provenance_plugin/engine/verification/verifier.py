"""Verdicts on aligned pairs: ST-CCNN judges the previews, and then the files' own pixels are examined."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from itertools import compress

import numpy as np
import torch

from ..core.library import Candidates, Pair, PictureCache
from ..core.records import Digest, Verdict
from ..evidence.pair import measure
from ..networks.shots import SeparateShots
from ..networks.stccnn import STCCNN, network_inputs
from ..networks.weights import Weights, load_into
from ..registration.pair_view import PairView
from ..registration.registrar import KeypointRegistrar
from ..runtime.cores import core_count, shared_out
from ..runtime.device import best_device, infer
from ..runtime.subprocesses import Caller
from .full_pictures import FullPictures, can_be_read_in_full

_CPU_BATCH = 16
_MAYBE_IDENTICAL = 0.97  # of descriptors; decoding at a reduced scale moves them a little
_WORTH_MEASURING = 0.3  # the rest of a tree can still vouch for a pair that is this doubtful


class STCCNNVerifier:
    def __init__(self, weights: Weights, threads: Executor, in_subprocess: Caller) -> None:
        self._threads, self._in_subprocess = threads, in_subprocess
        self._device = best_device()
        self._network = STCCNN.load(weights.trained("verifier")).to(self._device)
        self._shots = SeparateShots()
        load_into(self._shots, weights.trained("shots"))
        self._full = FullPictures()

    def warm_up(self) -> None:
        """Starts a subprocess for each core. Receiving these two makes it import their modules."""
        modules = KeypointRegistrar, measure
        list(self._threads.map(lambda _: self._in_subprocess(len, modules), range(core_count())))

    def forget(self, digest: Digest) -> None:
        self._full.forget(digest)

    def identical(self, candidates: Candidates, files: PictureCache) -> list[Pair]:
        def same_pixels(pair: Pair) -> bool:
            a, b = (self._full.read(files[end]) for end in pair)
            return a.decoded.whole and b.decoded.whole and a.pixel_digest == b.pixel_digest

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
        verdicts = self._judge(views, files) if views else []
        likely = [verdict for verdict in verdicts if _is_worth_measuring(verdict, files)]
        if len(likely) < core_count():  # Someone may be waiting for a search, so each file gets a core.
            list(self._threads.map(self._full.read, (files[end] for v in likely for end in (v.a, v.b))))
        return list(self._threads.map(lambda verdict: self._measured(verdict, files), verdicts))

    def _judge(self, views: Mapping[Pair, PairView], files: PictureCache) -> list[Verdict]:
        rows = [
            network_inputs(self._network.trunk, view, [files[end].picture.preview for end in pair])
            for pair, view in views.items()
        ]
        batches = [rows] if self._device.type == "cuda" else shared_out(rows, _CPU_BATCH)
        logits = self._threads.map(
            lambda batch: infer(self._network, self._device, *map(np.stack, zip(*batch, strict=True))),
            batches,
        )
        probabilities = torch.cat(list(logits)).double().softmax(1).tolist()
        return [
            Verdict(*pair, derivative, same_scene, alignment=tuple(view.alignment.ravel().tolist()))
            for (pair, view), (_, same_scene, derivative) in zip(views.items(), probabilities, strict=True)
        ]

    def _measured(self, verdict: Verdict, files: PictureCache) -> Verdict:
        """The noise can turn a derivative into a separate shot, and never the reverse."""
        if not _is_worth_measuring(verdict, files):
            return verdict
        a, b = self._full.read(files[verdict.a]), self._full.read(files[verdict.b])
        evidence = measure(a, b, np.reshape(verdict.alignment, (3, 3)), self._in_subprocess)
        with torch.inference_mode():
            separate = verdict.derivative * float(
                self._shots(torch.from_numpy(evidence).float()[None]).double().sigmoid()
            )
        return replace(
            verdict,
            derivative=verdict.derivative - separate,
            same_scene=verdict.same_scene + separate,
            evidence=evidence.tobytes(),
        )


def _is_worth_measuring(verdict: Verdict, files: PictureCache) -> bool:
    readable = all(can_be_read_in_full(files[end]) for end in (verdict.a, verdict.b))
    return readable and verdict.derivative >= _WORTH_MEASURING
