import json
from itertools import product

import pytest
from PIL import Image

from provenance_plugin.cli import main
from provenance_plugin.cli.train import NETWORKS
from provenance_plugin.engine.networks.weights import SHIPPED
from tests.pictures import groups, lineage, photo, saved, write_files

PAIRS = b"""a,b,label
master.jpg,crop.jpg,derivative
mirror.jpg,small.webp,derivative
cat.jpg,master.jpg,unrelated
cat.jpg,crop.jpg,0
"""


@pytest.fixture
def photos(tmp_path):
    names = ("astronaut", "camera", "coins", "rocket", "immunohistochemistry", "hubble_deep_field")
    tiles = {
        f"{name}-{left}-{top}.jpg": saved(
            photo(name).resize((440, 440)).crop((left, top, left + 220, top + 220))
        )
        for name, left, top in product(names, (0, 220), (0, 220))
    }
    return str(write_files(tmp_path / "photos", tiles))


@pytest.fixture
def pairs(tmp_path):
    return str(write_files(tmp_path / "pairs", lineage() | {"pairs.csv": PAIRS}) / "pairs.csv")


def test_fine_tuning_gives_a_whole_new_set_of_working_weights(photos, pairs, tmp_path, capsys):
    out = tmp_path / "weights"
    assert (
        main(
            [
                "train",
                "all",
                photos,
                "--out",
                str(out),
                "--effort",
                "0.001",
                "--fine-tune",
                "--pairs",
                pairs,
                "--leave-out",
                "blur",
            ]
        )
        == 0
    )
    assert capsys.readouterr().out.count("on held-out photographs") == len(NETWORKS)
    assert all((out / path.name).read_bytes() != path.read_bytes() for path in SHIPPED.glob("*.safetensors"))

    result = tmp_path / "result.json"
    assert main(["analyze", str(tmp_path / "pairs"), "--weights-dir", str(out), "--json", str(result)]) == 0
    assert groups(json.loads(result.read_text()), "tree") == [{"cat.jpg"}, set(lineage()) - {"cat.jpg"}]


def test_ablations_are_trained_and_scored_beside_the_given_verifier(photos, capsys):
    variants = ["--variant", "no-cross", "--variant", "geometry-only"]
    assert main(["evaluate", "ablations", photos, "--effort", "0.003", *variants]) == 0
    header, given, *trained = capsys.readouterr().out.splitlines()
    assert header.split()[:3] == ["trunk", "variant", "copies"]
    assert float(given.split("as given")[1].split()[0]) > 0.9
    assert [row.split()[1] for row in trained] == variants[1::2]


def test_labelled_pairs_are_scored_and_plotted(pairs, tmp_path, capsys):
    assert main(["evaluate", "pairs", pairs, "--plot", str(tmp_path / "roc.png")]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[0] == ["task", "pairs", "AUROC", "precision", "recall", "F1"]
    assert rows[2] == ["derivative", "4", *["1.000"] * 4]
    assert Image.open(tmp_path / "roc.png").size == (500, 500)


def test_the_papers_tables_show_each_method_and_group(photos, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("provenance_plugin.training.evaluation.protocol._FOREST", (2, 3, 4))
    table = tmp_path / "photos/groups.csv"
    table.write_text("photo,group\ncamera-0-0.jpg,outdoors\ncoins-0-0.jpg,studio\n")
    assert main(["evaluate", "lineage", photos, "--trees", "1", "--groups", str(table)]) == 0
    tables = capsys.readouterr().out.strip().split("\n\n")
    assert [table.split(":")[0] for table in tables] == [
        "Table II",
        "Table III",
        "Table IV",
        "Table V",
        "By group",
    ]
    assert [tables[0].count(f" {method} ") for method in ("default", "paper", "oriented-kruskal")] == [12] * 3
    assert tables[4].count("studio") == 3
