"""`--cache`, against runs without one."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from provenance_plugin.cli import main
from provenance_plugin.engine import stages
from provenance_plugin.engine.cache.store import FILE_NAME, Store
from provenance_plugin.engine.networks.weights import SHIPPED
from tests.long_files import paged
from tests.pictures import lineage, opened, write_files

FILES = lineage()
REPORT = paged([opened(FILES["master.jpg"]), opened(FILES["cat.jpg"])], "PDF")


@pytest.fixture
def work(monkeypatch):
    """What the engine was asked to do: the arguments of each call, by step."""
    calls = {"digest_of": [], "read": [], "sheet_batches": [], "_judge": []}

    def spy(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: (calls[name].append(given), real(*given))[1])

    for name in calls:
        spy(stages.Engine if name == "_judge" else stages, name)
    monkeypatch.setattr("provenance_plugin.engine.cache.library._SETTLED_NS", 0)
    return calls


@pytest.fixture
def cached(tmp_path, work):
    def run(folder, *options, status=0):
        for calls in work.values():
            calls.clear()
        result = tmp_path / "result.json"
        arguments = ["analyze", folder, "--cache", tmp_path / "cache", "--json", result, "--quiet", *options]
        assert main(list(map(str, arguments))) == status
        return status or json.loads(result.read_text())

    return run


def rounded(result):
    """A network's last digits depend on what else is in its batch."""
    return json.loads(json.dumps(result), parse_float=lambda text: pytest.approx(float(text), abs=1e-3))


def test_later_runs_do_only_the_rest_and_give_the_same_result(cached, work, analyze, tmp_path, monkeypatch):
    files = {name: FILES[name] for name in ("master.jpg", "crop.jpg", "cat.jpg")} | {"report.pdf": REPORT}
    folder = write_files(tmp_path / "folder", files)
    with monkeypatch.context() as patched:
        patched.setattr(stages.Engine, "_judge", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        cached(folder, status=130)
    first = cached(folder)
    assert (work["read"], work["sheet_batches"], bool(work["_judge"])) == ([], [], True)
    assert cached(folder) == first
    assert not any(work.values())
    assert first == rounded(analyze(files))

    # A file gets other bytes and keeps its date, one is moved, and one goes.
    times = (folder / "crop.jpg").stat()
    write_files(folder, {"crop.jpg": FILES["mirror.jpg"]})
    os.utime(folder / "crop.jpg", ns=(times.st_atime_ns, times.st_mtime_ns))
    (folder / "cat.jpg").rename(folder / "moved.jpg")
    (folder / "report.pdf").unlink()
    changed = cached(folder)
    assert (len(work["read"]), len(work["digest_of"])) == (1, 2)
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert files.keys() == {"master.jpg", "crop.jpg", "moved.jpg"}
    assert changed == rounded(analyze(files))

    delivery = write_files(tmp_path / "new", {"small.webp": FILES["small.webp"]})
    (image,) = cached(delivery, "--against", folder)["images"]
    assert (image["status"], image["match"], len(work["digest_of"])) == ("held", "master.jpg", 1)


def test_other_weights_use_nothing_of_it(cached, work, tmp_path):
    folder = write_files(tmp_path / "folder", {"cat.jpg": FILES["cat.jpg"]})
    cached(folder)
    weights = shutil.copytree(SHIPPED, tmp_path / "weights")
    data = (weights / "ink.safetensors").read_bytes()
    (weights / "ink.safetensors").write_bytes(data[:-4] + bytes([data[-4] ^ 1]) + data[-3:])
    cached(folder, "--weights-dir", weights)
    assert len(work["read"]) == 1


def altered(path):
    path.write_bytes(path.read_bytes().replace(b"truth", b"lying"))


def swapped(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE entries SET (sum, value) = (SELECT sum, value FROM entries WHERE rowid = 3)")


@pytest.mark.parametrize(
    "damage",
    [
        altered,
        swapped,
        lambda path: path.write_bytes(b"no database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 4096 + path.read_bytes()[8192:]),
    ],
)
def test_what_is_damaged_is_absent_and_can_be_stored_again(damage, tmp_path):
    with closing(Store(tmp_path, "1")) as store:
        store.put("word", {"a": "truth", "b": "other"})
    damage(tmp_path / FILE_NAME)
    with closing(Store(tmp_path, "1")) as store:
        assert store.get("word", ["a"]) == {}
        store.put("word", {"a": "truth"})
        assert store.get("word", ["a"]) == {"a": "truth"}


def test_a_cache_inside_an_analysed_folder_is_refused(tmp_path, capsys):
    new, library = (write_files(tmp_path / name, {"a.jpg": b""}) for name in ("new", "library"))
    assert main(["analyze", str(new), "--against", str(library), "--cache", str(library / ".cache")]) == 1
    assert "must be outside" in capsys.readouterr().err
    assert not (library / ".cache").exists()
