import os

import cv2
import threadpoolctl
import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use_one_thread_per_call() -> None:
    """We run one picture or pair on each core, which beats splitting each small operation across all."""
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    threadpoolctl.threadpool_limits(1)
