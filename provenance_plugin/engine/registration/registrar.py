"""Aligns candidate pairs. Most are dismissed by their local features, without reading their previews."""

import math
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain, product

from cachetools import LRUCache

from ..core.library import Candidates, Pair, PictureCache
from ..core.records import Digest
from ..runtime.cores import shared_out
from ..runtime.subprocesses import Caller
from .features import FeatureExtractor, unpack
from .keypoints import Detail
from .pair_view import PairView, RegistrationCandidates, propose_registrations, view_previews
from .screen import may_be_negative, screened

Proposals = dict[Pair, RegistrationCandidates | None]

_PAIRS_IN_ONE_CALL = 48
_VIEWS_AT_ONCE = 512  # about 15 MB
_RECENT_FEATURES = 2048  # about 80 MB
# A small crop resembles its original, but shares few of its coarse keypoints. In a large library
# every candidate resembles a picture that much, so only the nearest gets fine ones.
_SMALL_CROP = 0.5  # of the area
_LIKELY_SIMILARITY = 0.55
_TELLING_INLIERS = 8


class KeypointRegistrar:
    def __init__(self, threads: Executor, in_subprocess: Caller) -> None:
        self._threads, self._in_subprocess = threads, in_subprocess
        self._recent: LRUCache[tuple[Digest, Detail], bytes] = LRUCache(_RECENT_FEATURES)

    def register(
        self, candidates: Candidates, files: PictureCache, extractor: FeatureExtractor
    ) -> Iterator[Mapping[Pair, PairView | None]]:
        """Leaves out the pairs that it could not look at, because a picture is no longer held."""
        proposals = self._propose(candidates, files, extractor, Detail.COARSE)
        crops = _small_parts(candidates, proposals, files)
        finer = self._propose(crops, files, extractor, Detail.FINE)
        proposals |= {pair: _with_rivals(found, proposals[pair]) for pair, found in finer.items() if found}
        # With a distant neighbour that has no votes, a few keypoints that agree do so by chance.
        promising = {
            pair: found
            for pair, found in proposals.items()
            if found and (candidates[pair].is_nearest or not found.only_in_part)
        }
        yield {pair: None for pair in proposals if pair not in promising}

        def view_of(pair: Pair) -> PairView | None:
            a, b = (files[end].picture.preview for end in pair)
            view = self._in_subprocess(view_previews, a, b, promising[pair])
            return replace(view, is_nearest=candidates[pair].is_nearest) if view else None

        pairs = files.among(promising)
        for start in range(0, len(pairs), _VIEWS_AT_ONCE):
            batch = pairs[start : start + _VIEWS_AT_ONCE]
            yield dict(zip(batch, self._threads.map(view_of, batch), strict=True))

    def forget(self, digest: Digest) -> None:
        for key in product([digest], Detail):
            self._recent.pop(key, None)

    def _propose(
        self, candidates: Candidates, files: PictureCache, extractor: FeatureExtractor, detail: Detail
    ) -> Proposals:
        features = self._features({*chain(*candidates)}, files, extractor, detail)

        def propose(pairs: Sequence[Pair]) -> Proposals:
            theirs = {end: features[end] for end in chain(*pairs)}
            return self._in_subprocess(_register_pairs, {pair: candidates[pair] for pair in pairs}, theirs)

        pairs = [(a, b) for a, b in candidates if a in features and b in features]
        return dict(ChainMap(*self._threads.map(propose, shared_out(pairs, _PAIRS_IN_ONE_CALL))))

    def _features(
        self, digests: Collection[Digest], files: PictureCache, extractor: FeatureExtractor, detail: Detail
    ) -> dict[Digest, bytes]:
        """The library stores the coarse ones, as any picture can be a candidate for later ones."""
        found = {
            digest: self._recent[digest, detail] for digest in digests if (digest, detail) in self._recent
        }
        if detail == Detail.COARSE:
            found |= files.library.features({*digests} - found.keys())
        lacking = files.some({*digests} - found.keys())
        made = extractor.extract([file.picture.preview for file in lacking.values()], detail)
        new = dict(zip(lacking, made, strict=True))
        if detail == Detail.COARSE and new:
            files.library.store_features(new)
        self._recent.update(((digest, detail), packed) for digest, packed in (found | new).items())
        return found | new


def _register_pairs(candidates: Candidates, features: Mapping[Digest, bytes]) -> Proposals:
    unpacked = {digest: unpack(packed) for digest, packed in features.items()}
    proposals = {}
    for pair, candidate in candidates.items():
        (ours, our_thumbnail), (theirs, their_thumbnail) = (unpacked[end] for end in pair)
        negative = may_be_negative(our_thumbnail, their_thumbnail)
        found = propose_registrations(ours, theirs, candidate.similarity, negative)
        proposals[pair] = found and screened(found, our_thumbnail, their_thumbnail)
    return proposals


def _small_parts(candidates: Candidates, coarse: Proposals, files: PictureCache) -> Candidates:
    """The pairs that deserve a second try, with finer keypoints."""
    doubtful = files.among(
        pair
        for pair, found in coarse.items()
        if candidates[pair].is_nearest
        and (candidates[pair].is_voted or candidates[pair].similarity > _LIKELY_SIMILARITY)
        and not (found and found.registrations[0].inliers >= _TELLING_INLIERS)
    )
    areas = {pair: sorted(math.prod(files[end].picture.size) for end in pair) for pair in doubtful}
    return {
        pair: candidates[pair]
        for pair, (less, more) in areas.items()
        if candidates[pair].is_voted or less < _SMALL_CROP * more
    }


def _with_rivals(
    fine: RegistrationCandidates, coarse: RegistrationCandidates | None
) -> RegistrationCandidates:
    """A weak coarse registration may still be the right one."""
    by_keypoints = [found for found in coarse.registrations if found.inliers] if coarse else []
    return replace(fine, registrations=(*fine.registrations, *by_keypoints))
