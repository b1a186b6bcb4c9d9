"""That a GPU, and the half precision that it works in, change no result."""

import pytest
import torch

from provenance_plugin.engine.folder import analyze_folder
from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.engine.result import as_json
from provenance_plugin.engine.stages import Engine
from tests.pictures import TRUE_PARENTS, lineage, parents, write_files


def assert_same(ours, theirs):
    assert parents(ours) == parents(theirs) == TRUE_PARENTS
    scores = [
        {(match["a"], match["b"]): match["score"] for match in result["matches"]} for result in (ours, theirs)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)


def analysed(folder, device="auto"):
    return as_json(analyze_folder(write_files(folder, lineage()), Engine(Weights(), device=device))[0])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_agrees_with_the_cpu(tmp_path):
    assert_same(analysed(tmp_path, "cuda"), analysed(tmp_path, "cpu"))


def test_half_precision_agrees_with_full(tmp_path, monkeypatch):
    full, autocast = analysed(tmp_path), torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda device, dtype, enabled: autocast(device, dtype))
    assert_same(analysed(tmp_path), full)
