"""What every training run shares: seeded simulation on all cores, checkpoints, and the final file."""

import multiprocessing
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import save
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from tqdm import tqdm

from ..engine.networks.weights import Migration, Weights, load_into
from ..engine.runtime.cores import core_count
from ..engine.runtime.device import CPU, best_device, use_one_thread_per_call
from .photos import Photos

_SHARD = 25
_CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class Run:
    training: Photos
    held_out: Photos
    weights: Weights  # its folder receives the result
    work: Path  # simulated data and checkpoints, from which an interrupted run goes on
    seed: int
    effort: float  # scales both the amount of data and the number of steps
    left_out: frozenset[str] = frozenset()  # kinds of edit that the lineage networks must not see
    start: Weights | None = None  # to fine-tune

    def scaled(self, amount: int) -> int:
        return max(2, round(amount * self.effort))

    def simulate[T](self, name: str, make: Callable[[int, Generator], T], count: int) -> list[T]:
        """`make(index, rng)` for each index, whatever the number of cores, kept on disk in shards."""
        self.work.mkdir(parents=True, exist_ok=True)
        spans = [range(start, min(start + _SHARD, count)) for start in range(0, count, _SHARD)]
        shards = {self.work / f"{name}-{self.seed}-{span.start}-{span.stop}.pickle": span for span in spans}
        missing = {path: span for path, span in shards.items() if not path.exists()}
        # A fork would inherit torch's threads. Starting a process takes longer than a shard or two do.
        spawning = multiprocessing.get_context("spawn")
        with (
            ProcessPoolExecutor(core_count(), spawning, use_one_thread_per_call) as pool,
            threadpool_limits(1),
        ):
            write = partial(_write_shard, make, [self.seed, *name.encode()])
            written = (pool.map if len(missing) > 2 else map)(write, missing, missing.values())
            list(tqdm(written, f"Simulating {name}", len(missing), unit="shard", mininterval=5))
        return [example for path in shards for example in pickle.loads(path.read_bytes())]

    def load_start(self, name: str, network: nn.Module, migrate: Migration = dict) -> None:
        if self.start:
            load_into(network, self.start.trained(name), migrate)
            dict(network.named_buffers()).get("temperature", torch.ones(())).fill_(1)

    def fit(
        self,
        name: str,
        network: nn.Module,
        loss: Callable[[Generator], Tensor],
        steps: int,
        learning_rate: float,
        weight_decay: float,
    ) -> None:
        """Descend on `loss`, which draws its own batch."""
        self.work.mkdir(parents=True, exist_ok=True)
        network.to(best_device()).train()
        optimiser = torch.optim.AdamW(
            network.parameters(), learning_rate, weight_decay=weight_decay, fused=True
        )
        if self.start:
            learning_rate /= 5
        options = [name, self.seed, steps, *sorted(self.left_out), *["fine-tuned"] * bool(self.start)]
        checkpoint = self.work / f"{'-'.join(map(str, options))}.checkpoint"
        for step in _resumable_steps(name, steps, checkpoint, network, optimiser):
            torch.manual_seed(self.seed * steps + step)
            for group in optimiser.param_groups:
                group["lr"] = learning_rate * min((step + 1) / (0.05 * steps), 1) * (1 - step / steps)
            optimiser.zero_grad()
            loss(np.random.default_rng([self.seed, step])).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
        network.eval()

    def save(self, name: str, network: nn.Module, **metadata: str) -> None:
        self.weights.folder.mkdir(parents=True, exist_ok=True)
        tensors = {
            key: (value.half() if value.dim() > 1 else value).cpu().contiguous()
            for key, value in network.state_dict().items()
        }
        (self.weights.folder / f"{name}.safetensors").write_bytes(save(tensors, metadata or None))


def mixed_precision() -> torch.autocast:
    """In bfloat16 where the hardware has it. A CPU that emulates it is many times slower than in float32."""
    device = best_device()
    is_native = device != CPU or any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.autocast(device.type, torch.bfloat16, is_native)


def _write_shard[T](make: Callable[[int, Generator], T], seed: list[int], path: Path, span: range) -> None:
    examples = [make(index, np.random.default_rng([*seed, index])) for index in span]
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_bytes(pickle.dumps(examples))
    unfinished.replace(path)


def _resumable_steps(
    name: str, steps: int, checkpoint: Path, network: nn.Module, optimiser: torch.optim.Optimizer
) -> Iterator[int]:
    start, saved_at = 0, time.monotonic()
    if checkpoint.exists():
        start, network_state, optimiser_state = torch.load(checkpoint, map_location=best_device())
        network.load_state_dict(network_state)
        optimiser.load_state_dict(optimiser_state)
    for step in tqdm(range(start, steps), f"Training {name}", steps, initial=start, mininterval=5):
        yield step
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS or step + 1 == steps:
            unfinished = checkpoint.with_suffix(".unfinished")
            torch.save((step + 1, network.state_dict(), optimiser.state_dict()), unfinished)
            unfinished.replace(checkpoint)
            saved_at = time.monotonic()
