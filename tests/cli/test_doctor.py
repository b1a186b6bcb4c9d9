import shutil

import pytest
import torch

from provenance_plugin.cli import main
from provenance_plugin.engine.diagnosis import samples
from provenance_plugin.engine.networks.weights import SHIPPED


def failures(output):
    return [line.split(":")[0].removeprefix("FAILED  ") for line in output.splitlines() if "FAILED" in line]


def test_a_sound_installation_passes(capsys):
    assert main(["doctor"]) == 0
    assert "results on the CPU: the right forest" in capsys.readouterr().out


def test_each_fault_is_named_and_the_other_checks_go_on(tmp_path, capsys, monkeypatch):
    weights = shutil.copytree(SHIPPED, tmp_path / "weights")
    (weights / "verifier.safetensors").write_bytes(b"cut short")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setitem(samples.ENCODERS, "PNG", lambda image: samples.ENCODERS["BMP"](image.rotate(180)))
    assert main(["doctor", "--weights-dir", str(weights), "--device", "cuda"]) == 1
    output = capsys.readouterr().out
    assert failures(output) == ["weights", "decoders", "device", "results on the CPU"]
    assert "verifier.safetensors is damaged" in output and "PNG gives other pixels" in output


def test_an_unknown_device_is_refused():
    with pytest.raises(SystemExit, match="2"):
        main(["doctor", "--device", "tpu"])
