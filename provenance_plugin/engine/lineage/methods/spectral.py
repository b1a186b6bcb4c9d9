"""The phylogeny paper's Algorithm 1, and the conventional spectral clustering that it is measured against."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.sparse.csgraph import laplacian

_ETA = 0.7
_SMALLEST_SPLIT = 4  # below this, thresholding at each row's median leaves no graph to speak of


def spectral_clusters(features: Sequence[np.ndarray], locally_scaled: bool = True) -> list[int]:
    """Each of `features` is (N, D): descriptors, PRNU, pixels. Gives a cluster number for each row."""
    if len(features[0]) < _SMALLEST_SPLIT:
        return [0] * len(features[0])
    similarity = np.exp(-sum(_scaled_distances(rows, locally_scaled) for rows in features))
    linked = similarity > np.median(similarity, axis=1, keepdims=True)
    # The paper takes the small eigenvalues of the normalised affinity; it is the Laplacian's that it means.
    values, vectors = np.linalg.eigh(laplacian((linked | linked.T).astype(float), normed=True))
    embedding = vectors[:, values < _ETA]
    return vq(embedding, kmeans(embedding, embedding.shape[1], rng=0)[0])[0].tolist()


def _scaled_distances(rows: np.ndarray, locally_scaled: bool) -> np.ndarray:
    unit = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
    distances = (1 - unit @ unit.T).clip(min=0).astype(float)
    if not locally_scaled:
        return distances**2 / (distances.var() + 1e-9)
    bandwidth = distances.mean() + 1e-6
    density = np.exp(-0.5 * (distances / bandwidth) ** 2).mean(1) / (bandwidth * np.sqrt(2 * np.pi))
    return distances**2 / np.outer(density, density)
