"""Which of a large tree's files are taken for likely parents, before and after any pair is measured."""

import io

import numpy as np
import torch
from PIL import Image

from provenance_plugin.engine.core.geometry import in_units, shifting
from provenance_plugin.engine.evidence.sketch import Sketches, draw_sketches
from provenance_plugin.engine.lineage.methods.base import TreeScores
from provenance_plugin.engine.lineage.tree import grow_tree
from provenance_plugin.engine.media.read import reduce
from provenance_plugin.engine.networks.ranker import ParentRanker
from provenance_plugin.engine.networks.weights import Weights, load_into
from tests.pictures import opened, photo, saved

SIZE, BOX = (360, 240), (13, 7, 340, 229)


def pictures_of(files):
    return [reduce(io.BytesIO(file), f"{at:02}").picture for at, file in enumerate(files)]


def test_a_crop_is_traced_to_one_of_ten_siblings_that_differ_only_in_their_noise():
    rng, master = np.random.default_rng(0), saved(photo("chelsea").resize(SIZE), quality=95)
    grainy = (np.asarray(opened(master)) + rng.normal(0, 2, (*SIZE[::-1], 1)) for _ in range(10))
    siblings = [saved(Image.fromarray(one.clip(0, 255).astype(np.uint8)), quality=80) for one in grainy]
    pictures = pictures_of(
        [master, *siblings, *(saved(opened(one).crop(BOX), quality=88) for one in siblings)]
    )
    to_crop = in_units(shifting(-BOX[0], -BOX[1]), SIZE, pictures[-1].size)
    previews, crops = [picture.preview for picture in pictures], np.arange(11, 21)
    sketches = Sketches(pictures, draw_sketches(previews[0], previews, [np.eye(3)] * 11 + [to_crop] * 10))

    load_into(ranker := ParentRanker(), Weights().trained("ranker"))
    logits = ranker(torch.from_numpy(sketches.evidence(crops)), torch.from_numpy(crops))
    assert logits.argmax(1).tolist() == list(range(1, 11))


def test_flat_files_and_those_that_miss_the_roots_middle_have_finite_evidence():
    pictures = pictures_of([saved(Image.new("RGB", size, "grey")) for size in (SIZE, (9, 9), (20, 300))])
    alignments = [np.eye(3), np.diag([20, 20, 1.0]), shifting(5, 0)]
    previews = [picture.preview for picture in pictures]
    evidence = Sketches(pictures, draw_sketches(previews[0], previews, alignments)).evidence(np.arange(3))
    assert np.abs(evidence).max() <= 100


def test_a_close_call_goes_to_the_parent_of_many_only_in_a_large_tree():
    class NarrowlyPrefersASibling:
        def score(self, tree, evidence):
            edges = np.full((len(tree), len(tree)), -np.inf)
            edges[0, 1:], edges[1, 2] = 5, 5.5
            return TreeScores(edges, np.zeros(len(tree)), calibrated=True)

    pictures = pictures_of([saved(photo("coffee").resize((60, 40)))] * 30)
    for count, parent in ((5, "01"), (30, "00")):
        assert (
            list(grow_tree(NarrowlyPrefersASibling(), "00", pictures[:count], [], [], {}))[2].parent == parent
        )
