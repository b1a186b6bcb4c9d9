"""The phylogeny paper's method: depth labels from a graph network, then links by PRNU (its Algorithm 2)."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from ...core.records import MethodName, Picture
from ...evidence.prnu import enhanced_prnu
from ...media.preview import open_preview
from ...networks.depth import DEPTH_NETWORKS, SIDE, squared_distances
from ...networks.weights import Weights, load_into
from ...retrieval.describer import vector_of
from .base import Evidence, Method, TreeScores
from .spectral import spectral_clusters


def pixels_and_prnu(images: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray]:
    """Each (N, D), from the pictures at the paper's size and with no registration."""
    greys = [np.asarray(image.convert("L").resize((SIDE, SIDE)), np.float32) for image in images]
    return np.stack([grey.ravel() / 255 for grey in greys]), np.stack([enhanced_prnu(grey) for grey in greys])


def clustering_features(pictures: Sequence[Picture]) -> list[np.ndarray]:
    """Our descriptor stands in for the paper's face descriptor."""
    return [np.stack([vector_of(picture) for picture in pictures]), *_features(pictures)]


def _features(pictures: Sequence[Picture]) -> tuple[np.ndarray, np.ndarray]:
    return pixels_and_prnu([open_preview(picture.preview, "L") for picture in pictures])


class PaperMethod(Method):
    def __init__(self, name: MethodName, weights: Weights) -> None:
        self._network = DEPTH_NETWORKS[name]()
        load_into(self._network, weights.trained(name))

    def split(self, family: Sequence[Picture]) -> Sequence[int]:
        return spectral_clusters(clustering_features(family))

    @torch.no_grad()
    def score(self, tree: Sequence[Picture], evidence: Evidence) -> TreeScores:
        pixels, prnu = (torch.from_numpy(rows) for rows in _features(tree))
        depths = self._network(pixels[None], prnu[None]).argmax(1).numpy()
        return TreeScores.of_tree(*link_by_depth(depths, squared_distances(prnu).numpy()), evidence)


def with_one_root(depths: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each file's corrected depth, and its rank as a root. `distances` is (N, N), between PRNU."""
    # Of the shallowest files, the root is the one whose noise is furthest from all the others'.
    ranking = np.lexsort((-distances.sum(1), depths))
    corrected = np.maximum(depths - depths.min(), 1)
    corrected[ranking[0]] = 0
    return corrected, ranking.argsort()


def link_by_depth(depths: np.ndarray, distances: np.ndarray) -> tuple[list[int | None], np.ndarray]:
    """Each file's parent, and its rank as a root."""
    corrected, root_ranks = with_one_root(depths, distances)
    parents: list[int | None] = []
    for child, depth in enumerate(corrected):
        above = np.flatnonzero(corrected == corrected[corrected < depth].max(initial=-1))
        parents.append(int(above[distances[child, above].argmin()]) if len(above) else None)
    return parents, root_ranks
