import csv
import json

from provenance_plugin.cli import main
from tests.pictures import credited, lineage, write_files


def test_a_folder_gets_the_four_lists_and_stays_as_it_was(tmp_path, capsys):
    master = credited(lineage()["master.jpg"], "=Jane")
    files = {"master.jpg": master, "a copy of master.jpg": master, "small.webp": lineage()["small.webp"]}
    folder = write_files(tmp_path / "folder", files | {"cat.jpg": lineage()["cat.jpg"]})
    table, document = tmp_path / "lists.csv", tmp_path / "lists.json"
    assert main(["worklists", str(folder), "--quiet", "--csv", str(table), "--json", str(document)]) == 0

    lists = json.loads(document.read_text())
    assert {name: [(row["path"], row["other_path"]) for row in rows] for name, rows in lists.items()} == {
        "retire": [("a copy of master.jpg", "master.jpg"), ("small.webp", "master.jpg")],
        "best": [("master.jpg", None)],
        "web-copies": [("cat.jpg", None)],
        "credits": [("small.webp", "master.jpg")],
    }
    first, *rest = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert (first["bytes_reclaimed"], first["creator"], len(rest)) == (str(len(master)), "'=Jane", 4)
    assert "Files that could be retired: 2, freeing" in capsys.readouterr().out
    assert {name: (folder / name).read_bytes() for name in files} == files
