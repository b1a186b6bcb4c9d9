"""Locally scaled spectral clustering (Zelnik-Manor and Perona, 2004), for a cut in two."""

import numpy as np

_NEIGHBOUR = 3  # whose distance sets a file's own scale


def spectral_order(distances: np.ndarray) -> np.ndarray:
    """(N, N), infinite where there is no link -> the files in an order that keeps each cluster together."""
    nearest = np.sort(distances, axis=1)[:, :_NEIGHBOUR]
    scales = np.where(np.isfinite(nearest), nearest, 1).max(1)
    affinity = np.exp(-(distances**2) / np.outer(scales, scales)) + 1e-9
    weights = affinity.sum(1) ** -0.5
    second = np.linalg.eigh(affinity * np.outer(weights, weights)).eigenvectors[:, -2] * weights
    return np.argsort(second.round(9), kind="stable")
