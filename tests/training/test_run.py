import numpy as np
import pytest
import torch

from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.training.evaluation.pairs import Task
from provenance_plugin.training.photos import split_photos
from provenance_plugin.training.run import Run
from tests.pictures import write_files


def test_an_interrupted_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("provenance_plugin.training.run._CHECKPOINT_SECONDS", 0)

    def train(folder, stop_after=None):
        torch.manual_seed(0)
        network, batches = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(3, 1)), []

        def loss(rng):
            if len(batches) == stop_after:
                raise KeyboardInterrupt
            batches.append(torch.from_numpy(rng.normal(size=(4, 3))).float())
            return (network(batches[-1].to(network[1].weight.device)) - 1).square().mean()

        Run(None, None, Weights(), tmp_path / folder, seed=0, effort=1).fit(
            "test", network, loss, 30, 0.01, 0
        )
        return network[1].weight.tolist(), len(batches)

    with pytest.raises(KeyboardInterrupt):
        train("broken", stop_after=25)
    assert train("broken") == (train("unbroken")[0], 5)


def test_shots_of_one_scene_stay_on_one_side_of_the_split(tmp_path):
    write_files(tmp_path, {f"scenes/{scene}/{shot}.jpg": b"" for scene in range(60) for shot in range(3)})
    training, held_out = split_photos(tmp_path, same_scene=["scenes/*"])
    assert not {path.parent for path in training.all} & {path.parent for path in held_out.all}
    assert len(training.same_scene) + len(held_out.same_scene) == 60


def test_figures_for_pairs_count_a_tie_as_half():
    task = Task(np.array([True, True, False, False]), np.array([0.9, 0.0, 0.6, 0.0]))
    assert task.figures() == {"AUROC": 0.625, "precision": 0.5, "recall": 0.5, "F1": 0.5}
