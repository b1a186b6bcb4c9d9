"""Finds the few candidate pairs that are worth viewing, mostly without reading their previews."""

import math
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain, product

from cachetools import LRUCache

from ..cores import shared_out
from ..library import Fetched, Pair
from ..records import Digest
from ..subprocesses import Caller
from .candidates import Candidates
from .keypoints import Detail
from .pair_view import Lead, find_lead
from .screening import may_be_negative, screened
from .surveys import survey, unpack

_PAIRS_IN_ONE_CALL = 48
_RECENT_SURVEYS = 2048  # about 80 MB
# A small crop resembles its original, but shares few of its coarse keypoints. In a large library
# every candidate resembles a picture that much, so only the nearest gets fine ones.
_SMALL_CROP = 0.5  # of the area
_LIKELY_SIMILARITY = 0.5
_TELLING_INLIERS = 8


class LeadFinder:
    def __init__(self, threads: Executor, elsewhere: Caller) -> None:
        self._threads, self._elsewhere = threads, elsewhere
        self._recent: LRUCache[tuple[Digest, Detail], bytes] = LRUCache(_RECENT_SURVEYS)

    def leads(self, candidates: Candidates, held: Fetched) -> dict[Pair, Lead | None]:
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

    def _leads(self, candidates: Candidates, held: Fetched, detail: Detail) -> dict[Pair, Lead | None]:
        surveys = self._surveys({*chain(*candidates)}, held, detail)

        def leads_of(pairs: Sequence[Pair]) -> dict[Pair, Lead | None]:
            theirs = {end: surveys[end] for end in chain(*pairs)}
            return self._elsewhere(_leads_among, {pair: candidates[pair] for pair in pairs}, theirs)

        pairs = [(a, b) for a, b in candidates if a in surveys and b in surveys]
        return dict(ChainMap(*self._threads.map(leads_of, shared_out(pairs, _PAIRS_IN_ONE_CALL))))

    def _surveys(self, digests: Collection[Digest], held: Fetched, detail: Detail) -> dict[Digest, bytes]:
        """The library stores the coarse ones, as each picture is a candidate for some sixteen others."""
        found = {
            digest: self._recent[digest, detail] for digest in digests if (digest, detail) in self._recent
        }
        if detail == Detail.COARSE:
            found |= held.library.surveys({*digests} - found.keys())
        previews = {
            digest: item.picture.preview for digest, item in held.some({*digests} - found.keys()).items()
        }
        made = self._threads.map(lambda preview: self._elsewhere(survey, preview, detail), previews.values())
        new = dict(zip(previews, made, strict=True))
        if detail == Detail.COARSE and new:
            held.library.keep_surveys(new)
        self._recent.update(((digest, detail), packed) for digest, packed in (found | new).items())
        return found | new


def _leads_among(candidates: Candidates, surveys: Mapping[Digest, bytes]) -> dict[Pair, Lead | None]:
    unpacked = {digest: unpack(packed) for digest, packed in surveys.items()}
    leads = {}
    for pair, (similarity, _) in candidates.items():
        (ours, our_glance), (theirs, their_glance) = (unpacked[end] for end in pair)
        lead = find_lead(ours, theirs, similarity, may_be_negative(our_glance, their_glance))
        leads[pair] = lead and screened(lead, our_glance, their_glance)
    return leads


def _with_rivals(fine: Lead, coarse: Lead | None) -> Lead:
    """A weak coarse registration may still be the right one."""
    by_keypoints = [found for found in coarse.registrations if found.inliers] if coarse else []
    return replace(fine, registrations=(*fine.registrations, *by_keypoints))
