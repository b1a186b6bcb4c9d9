"""Each check gives what it found, or raises what is wrong."""

import io
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..core.errors import ProvenanceError
from ..core.library import Candidate, PictureCache, pair_of
from ..core.records import DeviceChoice
from ..folder import FolderLibrary, analyze_folder
from ..media.preview import open_preview
from ..media.read import read
from ..networks.descriptor import DIMENSIONS
from ..networks.weights import Weights
from ..result import as_json
from ..retrieval.index import DescriptorIndex
from ..runtime.device import CPU, best_device, why_no_gpu
from ..stages import Engine
from . import samples

_EXTRAS = {"JPEG XL": ("pillow_jxl", "jxl"), "RAW": ("rawpy", "raw")}
_MOST_DECODING_ERROR = 12  # grey levels; another picture is off by about 50
_MOST_SCORE_DIFFERENCE = 0.01
_TIMED_ROUNDS = 5


class Diagnosis:
    def __init__(self, weights: Weights, choice: DeviceChoice) -> None:
        self._choice = choice
        self._engine = cache(lambda device: Engine(weights, device=device))
        self._result = cache(self._analyse)

    def checks(self) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "weights", self._weights
        yield "decoders", check_decoders
        yield "device", self._device
        yield "index", lambda: check_index(CPU)
        yield "results on the CPU", partial(self._results, DeviceChoice.CPU)
        if self._choice != DeviceChoice.CPU and torch.cuda.is_available():
            yield "index on the GPU", lambda: check_index(best_device())
            yield "results on the GPU", partial(self._results, DeviceChoice.CUDA)
            yield "CPU against GPU", self._agreement

    def _weights(self) -> str:
        engine = self._engine(DeviceChoice.CPU)
        engine.warm_up()
        return f"version {engine.version}"

    def _device(self) -> str:
        if best_device(self._choice) != CPU:
            return f"CUDA {torch.version.cuda}. {self._engine(DeviceChoice.CUDA).where_it_runs()}"
        return "the CPU, as asked" if self._choice == DeviceChoice.CPU else f"the CPU, as {why_no_gpu()}"

    def _analyse(self, device: DeviceChoice) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            for name, file in samples.family().items():
                Path(folder, name).write_bytes(file)
            return as_json(analyze_folder(Path(folder), self._engine(device))[0])

    def _results(self, device: DeviceChoice) -> str:
        parents = {image["path"]: image["parent"] for image in self._result(device)["images"]}
        if parents != samples.PARENTS:
            raise ProvenanceError(f"the parents should be {samples.PARENTS}, and are {parents}")
        return f"the right forest, at {_pairs_a_second(self._engine(device)):.0f} verified pairs a second"

    def _agreement(self) -> str:
        ours, theirs = (
            {(match["a"], match["b"]): match["score"] for match in self._result(device)["matches"]}
            for device in (DeviceChoice.CPU, DeviceChoice.CUDA)
        )
        difference = max(abs(ours.get(pair, 0) - theirs.get(pair, 0)) for pair in ours | theirs)
        if difference > _MOST_SCORE_DIFFERENCE:
            raise ProvenanceError(f"their scores differ by up to {difference:.3f}")
        return f"the same matches, with scores within {difference:.4f}"


def check_decoders() -> str:
    picture, broken = samples.drawn(0).reduce(2), []
    for name, encode in samples.ENCODERS.items():
        try:
            reading = read(io.BytesIO(encode(picture)), "")
            preview = (reading.cover or reading.pictures[0].picture).preview
            seen = np.asarray(open_preview(preview, "RGB").resize(picture.size), float)
            if np.abs(seen - np.asarray(picture)).mean() > _MOST_DECODING_ERROR:
                broken.append(f"{name} gives other pixels")
        except Exception as error:  # Decoders raise all sorts.
            broken.append(f"{name}: {error!r}")
    if broken:
        raise ProvenanceError("; ".join(broken))
    extras = (
        f"{name} is installed" if find_spec(module) else f"{name} needs the [{extra}] extra"
        for name, (module, extra) in _EXTRAS.items()
    )
    return "; ".join([f"read {', '.join(samples.ENCODERS)}", *extras])


def check_index(device: torch.device) -> str:
    vectors = np.random.default_rng(0).normal(size=(20_000, DIMENSIONS))
    rows = [row.tobytes() for row in (vectors / np.linalg.norm(vectors, axis=1)[:, None]).astype(np.float16)]
    index, asked = DescriptorIndex(device), range(0, len(rows), 200)
    index.add(range(len(rows)), rows)
    found = index.search([rows[at] for at in asked], lambda ids: {at: (str(at), rows[at]) for at in ids})
    if missed := sum(str(at) not in near for at, near in zip(asked, found, strict=True)):
        raise ProvenanceError(f"it missed {missed} of {len(asked)} descriptors")
    return f"it found all {len(asked)} descriptors among {len(rows):,}"


def _pairs_a_second(engine: Engine) -> float:
    """Registration, ST-CCNN and the evidence for lineage together, on a picture and its copies."""
    library, files = FolderLibrary(engine), samples.family()
    digests, _ = library.read({name: partial(io.BytesIO, file) for name, file in files.items()})
    copies = [digest for name, digest in digests.items() if name != "other.jpg"]
    pairs = {pair_of(a, b): Candidate(0.9, is_nearest=True) for a in copies for b in copies if a < b}
    start = time.perf_counter()
    verified = sum(len(engine.verify(pairs, PictureCache(library))) for _ in range(_TIMED_ROUNDS))
    return verified / (time.perf_counter() - start)
