"""Shortlists by two indexes: descriptors find what looks alike, and keypoints what shares a part."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor

import numpy as np

from ..core.library import Library
from ..core.records import Digest, Picture, file_key
from ..networks.weights import Weights
from ..registration.features import FeatureExtractor, unpack
from ..registration.keypoints import Detail
from .candidates import Shortlist
from .describer import vector_of
from .visual_words import Vocabulary

_PROBES = 3  # A keypoint is stored in its nearest word, and looked for in this many.
_MOST_VOTED = 6
_VOTES_OF_A_COPY = 400  # With more such neighbours than `_MOST_VOTED`, descriptors sample the family better.


class DescriptorsAndKeypoints:
    def __init__(self, weights: Weights, threads: Executor) -> None:
        self.version = weights.postings_version()
        self._vocabulary, self._threads = Vocabulary(weights.trained("words")), threads

    def shortlists(
        self, pictures: Sequence[Picture], library: Library, extractor: FeatureExtractor
    ) -> list[Shortlist]:
        """Also adds the pictures to the library's keypoint index, so that later ones find them."""
        by_keypoints = self._voted(list(filter(_is_still, pictures)), library, extractor)
        voted = [by_keypoints.get(picture.digest, []) for picture in pictures]
        neighbours = library.neighbours(pictures)
        far = library.fetch(
            {
                other
                for near, others in zip(neighbours, voted, strict=True)
                for other in others
                if other not in near
            }
        )

        def shortlist(picture: Picture, near: Mapping[Digest, float], others: Sequence[Digest]) -> Shortlist:
            similarities = {
                other: near[other]
                if other in near
                else float(vector_of(picture) @ vector_of(far[other].picture))
                for other in others
                if other in near or other in far
            }
            return Shortlist(picture.digest, near, similarities)

        return list(map(shortlist, pictures, neighbours, voted, strict=True))

    def _voted(
        self, pictures: Sequence[Picture], library: Library, extractor: FeatureExtractor
    ) -> dict[Digest, list[Digest]]:
        features, digests = (
            _features_of(pictures, library, extractor),
            [picture.digest for picture in pictures],
        )
        postings = list(self._threads.map(self._postings, (features[digest] for digest in digests)))
        library.store_postings(
            {digest: rows[0].tobytes() for digest, rows in zip(digests, postings, strict=True)}
        )
        votes = library.votes([rows.tobytes() for rows in postings])
        return dict(zip(digests, map(_most_voted, pictures, votes, strict=True), strict=True))

    def _postings(self, features: bytes) -> np.ndarray:
        return self._vocabulary.postings(unpack(features)[0].keypoints, _PROBES)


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


def _most_voted(picture: Picture, votes: Mapping[Digest, int]) -> list[Digest]:
    ranked = sorted(
        (-count, other) for other, count in votes.items() if file_key(other) != file_key(picture.digest)
    )
    is_in_a_crowd = len(ranked) > _MOST_VOTED and -ranked[_MOST_VOTED][0] >= _VOTES_OF_A_COPY
    return [] if is_in_a_crowd else [other for _, other in ranked[:_MOST_VOTED]]
