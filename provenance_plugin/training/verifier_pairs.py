"""The pairs in simulated scenes, as each of ST-CCNN's trunks would be given them."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..engine.core.errors import UnreadablePicture
from ..engine.core.records import TrunkName
from ..engine.media.preview import open_preview
from ..engine.media.read import reduce
from ..engine.networks.stccnn import Inputs, network_inputs, whole_input
from ..engine.registration.pair_view import LocalFeatures, PairView, merit, propose_registrations, view_pair
from ..engine.runtime.cores import core_count
from ..engine.runtime.device import best_device
from .lookalikes import find_lookalikes
from .photos import Photos
from .run import Run
from .scenes import Scene, SceneMaker
from .tables import Label, LabelledPair

SCENES = 9000


@dataclass(frozen=True)
class Example:
    kind: str  # of scene: the name of the `SceneMaker` method that made it
    label: Label
    previews: tuple[bytes, bytes]
    registered: Inputs | None  # None if the engine could not align the two
    is_misregistered: bool  # It would teach the network to accept what does not agree.


class PairSet:
    """Those of the examples that a trunk can be given, on the device."""

    def __init__(self, examples: Sequence[Example], trunk: TrunkName) -> None:
        self.is_given = np.array([bool(e.registered) or trunk != TrunkName.COMPACT for e in examples])
        given = [example for example, is_given in zip(examples, self.is_given, strict=True) if is_given]
        self.labels = _stacked([np.array(example.label) for example in given])
        self._wholes: Tensor | None = None
        if trunk == TrunkName.COMPACT:
            self._columns = list(map(_stacked, zip(*(e.registered or () for e in given), strict=True)))
        else:
            # A picture is in several pairs, so each is kept once.
            places = {preview: at for at, preview in enumerate({p: 0 for e in given for p in e.previews})}
            with ThreadPoolExecutor(core_count()) as threads:
                self._wholes = _stacked(list(threads.map(whole_input, places)))
            self._columns = [_stacked([np.array([places[p] for p in e.previews]) for e in given])]

    def __len__(self) -> int:
        return len(self.labels)

    def inputs(self, chosen: Tensor) -> list[Tensor]:
        """The streams, maps and geometry of those pairs."""
        columns = [column[chosen] for column in self._columns]
        if self._wholes is None:
            return columns
        streams = self._wholes[columns[0]].flatten(1, 2)
        return [streams, streams[:, :0], streams[:, :0]]


def _stacked(rows: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(rows)).to(best_device())


def instructive(examples: Sequence[Example], trunk: TrunkName) -> PairSet:
    return PairSet([e for e in examples if not (e.is_misregistered and trunk == TrunkName.COMPACT)], trunk)


def training_examples(run: Run, pairs: Sequence[LabelledPair] = (), scenes: int = SCENES) -> list[Example]:
    examples = _simulated(run, "training", run.training, scenes)
    if labelled := list(chain(*run.simulate("labelled", partial(_of_labelled_pair, pairs), len(pairs)))):
        # Repeated, so that a few real pairs are not lost among the simulated ones.
        examples += labelled * min(20, 1 + len(examples) // (4 * len(labelled)))
    return examples


def held_out_examples(run: Run) -> list[Example]:
    return _simulated(run, "held-out", run.held_out, SCENES // 6)


def _simulated(run: Run, name: str, photos: Photos, scenes: int) -> list[Example]:
    simulate = partial(_of_any_scene, SceneMaker(photos, find_lookalikes(run, name, photos)))
    return list(chain(*run.simulate(f"pairs-{name}", simulate, run.scaled(scenes))))


def _of_any_scene(maker: SceneMaker, index: int, rng: Generator) -> list[Example]:
    make = maker.any_kind(rng)
    return _examples(make.__name__, make(rng), rng)


def _of_labelled_pair(pairs: Sequence[LabelledPair], index: int, rng: Generator) -> list[Example]:
    pair = pairs[index]
    try:
        return _examples("labelled", Scene([[pair.a.read_bytes()], [pair.b.read_bytes()]], pair.label), rng)
    except UnreadablePicture as error:
        raise UnreadablePicture(f"{pair.a} or {pair.b}: {error}") from error


def _examples(kind: str, scene: Scene, rng: Generator) -> list[Example]:
    captures = [capture for capture, files in enumerate(scene.captures) for _ in files]
    previews = [reduce(io.BytesIO(file), "").picture.preview for file in chain(*scene.captures)]
    greys = [open_preview(preview, "L") for preview in previews]
    features = [LocalFeatures.of(grey) for grey in greys]
    examples = []
    for pair in combinations(range(len(previews)), 2):
        a, b = rng.permutation(pair)
        label = Label.DERIVATIVE if captures[a] == captures[b] else scene.between
        # The engine tries harder where descriptors are alike, as those of a few strangers are.
        similarity = rng.uniform(0.2, 0.7) if label == Label.UNRELATED else 1
        proposed = propose_registrations(features[a], features[b], similarity)
        ends = previews[a], previews[b]
        if proposed and (view := view_pair(greys[a], greys[b], proposed)):
            is_misregistered = not _shows(label, view, proposed.registrations[0].inliers)
            inputs = network_inputs(TrunkName.COMPACT, view, ends)
            examples.append(Example(kind, label, ends, inputs, is_misregistered))
        else:
            examples.append(Example(kind, label, ends, None, False))
    return examples


def _shows(label: Label, view: PairView, inliers: int) -> bool:
    if label == Label.DERIVATIVE:
        return view.agreement > (0.2 if inliers > 15 else 0.4)
    return label != Label.SAME_SCENE or inliers > 10 or merit(view) > 0.3
