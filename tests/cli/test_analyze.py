import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from provenance_plugin.cli import main
from tests.pictures import TRUE_PARENTS, lineage, parents, write_files


def test_the_installed_command_writes_both_results_and_touches_no_picture(tmp_path):
    files = lineage() | {"old/<b>é.JPG": lineage()["crop.jpg"], "notes.jpg": b"", ".DS_Store": b"x"}
    folder = write_files(tmp_path / "pictures", files)
    command = [
        Path(sys.executable).with_name("provenance"),
        "analyze",
        folder,
        "--json",
        "r.json",
        "--html",
        "r.html",
    ]
    without_django = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    finished = subprocess.run(
        command, cwd=tmp_path, env=without_django, capture_output=True, text=True, check=True
    )

    assert "Pictures: 6. Families: 1, holding 5 of them." in finished.stdout
    assert "Comparing: 100%" in finished.stderr
    result = json.loads((tmp_path / "r.json").read_text())
    assert parents(result) == TRUE_PARENTS | {"old/<b>é.JPG": "crop.jpg"}
    assert result["skipped"] == [{"path": "notes.jpg", "reason": "not an image: the file is empty"}]
    page = (tmp_path / "r.html").read_text()
    assert page.count('src="data:image/jpeg') == page.count("src=") == 4
    assert "old/&lt;b&gt;é.JPG" in page
    assert {name: (folder / name).read_bytes() for name in files} == files


def test_an_empty_folder_gives_an_empty_result(tmp_path):
    assert main(["analyze", str(tmp_path), "--json", str(tmp_path / "r.json")]) == 0
    assert json.loads((tmp_path / "r.json").read_text()) == {
        "images": [],
        "matches": [],
        "rejected": [],
        "skipped": [],
    }


@pytest.mark.parametrize("arguments", [["nowhere"], [".", "--json", "nowhere/r.json"]])
def test_a_wrong_path_is_refused_before_any_work(arguments, capsys):
    with pytest.raises(SystemExit):
        main(["analyze", *arguments])
    assert "nowhere is not a folder" in capsys.readouterr().err


def test_missing_weights_give_a_message_and_no_result(tmp_path, capsys):
    assert (
        main(["analyze", str(tmp_path), "--weights-dir", str(tmp_path), "--json", str(tmp_path / "r.json")])
        == 1
    )
    assert "weights are missing" in capsys.readouterr().err
    assert not (tmp_path / "r.json").exists()
