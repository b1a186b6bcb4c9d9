"""Runs a peer on a folder: `python peers.py imagededup|pdq FOLDER`. Prints the seconds spent describing.

It imports nothing of ours, so that it can run in an environment with its own torch.
"""

import os
import sys
import time
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image


def imagededup(folder: Path) -> tuple[float, np.ndarray]:
    """Its CNN method and default architecture. The weights are the hub's, where ours come from too."""
    import timm
    from imagededup.methods import CNN
    from imagededup.utils import CustomModel
    from imagededup.utils.models import MobilenetV3
    from torch import nn

    trunk: Any = timm.create_model("mobilenetv3_small_100.lamb_in1k", pretrained=True).eval()
    up_to_pooling = nn.Sequential(trunk.conv_stem, trunk.bn1, trunk.blocks, trunk.global_pool, nn.Flatten())
    method = CNN(verbose=False, model_config=CustomModel("mobilenet", up_to_pooling, MobilenetV3.transform))
    start = time.perf_counter()
    described = method.encode_images(folder, num_enc_workers=os.cpu_count())
    return time.perf_counter() - start, np.stack(list(described.values()))


def _pdq_hash(path: Path) -> np.ndarray:
    import pdqhash

    with Image.open(path) as image:
        image.thumbnail((512, 512))
        return 2.0 * pdqhash.compute(np.asarray(image.convert("RGB")))[0] - 1


def pdq(folder: Path) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    with Pool() as pool:
        hashes = pool.map(_pdq_hash, sorted(folder.iterdir()))
    return time.perf_counter() - start, np.stack(hashes)


if __name__ == "__main__":
    describing, vectors = {"imagededup": imagededup, "pdq": pdq}[sys.argv[1]](Path(sys.argv[2]))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    print(np.count_nonzero(np.triu(vectors @ vectors.T, 1) > 0.9), "pairs")
    print(describing)
