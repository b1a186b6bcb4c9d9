"""Finds the few candidate pairs that are worth viewing, mostly without reading their previews."""

import math
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain, product

from cachetools import LRUCache

from ..core.library import Candidates, Pair, PictureCache
from ..core.records import Digest
from ..runtime.cores import shared_out
from ..runtime.subprocesses import Caller
from .features import extract_features, unpack
from .keypoints import Detail
from .pair_view import RegistrationCandidates, propose_registrations
from .screen import may_be_negative, screened

_PAIRS_IN_ONE_CALL = 48
_RECENT_FEATURES = 2048  # about 80 MB
# A small crop resembles its original, but shares few of its coarse keypoints. In a large library
# every candidate resembles a picture that much, so only the nearest gets fine ones.
_SMALL_CROP = 0.5  # of the area
_LIKELY_SIMILARITY = 0.5
_TELLING_INLIERS = 8


class Registrar:
    def __init__(self, threads: Executor, elsewhere: Caller) -> None:
        self._threads, self._elsewhere = threads, elsewhere
        self._recent: LRUCache[tuple[Digest, Detail], bytes] = LRUCache(_RECENT_FEATURES)

    def leads(self, candidates: Candidates, held: PictureCache) -> dict[Pair, RegistrationCandidates | None]:
        """Leaves out the pairs that it could not look at, because a picture is no longer held."""
        leads = self._leads(candidates, held, Detail.COARSE)
        doubtful = held.among(
            pair
            for pair, lead in leads.items()
            if candidates[pair].is_nearest
            and candidates[pair].similarity > _LIKELY_SIMILARITY
            and not (lead and lead.registrations[0].inliers >= _TELLING_INLIERS)
        )
        areas = {pair: sorted(math.prod(held[end].picture.size) for end in pair) for pair in doubtful}
        crops = {pair: candidates[pair] for pair, (less, more) in areas.items() if less < _SMALL_CROP * more}
        finer = self._leads(crops, held, Detail.FINE)
        return leads | {pair: _with_rivals(lead, leads[pair]) for pair, lead in finer.items() if lead}

    def forget(self, digest: Digest) -> None:
        for key in product([digest], Detail):
            self._recent.pop(key, None)

    def _leads(
        self, candidates: Candidates, held: PictureCache, detail: Detail
    ) -> dict[Pair, RegistrationCandidates | None]:
        features = self._features({*chain(*candidates)}, held, detail)

        def leads_of(pairs: Sequence[Pair]) -> dict[Pair, RegistrationCandidates | None]:
            theirs = {end: features[end] for end in chain(*pairs)}
            return self._elsewhere(_register_pairs, {pair: candidates[pair] for pair in pairs}, theirs)

        pairs = [(a, b) for a, b in candidates if a in features and b in features]
        return dict(ChainMap(*self._threads.map(leads_of, shared_out(pairs, _PAIRS_IN_ONE_CALL))))

    def _features(
        self, digests: Collection[Digest], held: PictureCache, detail: Detail
    ) -> dict[Digest, bytes]:
        """The library stores the coarse ones, as each picture is a candidate for some sixteen others."""
        found = {
            digest: self._recent[digest, detail] for digest in digests if (digest, detail) in self._recent
        }
        if detail == Detail.COARSE:
            found |= held.library.features({*digests} - found.keys())
        previews = {
            digest: item.picture.preview for digest, item in held.some({*digests} - found.keys()).items()
        }
        made = self._threads.map(
            lambda preview: self._elsewhere(extract_features, preview, detail), previews.values()
        )
        new = dict(zip(previews, made, strict=True))
        if detail == Detail.COARSE and new:
            held.library.store_features(new)
        self._recent.update(((digest, detail), packed) for digest, packed in (found | new).items())
        return found | new


def _register_pairs(
    candidates: Candidates, features: Mapping[Digest, bytes]
) -> dict[Pair, RegistrationCandidates | None]:
    unpacked = {digest: unpack(packed) for digest, packed in features.items()}
    leads = {}
    for pair, (similarity, _) in candidates.items():
        (ours, our_thumbnail), (theirs, their_thumbnail) = (unpacked[end] for end in pair)
        lead = propose_registrations(
            ours, theirs, similarity, may_be_negative(our_thumbnail, their_thumbnail)
        )
        leads[pair] = lead and screened(lead, our_thumbnail, their_thumbnail)
    return leads


def _with_rivals(
    fine: RegistrationCandidates, coarse: RegistrationCandidates | None
) -> RegistrationCandidates:
    """A weak coarse registration may still be the right one."""
    by_keypoints = [found for found in coarse.registrations if found.inliers] if coarse else []
    return replace(fine, registrations=(*fine.registrations, *by_keypoints))
