import numpy as np
import pytest
import torch

from provenance_plugin.cli import main
from provenance_plugin.engine.lineage.methods.paper import link_by_depth, pixels_and_prnu
from provenance_plugin.engine.networks.depth import DEPTH_NETWORKS, squared_distances
from provenance_plugin.engine.networks.weights import Weights, load_into
from provenance_plugin.training.encoders import reopen
from provenance_plugin.training.evaluation.paper_network import triangular_graph
from provenance_plugin.training.recipes import TABLE_GEOMETRIC
from provenance_plugin.training.trees import paper_tree
from tests.pictures import photo, saved, write_files


def test_the_triangular_graph_points_forward_and_cuts_short_an_early_outlier():
    places = np.array([0.0, 50, 1, 2, 3])
    assert triangular_graph(abs(places[:, None] - places)).astype(int).tolist() == [
        [1, 1, 1, 1, 1],
        [0, 1, 0, 0, 0],
        [0, 0, 1, 1, 1],
        [0, 0, 0, 1, 1],
        [0, 0, 0, 0, 1],
    ]


def test_the_papers_protocol_takes_its_roots_from_the_order_of_the_files(tmp_path, capsys):
    picture = photo("astronaut")
    files = {f"{at}.jpg": saved(picture.crop((at * 4, 0, at * 4 + 128, 128))) for at in range(32)}
    folder = str(write_files(tmp_path, files))
    assert main(["evaluate", "lineage", folder, "--protocol", "paper", "--trees", "2"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("photometric")]
    figures = {" ".join(row[1:-3]): [float(cell) for cell in row[-3:]] for row in rows}
    assert figures["the true order"][0] > 0.7
    assert figures["the triangular graph"][0] < 0.5
    assert figures["every picture is blank"][0] == 1
    # The six shapes have 40 ancestor links among their 60 pairs.
    assert figures["depth is position"] == [1, 1, 0.667]


def test_the_papers_protocol_refuses_a_choice_of_method(tmp_path, capsys):
    assert main(["evaluate", "lineage", str(tmp_path), "--protocol", "paper", "--method", "default"]) != 0
    assert "takes no --method" in capsys.readouterr().err


@pytest.mark.parametrize("name", DEPTH_NETWORKS)
def test_the_shipped_networks_take_nothing_from_the_order_of_the_files(name):
    network = DEPTH_NETWORKS[name]()
    load_into(network, Weights().trained(name))
    original = photo("astronaut").resize((96, 96))
    tree = paper_tree(original, (-1, 0, 0, 1, 1, 2, 5), TABLE_GEOMETRIC, np.random.default_rng(0))
    pixels, prnu = map(torch.from_numpy, pixels_and_prnu([reopen(file) for file in tree.files]))

    def links(order):
        depths = network(pixels[order][None], prnu[order][None]).argmax(1).numpy()
        parents = link_by_depth(depths, squared_distances(prnu[order]).numpy())[0]
        return {(order[parent], order[child]) for child, parent in enumerate(parents) if parent is not None}

    assert links([0, 1, 2, 3, 4, 5, 6]) == links([4, 6, 2, 0, 5, 1, 3])
