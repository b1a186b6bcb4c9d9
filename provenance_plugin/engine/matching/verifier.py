"""The second stage: verdicts on pairs, and lineage evidence for those that are derivatives."""

import math
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from cachetools import LRUCache, cached

from ..decoding import LARGE_PIXELS, decode
from ..describing import vector_of
from ..errors import FileChanged
from ..files import digest_of
from ..hardware import best_device, core_count, infer
from ..library import Held, Pair
from ..lineage.evidence import FullPicture, measure
from ..networks.shots import SeparateShots
from ..networks.stccnn import STCCNN, network_inputs
from ..networks.weights import Weights, load_into
from ..preview import open_preview
from ..records import Digest, Verdict
from .pair_view import Landmarks, PairView, find_lead, view_pair
from .screening import Glance, may_be_negative, screened
from .shelf import Shelf

_BATCH = 512
_WORTH_MEASURING = 0.3  # the rest of a tree can still vouch for a pair that is this doubtful
_KEPT_LANDMARKS = 2 * _BATCH  # about 100 kB each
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
        self._shelf: Shelf[tuple[Landmarks, Glance]] = Shelf(_SHELVED_BYTES)
        # The condition makes a second thread wait for a result that the first is already computing.
        self._landmarks = cached(LRUCache(_KEPT_LANDMARKS), _digest, condition=threading.Condition())(
            lambda held: self._shelf.get(_digest(held), partial(_find_landmarks, held))
        )
        pixels: LRUCache[Digest, FullPicture] = LRUCache(_KEPT_PIXELS, _pixels_in_memory)
        self._full = cached(pixels, _digest, condition=threading.Condition())(_read_in_full)

    def verify(self, pairs: Sequence[Pair], held: Mapping[Digest, Held]) -> list[Verdict]:
        """Pairs that cannot be registered at all get no verdict."""
        verdicts = []
        for start in range(0, len(pairs), _BATCH):
            batch = [(held[a], held[b]) for a, b in pairs[start : start + _BATCH]]
            # First, or the threads would wait for each other on the picture that a run of pairs shares.
            list(
                self._threads.map(
                    self._landmarks, {_digest(end): end for pair in batch for end in pair}.values()
                )
            )
            looks = list(self._threads.map(lambda pair: self._look(*pair), batch))
            verdicts += [look for look in looks if isinstance(look, Verdict)]
            viewed = {pairs[start + at]: look for at, look in enumerate(looks) if isinstance(look, PairView)}
            judged = self._judge(viewed, held)
            likely = [verdict for verdict in judged if verdict.derivative >= _WORTH_MEASURING]
            if len(likely) == 1:  # as in a search, where someone is waiting: a core for each file
                list(self._threads.map(self._full, (held[likely[0].a], held[likely[0].b])))
            verdicts += self._threads.map(lambda verdict: self._with_evidence(verdict, held), judged)
        return verdicts

    def forget(self, digest: Digest) -> None:
        self._shelf.erase(digest)
        for function in (self._landmarks, self._full):
            function.cache.pop(digest, None)  # type: ignore[union-attr]

    def _look(self, a: Held, b: Held) -> Verdict | PairView | None:
        similarity = float(vector_of(a.picture) @ vector_of(b.picture))
        if a.picture.size == b.picture.size and similarity > 0.97 and self._same_pixels(a, b):
            return Verdict(_digest(a), _digest(b), derivative=1, same_scene=0, identical=True)
        (ours, our_glance), (theirs, their_glance) = self._landmarks(a), self._landmarks(b)
        lead = find_lead(ours, theirs, similarity, may_be_negative(our_glance, their_glance))
        if lead is None or (lead := screened(lead, our_glance, their_glance)) is None:
            return None
        view = view_pair(open_preview(a.picture.preview, "L"), open_preview(b.picture.preview, "L"), lead)
        return None if view is None or view.is_featureless else view

    def _same_pixels(self, a: Held, b: Held) -> bool:
        first, second = self._full(a), self._full(b)
        return first.decoded.whole and second.decoded.whole and first.pixel_digest == second.pixel_digest

    def _judge(self, views: Mapping[Pair, PairView], held: Mapping[Digest, Held]) -> list[Verdict]:
        if not views:
            return []
        rows = [
            network_inputs(self._network.trunk, view, [held[end].picture.preview for end in pair])
            for pair, view in views.items()
        ]
        # A GPU takes them all at once, and a CPU a share for each core.
        shares = 1 if self._device.type == "cuda" else min(len(rows), core_count())
        columns = (np.array_split(np.stack(column), shares) for column in zip(*rows, strict=True))
        logits = self._threads.map(partial(infer, self._network, self._device), *columns)
        probabilities = torch.cat(list(logits)).double().softmax(1).tolist()
        return [
            Verdict(*pair, derivative, same_scene, alignment=tuple(view.alignment.ravel().tolist()))
            for (pair, view), (_, same_scene, derivative) in zip(views.items(), probabilities, strict=True)
        ]

    def _with_evidence(self, verdict: Verdict, held: Mapping[Digest, Held]) -> Verdict:
        """The noise can turn a derivative into a separate shot, and never the reverse."""
        if verdict.derivative < _WORTH_MEASURING:
            return verdict
        a, b = self._full(held[verdict.a]), self._full(held[verdict.b])
        evidence = measure(a, b, np.reshape(verdict.alignment, (3, 3)))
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


def _find_landmarks(held: Held) -> tuple[Landmarks, Glance]:
    image = open_preview(held.picture.preview, "YCbCr")
    return Landmarks.of(image.getchannel("Y")), Glance.of(image)


def _read_in_full(held: Held) -> FullPicture:
    try:
        with held.open() as file:
            if digest_of(file) == _digest(held):
                return FullPicture.of(decode(file), held.picture.preview)
    except FileNotFoundError as error:
        raise FileChanged(_digest(held)) from error
    raise FileChanged(_digest(held))
