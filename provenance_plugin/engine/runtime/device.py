from collections.abc import Callable

import cv2
import numpy as np
import threadpoolctl
import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def use_one_thread_per_call() -> None:
    """We run one picture or pair on each core, which beats splitting each small operation across all."""
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    threadpoolctl.threadpool_limits(1)


def infer(network: Callable[..., torch.Tensor], device: torch.device, *batch: np.ndarray) -> torch.Tensor:
    """In half precision on a GPU. A batch that does not fit its memory is split until it does."""
    try:
        with torch.inference_mode(), torch.autocast(device.type, torch.float16, device.type == "cuda"):
            return network(*(torch.from_numpy(column).to(device) for column in batch)).float().cpu()
    except torch.OutOfMemoryError:
        if len(batch[0]) == 1:
            raise
    # Out here the error is gone, and with it the tensors that its traceback held.
    halves = zip(*(np.array_split(column, 2) for column in batch), strict=True)
    return torch.cat([infer(network, device, *half) for half in halves])
