import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from provenance_plugin.cli import main
from tests.pictures import TRUE_PARENTS, lineage, parents, photo, saved, write_files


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


def refusing(monkeypatch, method, *names):
    """Tests may run as root, whom no mode stops."""
    allowed = getattr(Path, method)

    def guarded(path, *arguments, **options):
        if path.name in names:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return allowed(path, *arguments, **options)

    monkeypatch.setattr(Path, method, guarded)


def test_every_path_is_accounted_for_and_quiet_lets_no_warning_through(tmp_path, monkeypatch, capfd):
    cat = saved(photo("chelsea").reduce(3), exif=b"Exif\0\0MM\0*\0\0\0\x08\0\x02\x01\x0f\0\x02")
    odd_tag = saved(photo("coins"), "TIFF", compression="tiff_lzw", tiffinfo={65000: "unknown to libtiff"})
    names = ["cat.jpg", "locked/a.jpg", "listed/b.jpg", "@eaDir/cat.jpg/SYNOPHOTO_THUMB_M.jpg"]
    files = dict.fromkeys(names, cat) | {
        "odd.tif": odd_tag,
        "bad.tif": odd_tag[:99] + bytes(999) + odd_tag[1098:],
    }
    folder = write_files(tmp_path / "pictures", files)
    (folder / "circle").symlink_to(folder)
    (folder / "dangling.jpg").symlink_to(tmp_path / "gone")
    os.mkfifo(folder / "pipe.jpg")
    refusing(monkeypatch, "iterdir", "locked")
    refusing(monkeypatch, "stat", "b.jpg")

    assert main(["analyze", str(folder), "--quiet", "--json", str(tmp_path / "r.json")]) == 0
    result = json.loads((tmp_path / "r.json").read_text())
    assert [image["path"] for image in result["images"]] == ["cat.jpg", "odd.tif"]
    reasons = {skipped["path"]: skipped["reason"] for skipped in result["skipped"]}
    assert reasons.keys() == {"bad.tif", "circle", "dangling.jpg", "listed/b.jpg", "locked", "pipe.jpg"}
    assert reasons["locked"] == reasons["listed/b.jpg"] == "could not be read: Permission denied"
    assert capfd.readouterr().err == ""


def test_a_folder_that_cannot_be_read_is_an_error(tmp_path, monkeypatch, capsys):
    refusing(monkeypatch, "iterdir", tmp_path.name)
    assert main(["analyze", str(tmp_path), "--quiet"]) == 1
    assert "Permission denied" in capsys.readouterr().err


def test_a_result_that_cannot_be_written_is_refused_before_any_work(tmp_path, monkeypatch, capsys):
    (tmp_path / "r.json").write_text("earlier")
    refusing(monkeypatch, "open", "r.json")
    with pytest.raises(SystemExit):
        main(["analyze", str(tmp_path), "--json", str(tmp_path / "r.json")])
    assert "r.json cannot be written: Permission denied" in capsys.readouterr().err


def test_a_full_temporary_folder_costs_only_memory(analyze, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", full)
    monkeypatch.setattr("provenance_plugin.engine.media.decode.LARGE_PIXELS", 0)
    monkeypatch.setattr("provenance_plugin.engine.runtime.spill._MOST_IN_MEMORY", 0)
    files = {"large.jpg": saved(photo("rocket"), quality=95), "small.jpg": saved(photo("rocket").reduce(2))}
    assert parents(analyze(files)) == {"large.jpg": None, "small.jpg": "large.jpg"}
