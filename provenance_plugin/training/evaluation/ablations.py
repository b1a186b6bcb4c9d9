"""Trains ST-CCNN's variants at one budget, and scores each on the same held-out pairs."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...engine.core.records import TrunkName, Variant
from ...engine.networks.stccnn import STCCNN
from ...engine.runtime.device import best_device
from ..run import Run
from ..tables import Label
from ..verifier import fit_verifier, logits_of
from ..verifier_pairs import Example, PairSet, held_out_examples, instructive, training_examples
from .pairs import Task

SCENES, PAIRS_SEEN = 3000, 38_400
# The kinds of scene that hold each task's near-duplicates, and those that hold its strangers. An infrared
# picture is among the strangers too, or a network could score by merely noticing one.
_NEAR_DUPLICATES = {
    "second shots": ({"same_scene", "burst"}, {"other_sitters", "resembling"}),
    "infrared": ({"cross_band"}, {"other_bands"}),
}


def ablation_rows(
    run: Run, trunks: Sequence[TrunkName], variants: Sequence[Variant], budget: int | None
) -> Iterator[dict[str, str | float]]:
    """The first row is of the verifier in `run.weights`, however long that was trained."""
    held_out, examples = held_out_examples(run), training_examples(run, scenes=SCENES)
    given = STCCNN.load(run.weights.trained("verifier")).to(best_device())
    figures = _areas_under_roc(given, held_out, PairSet(held_out, given.trunk))
    yield {"trunk": given.trunk, "variant": f"{given.variant}, as given", **figures}
    for trunk in trunks:
        training, testing = instructive(examples, trunk), PairSet(held_out, trunk)
        for variant in variants:
            if variant != Variant.GEOMETRY_ONLY or trunk == TrunkName.COMPACT:
                network = fit_verifier(run, trunk, variant, training, budget or run.scaled(PAIRS_SEEN))
                yield {"trunk": trunk, "variant": variant, **_areas_under_roc(network, held_out, testing)}


def _areas_under_roc(network: STCCNN, examples: Sequence[Example], pairs: PairSet) -> dict[str, float]:
    """A pair that the compact trunk is not given, as it could not be registered, counts as unrelated."""
    chances = np.tile([1.0, 0, 0], (len(examples), 1))
    chances[pairs.is_given] = logits_of(network, pairs).double().softmax(1).cpu().numpy()
    labels, kinds = np.array([e.label for e in examples]), [e.kind for e in examples]
    tasks = {"copies": Task(labels == Label.DERIVATIVE, chances[:, Label.DERIVATIVE])}
    for name, (alike, unlike) in _NEAR_DUPLICATES.items():
        related = np.isin(kinds, list(alike)) & (labels == Label.SAME_SCENE)
        chosen = related | (np.isin(kinds, list(unlike)) & (labels == Label.UNRELATED))
        tasks[name] = Task(related[chosen], 1 - chances[chosen, Label.UNRELATED])
    return {name: task.figures()["AUROC"] for name, task in tasks.items() if task.has_both_answers}
