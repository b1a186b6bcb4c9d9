"""Shortlists by two indexes: descriptors find what looks alike, and keypoints what shares a part."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from itertools import chain

import numpy as np
import torch

from ..core.library import Candidate, Library
from ..core.records import Digest, Picture, file_key
from ..networks.weights import Weights
from ..registration.features import FeatureExtractor, unpack
from ..registration.keypoints import Detail
from ..runtime.cores import shared_out
from .candidates import Shortlist
from .describer import vector_of
from .same_view import SameViews
from .visual_words import Vocabulary

_PROBES = 5  # A keypoint is stored in its nearest word, and looked for in this many.
_PICTURES_IN_A_BATCH = 16
_MOST_VOTED, _VOTED_IN_A_CROWD = 6, 2
_VOTES_OF_A_COPY = 400  # More such neighbours than `_MOST_VOTED` are a crowd of versions.


class DescriptorsAndKeypoints:
    def __init__(self, weights: Weights, device: torch.device, threads: Executor) -> None:
        self.version = weights.postings_version()
        self._vocabulary, self._threads = Vocabulary(weights.trained("words"), device), threads
        self._same_views = SameViews()

    def shortlists(
        self, pictures: Sequence[Picture], library: Library, extractor: FeatureExtractor
    ) -> list[Shortlist]:
        """Also adds the pictures to the library's keypoint index, so that later ones find them."""
        features = _features_of(list(filter(_is_still, pictures)), library, extractor)
        voted = self._voted(features, library)
        neighbours = dict(zip((one.digest for one in pictures), library.neighbours(pictures), strict=True))
        same_views = self._same_views.among(features, neighbours, library)
        far = library.fetch({other for own in voted for other in voted[own] if other not in neighbours[own]})

        def shortlist(picture: Picture) -> Shortlist:
            near, first = neighbours[picture.digest], {}
            if other := same_views.get(picture.digest):
                first[other] = Candidate(near[other], is_nearest=False)
            for other in voted.get(picture.digest, ()):
                if other in near or other in far:
                    similarity = near.get(other) or float(vector_of(picture) @ vector_of(far[other].picture))
                    first[other] = Candidate(similarity, is_nearest=True, is_voted=True)
            return Shortlist(picture.digest, near, first)

        return list(map(shortlist, pictures))

    def _voted(self, features: Mapping[Digest, bytes], library: Library) -> dict[Digest, list[Digest]]:
        batches = shared_out(list(features.values()), _PICTURES_IN_A_BATCH)
        postings = dict(zip(features, chain(*self._threads.map(self._postings, batches)), strict=True))
        library.store_postings({digest: rows[0].tobytes() for digest, rows in postings.items()})
        votes = library.votes([rows.tobytes() for rows in postings.values()])
        return {digest: _most_voted(digest, found) for digest, found in zip(features, votes, strict=True)}

    def _postings(self, batch: Sequence[bytes]) -> list[np.ndarray]:
        return self._vocabulary.postings([unpack(packed)[0].keypoints for packed in batch], _PROBES)


def _is_still(picture: Picture) -> bool:
    """The keypoints of pages and frames are mostly of their text, or the same thousands of times over."""
    return picture.locator.seconds is None and (
        picture.locator.page is None or picture.locator.region is not None
    )


def _features_of(
    pictures: Sequence[Picture], library: Library, extractor: FeatureExtractor
) -> Mapping[Digest, bytes]:
    stored = library.features([picture.digest for picture in pictures])
    lacking = {picture.digest: picture.preview for picture in pictures if picture.digest not in stored}
    new = dict(zip(lacking, extractor.extract(list(lacking.values()), Detail.COARSE), strict=True))
    if new:
        library.store_features(new)
    return {**stored, **new}


def _most_voted(digest: Digest, votes: Mapping[Digest, int]) -> list[Digest]:
    ranked = sorted((-count, other) for other, count in votes.items() if file_key(other) != file_key(digest))
    is_in_a_crowd = len(ranked) > _MOST_VOTED and -ranked[_MOST_VOTED][0] >= _VOTES_OF_A_COPY
    return [other for _, other in ranked[: _VOTED_IN_A_CROWD if is_in_a_crowd else _MOST_VOTED]]
