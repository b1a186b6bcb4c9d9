import csv
import json

import pytest

from provenance_plugin.cli import main
from tests.pictures import commented, lineage, opened, photo, saved, write_files


def test_each_delivered_file_is_new_held_better_or_protected(tmp_path, capsys):
    files, rocket = lineage(), saved(photo("rocket"), quality=92)
    library = write_files(tmp_path / "library", {"ours.jpg": files["crop.jpg"]})
    works = write_files(tmp_path / "works", {"rocket.jpg": rocket})
    delivery = {
        "same.jpg": files["crop.jpg"],
        "retagged.jpg": commented(files["crop.jpg"]),
        "launch.jpg": saved(opened(rocket).crop((40, 20, 600, 400)), quality=80),
        "notes.jpg": b"",
    } | {name: files[name] for name in ("master.jpg", "mirror.jpg", "cat.jpg")}
    new = write_files(library / "incoming", delivery)
    outputs = ["--json", tmp_path / "r.json", "--csv", tmp_path / "r.csv", "--quiet"]
    assert main([*map(str, ["analyze", new, "--against", library, "--protected", works, *outputs])]) == 0

    result = json.loads((tmp_path / "r.json").read_text())
    assert {
        image["path"]: (image["status"], image["match"], image["grounds"][:1]) for image in result["images"]
    } == {
        "cat.jpg": ("new", None, []),
        "launch.jpg": ("protected", "rocket.jpg", []),
        "master.jpg": ("better", "ours.jpg", ["fullest"]),
        "mirror.jpg": ("held", "ours.jpg", ["altered"]),
        "retagged.jpg": ("held", "ours.jpg", ["same-pixels"]),
        "same.jpg": ("held", "ours.jpg", ["same-bytes"]),
    }
    assert [(entry["path"], entry["folder"]) for entry in result["skipped"]] == [("notes.jpg", "new")]
    rows = csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines())
    assert [row["status"] for row in rows] == [image["status"] for image in result["images"]]
    assert "New: 1. Already held: 3. Better than ours: 1. Copies of a" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--against", "."], "different folders"),
        (["--csv", "r.csv"], "need --against"),
        (["--against", "..", "--html", "r.html"], "no page"),
    ],
)
def test_options_that_do_not_go_together_are_refused(arguments, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["analyze", ".", *arguments]) != 0
    assert words in capsys.readouterr().err
