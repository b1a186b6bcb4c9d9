"""The ST-CCNN paper's figures, for labelled pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...engine.core.errors import ProvenanceError
from ...engine.core.library import Candidate, PictureCache, pair_of
from ...engine.core.records import Verdict
from ...engine.folder import FolderLibrary, opener_for
from ...engine.retrieval.describer import vector_of
from ...engine.stages import Engine
from ..tables import Label, LabelledPair

_BATCH = 48


@dataclass(frozen=True)
class Task:
    truth: np.ndarray
    scores: np.ndarray

    @property
    def has_both_answers(self) -> bool:
        return bool(self.truth.any() and not self.truth.all())

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """False and true positive rates. Tied scores make one step."""
        _, rank = np.unique(-self.scores, return_inverse=True)
        false, true = (
            np.r_[0, np.bincount(rank, side).cumsum()] / side.sum() for side in (~self.truth, self.truth)
        )
        return false, true

    def figures(self) -> dict[str, float]:
        false, true = self.roc()
        accepted = self.scores > 0.5
        hits = (accepted & self.truth).sum()
        return {
            "AUROC": float(np.trapezoid(true, false)),
            "precision": hits / accepted.sum() if accepted.any() else float("nan"),
            "recall": hits / self.truth.sum(),
            "F1": 2 * hits / (accepted.sum() + self.truth.sum()),
        }


def score_pairs(pairs: Sequence[LabelledPair], engine: Engine) -> dict[str, Task]:
    """Each task for which the labels hold both answers."""
    verdicts: list[Verdict] = []
    for start in tqdm(range(0, len(pairs), _BATCH), "Verifying", unit="batch"):
        verdicts += _verdicts(pairs[start : start + _BATCH], engine)
    labels = np.array([pair.label for pair in pairs])
    derivative, same_scene = (
        np.array([(verdict.derivative, verdict.same_scene) for verdict in verdicts]).reshape(-1, 2).T
    )
    exact = labels != Label.NEAR_DUPLICATE
    tasks = {
        "near-duplicate": Task(labels != Label.UNRELATED, derivative + same_scene),
        "derivative": Task(labels[exact] == Label.DERIVATIVE, derivative[exact]),
    }
    tasks = {name: task for name, task in tasks.items() if task.has_both_answers}
    if not tasks:
        raise ProvenanceError("The table needs both pairs that match and pairs that do not.")
    return tasks


def _verdicts(pairs: Sequence[LabelledPair], engine: Engine) -> list[Verdict]:
    library = FolderLibrary(engine)
    digests, skipped = library.read(
        {str(path): opener_for(path) for pair in pairs for path in (pair.a, pair.b)}
    )
    for path, reason in skipped.items():
        raise ProvenanceError(f"{path}: {reason}")
    ends = [pair_of(digests[str(pair.a)], digests[str(pair.b)]) for pair in pairs]
    vectors = {digest: vector_of(held.picture) for digest, held in library.held.items()}
    candidates = {
        (a, b): Candidate(float(vectors[a] @ vectors[b]), is_nearest=True) for a, b in ends if a != b
    }
    found = engine.verify(candidates, PictureCache(library))
    return [found.get((a, b), Verdict(a, b, derivative=float(a == b), same_scene=0)) for a, b in ends]


def plot_roc(tasks: Mapping[str, Task], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="False positive rate", ylabel="True positive rate")
    for name, task in tasks.items():
        axes.plot(*task.roc(), label=f"{name}, AUROC {task.figures()['AUROC']:.3f}")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.legend(loc="lower right")
    figure.savefig(path, format=path.suffix[1:].lower() if path.suffix.lower() in (".svg", ".pdf") else "png")
