"""The stages that Provenance ships."""

from concurrent.futures import ThreadPoolExecutor

import torch

from .lineage.follow_up import LikeliestParents
from .networks.weights import Weights
from .protocols import Stages
from .registration.features import SiftExtractor
from .registration.registrar import KeypointRegistrar
from .retrieval.describer import Describer
from .retrieval.retriever import DescriptorsAndKeypoints
from .runtime.cores import core_count
from .runtime.device import use_one_thread_per_call
from .runtime.subprocesses import Subprocesses
from .verification.verifier import STCCNNVerifier


def default_stages(weights: Weights, device: torch.device) -> Stages:
    """Call it in the process that will use them: threads and a CUDA context do not survive a fork."""
    use_one_thread_per_call()
    threads = ThreadPoolExecutor(core_count(), "provenance", use_one_thread_per_call)
    in_subprocess = Subprocesses().call
    return Stages(
        threads,
        Describer(weights, device, threads),
        SiftExtractor(threads, in_subprocess),
        DescriptorsAndKeypoints(weights, device, threads),
        KeypointRegistrar(threads, in_subprocess),
        STCCNNVerifier(weights, device, threads, in_subprocess),
        LikeliestParents(weights, threads, in_subprocess),
    )
