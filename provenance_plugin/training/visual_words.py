"""Clusters the training photographs' keypoints into the vocabulary of the keypoint index."""

from functools import partial

import faiss
import numpy as np
from numpy.random import Generator
from safetensors.numpy import save_file
from scipy.linalg import block_diag

from ..engine.registration.keypoints import Detail, find_keypoints
from ..engine.registration.patches import KEPT_IN_MIRROR, PATCH_WIDTH
from ..engine.retrieval.visual_words import CODE_BYTES, MIRROR, WORDS
from .chance import pick
from .photos import Photos, load_photo
from .run import Run

PHOTOGRAPHS = 800


def _patches(photos: Photos, index: int, rng: Generator) -> np.ndarray:
    return find_keypoints(load_photo(pick(rng, photos.all)).convert("L"), Detail.COARSE).patches.T


def train_words(run: Run) -> dict[str, float]:
    count = max(run.scaled(PHOTOGRAPHS), WORDS // 100)
    patches = np.concatenate(run.simulate("patches", partial(_patches, run.training), count))
    # Each patch stands for its mirror image too, so only one side of the mirror is clustered.
    widest = KEPT_IN_MIRROR + patches[:, KEPT_IN_MIRROR:].var(0).argmax()
    patches = np.where(patches[:, [widest]] < 0, patches * MIRROR, patches)
    clustering = faiss.Kmeans(PATCH_WIDTH, WORDS // 2, niter=12, seed=run.seed, min_points_per_centroid=1)
    squared_distances = clustering.train(patches)
    rng = np.random.default_rng(run.seed)
    halves = (KEPT_IN_MIRROR, PATCH_WIDTH - KEPT_IN_MIRROR)
    planes = block_diag(*(np.linalg.qr(rng.normal(size=(4 * CODE_BYTES, width)))[0].T for width in halves))
    tensors = {"centres": np.asarray(clustering.centroids, np.float16), "planes": planes.astype(np.float16)}
    save_file(tensors, run.weights.folder / "words.safetensors")
    return {"squared distance to the word": float(squared_distances / len(patches))}
