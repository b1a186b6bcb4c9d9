"""The second stage: verdicts on pairs, and lineage evidence for those that are derivatives."""

import math
import threading
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import chain, compress

import numpy as np
import torch
from cachetools import LRUCache, cached

from ..cores import core_count, shared_out
from ..decoding import LARGE_PIXELS, decode
from ..describing import vector_of
from ..errors import FileChanged
from ..files import digest_of
from ..hardware import best_device, infer
from ..library import Held, Pair
from ..lineage.evidence import FullPicture, measure
from ..networks.shots import SeparateShots
from ..networks.stccnn import STCCNN, network_inputs
from ..networks.weights import Weights, load_into
from ..records import Digest, Verdict
from ..subprocesses import Subprocesses
from .keypoints import Detail
from .looking import leads_among, may_be_small_crop, survey, view_previews
from .pair_view import Lead, PairView
from .shelf import Shelf

_BATCH = 2048
_LEADS_AT_ONCE = 48
_CPU_BATCH = 16
_MAYBE_IDENTICAL = 0.97
_WORTH_MEASURING = 0.3  # the rest of a tree can still vouch for a pair that is this doubtful
_SHELVED_BYTES = 2 << 30
_KEPT_PIXELS = 100_000_000


def _digest(held: Held) -> Digest:
    return held.picture.digest


class Verifier:
    def __init__(self, weights: Weights, threads: Executor) -> None:
        self._threads = threads
        self._device = best_device()
        self._network = STCCNN.load(weights.trained("verifier")).to(self._device)
        self._shots = SeparateShots()
        load_into(self._shots, weights.trained("shots"))
        self._elsewhere = Subprocesses().call
        self._surveys = Shelf(_SHELVED_BYTES)
        # The condition makes a second thread wait for a result that the first is already computing.
        pixels: LRUCache[Digest, FullPicture] = LRUCache(_KEPT_PIXELS, _pixels_in_memory)
        self._full = cached(pixels, _digest, condition=threading.Condition())(_read_in_full)

    def verify(self, pairs: Sequence[Pair], held: Mapping[Digest, Held]) -> list[Verdict]:
        """Pairs that cannot be registered at all get no verdict."""
        verdicts: list[Verdict] = []
        for start in range(0, len(pairs), _BATCH):
            batch = {
                (a, b): float(vector_of(held[a].picture) @ vector_of(held[b].picture))
                for a, b in pairs[start : start + _BATCH]
            }
            twins = self._identical([pair for pair in batch if batch[pair] > _MAYBE_IDENTICAL], held)
            verdicts += (Verdict(*pair, derivative=1, same_scene=0, identical=True) for pair in twins)
            views = self._views({pair: batch[pair] for pair in batch if pair not in twins}, held)
            verdicts += self._with_evidence(self._judge(views, held), held)
        return verdicts

    def forget(self, digest: Digest) -> None:
        for detail in Detail:
            self._surveys.erase((digest, detail))
        self._full.cache.pop(digest, None)  # type: ignore[union-attr]

    def _identical(self, pairs: Sequence[Pair], held: Mapping[Digest, Held]) -> list[Pair]:
        def same_pixels(pair: Pair) -> bool:
            a, b = (self._full(held[end]) for end in pair)
            return a.decoded.whole and b.decoded.whole and a.pixel_digest == b.pixel_digest

        pairs = [(a, b) for a, b in pairs if held[a].picture.size == held[b].picture.size]
        return list(compress(pairs, self._threads.map(same_pixels, pairs)))

    def _views(self, similarities: Mapping[Pair, float], held: Mapping[Digest, Held]) -> dict[Pair, PairView]:
        def view_of(pair: Pair, lead: Lead) -> PairView | None:
            return self._elsewhere(
                view_previews, held[pair[0]].picture.preview, held[pair[1]].picture.preview, lead
            )

        leads = self._leads(similarities, held, Detail.COARSE)
        doubtful = {
            (a, b): similarity
            for (a, b), similarity in similarities.items()
            if may_be_small_crop(held[a].picture.size, held[b].picture.size, similarity, leads.get((a, b)))
        }
        leads |= self._leads(doubtful, held, Detail.FINE)
        views = self._threads.map(view_of, leads, leads.values())
        return {pair: view for pair, view in zip(leads, views, strict=True) if view}

    def _leads(
        self, similarities: Mapping[Pair, float], held: Mapping[Digest, Held], detail: Detail
    ) -> dict[Pair, Lead]:
        def survey_of(digest: Digest) -> bytes:
            make = partial(self._elsewhere, survey, held[digest].picture.preview, detail)
            return self._surveys.get((digest, detail), make)

        def leads_of(pairs: Sequence[Pair]) -> dict[Pair, Lead]:
            surveys = {end: survey_of(end) for end in {*chain(*pairs)}}
            return self._elsewhere(leads_among, {pair: similarities[pair] for pair in pairs}, surveys)

        # First, or two threads would each survey a picture that their pairs share.
        new = [end for end in {*chain(*similarities)} if (end, detail) not in self._surveys]
        list(self._threads.map(survey_of, new))
        return dict(ChainMap(*self._threads.map(leads_of, shared_out(list(similarities), _LEADS_AT_ONCE))))

    def _judge(self, views: Mapping[Pair, PairView], held: Mapping[Digest, Held]) -> list[Verdict]:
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

    def _with_evidence(self, verdicts: Sequence[Verdict], held: Mapping[Digest, Held]) -> Iterator[Verdict]:
        likely = [verdict for verdict in verdicts if verdict.derivative >= _WORTH_MEASURING]
        if len(likely) < core_count():  # as in a search, where someone is waiting: a core for each file
            list(self._threads.map(self._full, (held[end] for v in likely for end in (v.a, v.b))))
        return self._threads.map(lambda verdict: self._measured(verdict, held), verdicts)

    def _measured(self, verdict: Verdict, held: Mapping[Digest, Held]) -> Verdict:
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


def _read_in_full(held: Held) -> FullPicture:
    try:
        with held.open() as file:
            if digest_of(file) == _digest(held):
                return FullPicture.of(decode(file), held.picture.preview)
    except FileNotFoundError as error:
        raise FileChanged(_digest(held)) from error
    raise FileChanged(_digest(held))
