"""Floors on recall, precision and parents, for a seeded set made from packaged photographs.

No network was trained on these. The floors lie a few errors below what the shipped weights score.
"""

from itertools import combinations

import numpy as np
from PIL import ImageOps

from provenance_plugin.training.encoders import reopen, save_copy
from provenance_plugin.training.recipes import disguise
from provenance_plugin.training.trees import everyday_tree
from tests.pictures import groups, parents, photo

PHOTOGRAPHS = (
    *("astronaut", "camera", "chelsea", "coffee", "coins"),
    *("hubble_deep_field", "immunohistochemistry", "rocket"),
)


def seeded_set():
    files, true_parents, backdrop = {}, {}, photo("gravel")
    for seed, name in enumerate(PHOTOGRAPHS):
        rng = np.random.default_rng(seed)
        tree = everyday_tree(ImageOps.contain(photo(name), (420, 420)), backdrop, rng)
        tree.add(0, save_copy(disguise(reopen(tree.files[0]), rng, backdrop), rng), frozenset())
        for number, (file, parent) in enumerate(zip(tree.files, tree.parents, strict=True)):
            files[f"{name} {number}"] = file
            true_parents[f"{name} {number}"] = f"{name} {parent}" if number else None
    return files, true_parents


def test_recall_precision_and_parents_stay_above_their_floors(analyze):
    files, true_parents = seeded_set()
    result = analyze(files)

    true = {(a, b) for a, b in combinations(sorted(files), 2) if a.split()[0] == b.split()[0]}
    found = {pair for tree in groups(result, "tree") for pair in combinations(sorted(tree), 2)}
    derived = [name for name, parent in true_parents.items() if parent]
    right = [name for name in derived if parents(result)[name] == true_parents[name]]
    assert len(derived) > 40
    assert found <= true
    assert len(found) / len(true) >= 0.93
    assert len(right) / len(derived) >= 0.87
