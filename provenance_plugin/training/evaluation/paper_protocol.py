"""Goes from our test of `--method paper` to the paper's own, one change at a time, on the same trees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from tqdm import tqdm

from ...engine.core.records import MethodName
from ...engine.lineage.methods.paper import link_by_depth, with_one_root
from ...engine.networks.depth import DEPTH_NETWORKS, near_pairs, squared_distances
from ...engine.networks.weights import Weights, load_into
from ..depth import TREES, simulated_features
from ..photos import Photos
from ..recipes import TABLE_GEOMETRIC, TABLE_PHOTOMETRIC, Recipe
from ..trees import PAPER_SHAPES
from .paper_network import DirectedChebNet, trained_on_true_graphs, triangular_graph
from .protocol import TABLE_I, Row, ancestor_links, link_figures, mean_row

_TEN_FILES = (-1, 0, 0, 1, 1, 3, 4, 2, 7, 7)  # the one test shape in the paper's published code
_CASES: dict[str, tuple[Recipe, list[Sequence[int]]]] = {
    "photometric": (TABLE_PHOTOMETRIC, list(PAPER_SHAPES.values())),
    "geometric": (TABLE_GEOMETRIC, list(PAPER_SHAPES.values())),
    "ten files": (TABLE_I, [_TEN_FILES] * len(PAPER_SHAPES)),
}


@dataclass(frozen=True)
class _Setting:
    """By default, the paper's protocol."""

    depths: Literal["our network", "PRNU graph", "triangular graph", "position"] = "triangular graph"
    links_all_deeper: bool = True  # or else each file has one parent
    true_order: bool = True
    blank_pixels: bool = False
    blank_prnu: bool = False


_PAPERS = _Setting()
_OURS = _Setting("our network", links_all_deeper=False, true_order=False)
_SETTINGS = {
    "From our protocol to the paper's: each row adds one change": {
        "--method paper": _OURS,
        "links to all deeper files": replace(_OURS, links_all_deeper=True),
        "the paper's network": _Setting("PRNU graph", true_order=False),
        "the triangular graph": _Setting(true_order=False),
        "the true order": _PAPERS,
    },
    "The paper's protocol, with one change undone": {
        "one parent for each file": _Setting(links_all_deeper=False),
        "our network and graph": _Setting("our network"),
        "the PRNU graph": _Setting("PRNU graph"),
    },
    "Controls, on the paper's protocol": {
        "the network sees blank pictures": _Setting(blank_pixels=True),
        "every picture is blank": _Setting(blank_pixels=True, blank_prnu=True),
        "depth is position": _Setting("position"),
        "depth is position, shuffled": _Setting("position", true_order=False),
    },
}


def paper_protocol_tables(
    training: Photos, held_out: Photos, weights: Weights, trees: int, seed: int
) -> Iterator[tuple[str, list[Row]]]:
    """`trees` is the number of each shape and kind of edit, both to train the paper's network and to test."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    scorer = _Scorer(weights, _papers_network(training, trees, rng))
    figures = defaultdict(list)
    for case, (recipe, shapes) in _CASES.items():
        for shape in tqdm(shapes * trees, case, leave=False):
            pixels, prnu = map(torch.from_numpy, simulated_features(held_out, shape, recipe, rng))
            shuffled = rng.permutation(len(shape)).tolist()
            for setting in (setting for rows in _SETTINGS.values() for setting in rows.values()):
                order = list(range(len(shape))) if setting.true_order else shuffled
                root, links = scorer.rebuild(pixels[order], prnu[order], setting)
                found = {(order[older], order[newer]) for older, newer in links}
                figures[case, setting].append(
                    {"roots": order[root] == 0, **link_figures(_true_links(shape), found)}
                )
    for title, rows in _SETTINGS.items():
        yield title, [mean_row(case, name, figures[case, rows[name]]) for case, name in product(_CASES, rows)]


def _true_links(shape: Sequence[int]) -> set[tuple[int, int]]:
    parents = {file: None if parent < 0 else parent for file, parent in enumerate(shape)}
    return ancestor_links(parents, parents)


def _papers_network(photos: Photos, trees: int, rng: Generator) -> DirectedChebNet:
    kinds = list(product(PAPER_SHAPES.values(), (TABLE_PHOTOMETRIC, TABLE_GEOMETRIC)))
    pixels, graphs = [], []
    for shape, recipe in tqdm((kinds * trees)[:TREES], "Trees to train on", leave=False):
        pixels.append(simulated_features(photos, shape, recipe, rng)[0])
        graphs.append(np.eye(len(shape), dtype=bool))
        graphs[-1][*zip(*_true_links(shape), strict=True)] = True
    return trained_on_true_graphs(torch.from_numpy(np.stack(pixels)), torch.from_numpy(np.stack(graphs)))


class _Scorer:
    def __init__(self, weights: Weights, papers: DirectedChebNet) -> None:
        self._ours, self._papers = DEPTH_NETWORKS[MethodName.PAPER](), papers
        load_into(self._ours, weights.trained(MethodName.PAPER))

    def rebuild(self, pixels: Tensor, prnu: Tensor, setting: _Setting) -> tuple[int, set[tuple[int, int]]]:
        """The root and the ancestor links, as positions among the files."""
        pixels = torch.ones_like(pixels) if setting.blank_pixels else pixels
        prnu = torch.zeros_like(prnu) if setting.blank_prnu else prnu
        distances = squared_distances(prnu)
        depths = with_one_root(self._depths(pixels, prnu, distances, setting), distances.numpy())[0]
        if setting.links_all_deeper:
            links = {(older, newer) for older, newer in np.argwhere(depths[:, None] < depths).tolist()}
        else:
            parents = dict(enumerate(link_by_depth(depths, distances.numpy())[0]))
            links = ancestor_links(parents, parents)
        return int(depths.argmin()), links

    @torch.no_grad()
    def _depths(self, pixels: Tensor, prnu: Tensor, distances: Tensor, setting: _Setting) -> np.ndarray:
        match setting.depths:
            case "position":
                return np.arange(len(pixels))
            case "our network":
                return self._ours(pixels[None], prnu[None]).argmax(1).numpy()
            case "PRNU graph":
                graphs = near_pairs(distances[None]) | torch.eye(len(pixels), dtype=torch.bool)
            case "triangular graph":
                graphs = torch.from_numpy(triangular_graph(distances.sqrt().numpy()))[None]
        return self._papers(pixels[None], graphs)[0].argmax(1).numpy()
