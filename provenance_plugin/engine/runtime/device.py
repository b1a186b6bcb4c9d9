"""Chooses the device, and runs networks on it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import cv2
import numpy as np
import threadpoolctl
import torch

from ..core.errors import NoGpu
from ..core.records import DeviceChoice
from .cores import shared_out

CPU = torch.device("cpu")
_CPU_BATCH = 16  # Below this, single-threaded torch takes a slower path for 1 x 1 convolutions.
_GPU_BATCH = 256


def best_device(choice: DeviceChoice = DeviceChoice.AUTO) -> torch.device:
    if choice != DeviceChoice.CPU and torch.cuda.is_available():
        return torch.device("cuda")
    if choice == DeviceChoice.CUDA:
        raise NoGpu(f"A GPU was asked for, but {why_no_gpu()}.")
    return CPU


def why_no_gpu() -> str:
    if torch.backends.cuda.is_built():
        return "CUDA finds no device; check the driver, and that the container is given the GPU"
    return f"torch {torch.__version__} was built without CUDA"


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


def infer_rows(
    network: Callable[..., torch.Tensor],
    device: torch.device,
    rows: Sequence[Sequence[np.ndarray]],
    threads: Executor,
) -> torch.Tensor:
    """Each row holds one example's arguments. Every core takes small batches, and a GPU takes large ones."""

    def run(batch: Sequence[Sequence[np.ndarray]]) -> torch.Tensor:
        return infer(network, device, *map(np.stack, zip(*batch, strict=True)))

    if device == CPU:
        return torch.cat(list(threads.map(run, shared_out(rows, _CPU_BATCH))))
    return torch.cat([run(rows[start : start + _GPU_BATCH]) for start in range(0, len(rows), _GPU_BATCH)])
