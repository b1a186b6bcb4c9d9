"""The steps from two previews to what ST-CCNN looks at. They run in subprocesses, so they need no torch."""

import math
import pickle
from collections.abc import Mapping

from ..library import Pair
from ..preview import open_preview
from ..records import Digest, Size
from .keypoints import Detail
from .pair_view import Landmarks, Lead, PairView, find_lead, view_pair
from .screening import Glance, may_be_negative, screened

_SMALL_CROP = 0.5  # of the area
_LIKELY_SIMILARITY = 0.45
_TELLING_INLIERS = 8


def survey(preview: bytes, detail: Detail) -> bytes:
    """All that `leads_among` needs of one picture, packed for the shelf: 50 to 100 kB."""
    image = open_preview(preview, "YCbCr", detail.size_for)
    return pickle.dumps((Landmarks.of(image.getchannel("Y"), detail), Glance.of(image)))


def leads_among(similarities: Mapping[Pair, float], surveys: Mapping[Digest, bytes]) -> dict[Pair, Lead]:
    """For the pairs that are worth viewing."""
    unpacked = {digest: pickle.loads(packed) for digest, packed in surveys.items()}
    leads = {}
    for pair, similarity in similarities.items():
        (ours, our_glance), (theirs, their_glance) = (unpacked[end] for end in pair)
        lead = find_lead(ours, theirs, similarity, may_be_negative(our_glance, their_glance))
        if lead and (lead := screened(lead, our_glance, their_glance)):
            leads[pair] = lead
    return leads


def may_be_small_crop(a: Size, b: Size, similarity: float, lead: Lead | None) -> bool:
    """Such a crop resembles its original, but shares few of its coarse keypoints."""
    smaller, larger = sorted(map(math.prod, (a, b)))
    inliers = lead.registrations[0].inliers if lead else 0
    return smaller < _SMALL_CROP * larger and similarity > _LIKELY_SIMILARITY and inliers < _TELLING_INLIERS


def view_previews(a: bytes, b: bytes, lead: Lead) -> PairView | None:
    view = view_pair(open_preview(a, "L"), open_preview(b, "L"), lead)
    return None if view is None or view.is_featureless else view
