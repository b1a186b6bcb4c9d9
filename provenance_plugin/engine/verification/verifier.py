"""The second stage: verdicts on pairs, and lineage evidence for those that are derivatives."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import compress

import numpy as np
import torch
from cachetools import LRUCache, cached

from ..core.errors import FileChanged
from ..core.library import Candidates, Pair, PictureCache, PictureFile
from ..core.records import Digest, Verdict
from ..evidence.pair import FullPicture, measure
from ..media.decode import LARGE_PIXELS, decode
from ..media.files import digest_of
from ..networks.shots import SeparateShots
from ..networks.stccnn import STCCNN, network_inputs
from ..networks.weights import Weights, load_into
from ..registration.pair_view import PairView, RegistrationCandidates, view_previews
from ..registration.registrar import Registrar
from ..runtime.cores import core_count, shared_out
from ..runtime.device import best_device, infer
from ..runtime.subprocesses import Subprocesses

_BATCH = 512
_CPU_BATCH = 16
_MAYBE_IDENTICAL = 0.97
_WORTH_MEASURING = 0.3  # the rest of a tree can still vouch for a pair that is this doubtful
_KEPT_PIXELS = 100_000_000


def _digest(held: PictureFile) -> Digest:
    return held.picture.digest


class Verifier:
    def __init__(self, weights: Weights, threads: Executor) -> None:
        self._threads = threads
        self._device = best_device()
        self._network = STCCNN.load(weights.trained("verifier")).to(self._device)
        self._shots = SeparateShots()
        load_into(self._shots, weights.trained("shots"))
        self._elsewhere = Subprocesses().call
        self._registrar = Registrar(threads, self._elsewhere)
        # The condition makes a second thread wait for a result that the first is already computing.
        pixels: LRUCache[Digest, FullPicture] = LRUCache(_KEPT_PIXELS, _pixels_in_memory)
        self._full = cached(pixels, _digest, condition=threading.Condition())(_read_in_full)

    def warm_up(self) -> None:
        """Starts a subprocess for each core. Receiving these makes it import their modules."""
        list(self._threads.map(lambda _: self._elsewhere(len, (Registrar, measure)), range(core_count())))

    def verify(self, candidates: Candidates, held: PictureCache) -> dict[Pair, Verdict | None]:
        """None for a pair that cannot be registered at all; nothing for one that is no longer held."""
        verdicts: dict[Pair, Verdict | None] = {
            pair: Verdict(*pair, derivative=1, same_scene=0, identical=True)
            for pair in self._identical(candidates, held)
        }
        others = {pair: candidates[pair] for pair in candidates if pair not in verdicts}
        leads = self._registrar.leads(others, held)
        verdicts |= {pair: None for pair, lead in leads.items() if lead is None}
        promising = held.among(pair for pair, lead in leads.items() if lead)
        for start in range(0, len(promising), _BATCH):
            batch = {pair: lead for pair in promising[start : start + _BATCH] if (lead := leads[pair])}
            judged = self._with_evidence(self._judge(self._views(batch, held), held), held)
            verdicts |= dict.fromkeys(batch) | {(verdict.a, verdict.b): verdict for verdict in judged}
        return verdicts

    def forget(self, digest: Digest) -> None:
        self._registrar.forget(digest)
        self._full.cache.pop(digest, None)  # type: ignore[union-attr]

    def _identical(self, candidates: Candidates, held: PictureCache) -> list[Pair]:
        def same_pixels(pair: Pair) -> bool:
            a, b = (self._full(held[end]) for end in pair)
            return a.decoded.whole and b.decoded.whole and a.pixel_digest == b.pixel_digest

        alike = held.among(pair for pair in candidates if candidates[pair].similarity > _MAYBE_IDENTICAL)
        pairs = [(a, b) for a, b in alike if held[a].picture.size == held[b].picture.size]
        return list(compress(pairs, self._threads.map(same_pixels, pairs)))

    def _views(
        self, leads: Mapping[Pair, RegistrationCandidates], held: Mapping[Digest, PictureFile]
    ) -> dict[Pair, PairView]:
        def view_of(pair: Pair) -> PairView | None:
            a, b = (held[end].picture.preview for end in pair)
            return self._elsewhere(view_previews, a, b, leads[pair])

        views = self._threads.map(view_of, leads)
        return {pair: view for pair, view in zip(leads, views, strict=True) if view}

    def _judge(self, views: Mapping[Pair, PairView], held: Mapping[Digest, PictureFile]) -> list[Verdict]:
        if not views:
            return []
        rows = [
            network_inputs(self._network.trunk, view, [held[end].picture.preview for end in pair])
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

    def _with_evidence(
        self, verdicts: Sequence[Verdict], held: Mapping[Digest, PictureFile]
    ) -> Iterator[Verdict]:
        likely = [verdict for verdict in verdicts if verdict.derivative >= _WORTH_MEASURING]
        if len(likely) < core_count():  # as in a search, where someone is waiting: a core for each file
            list(self._threads.map(self._full, (held[end] for v in likely for end in (v.a, v.b))))
        return self._threads.map(lambda verdict: self._measured(verdict, held), verdicts)

    def _measured(self, verdict: Verdict, held: Mapping[Digest, PictureFile]) -> Verdict:
        """The noise can turn a derivative into a separate shot, and never the reverse."""
        if verdict.derivative < _WORTH_MEASURING:
            return verdict
        a, b = self._full(held[verdict.a]), self._full(held[verdict.b])
        evidence = measure(a, b, np.reshape(verdict.alignment, (3, 3)), self._elsewhere)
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


def _pixels_in_memory(full: FullPicture) -> int:
    """A large picture is on disk, where it counts for something too."""
    pixels = math.prod(full.decoded.size)
    return 100_000 + (pixels if pixels <= LARGE_PIXELS else _KEPT_PIXELS // 5)


def _read_in_full(held: PictureFile) -> FullPicture:
    try:
        with held.open() as file:
            if digest_of(file) == _digest(held):
                return FullPicture.of(decode(file), held.picture.preview)
    except FileNotFoundError as error:
        raise FileChanged(_digest(held)) from error
    raise FileChanged(_digest(held))
