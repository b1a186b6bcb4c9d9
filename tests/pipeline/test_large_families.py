"""Siblings can crowd a file's parent off its shortlist."""

from collections import Counter

import pytest
from PIL import ImageOps

from provenance_plugin.engine.folder import analyze_folder
from provenance_plugin.engine.matching.candidates import pairs_with_ancestors
from provenance_plugin.engine.records import Placement
from tests.pictures import opened, parents, photo, saved, write_files


@pytest.fixture(scope="module")
def crowd():
    master = saved(photo("coffee").resize((240, 160)), quality=92)
    mirrored = ImageOps.mirror(opened(master))
    crops = {f"{at}.jpg": mirrored.crop((1 + at % 5, 1 + at // 5, 239, 159)) for at in range(25)}
    return {"master.jpg": master} | {name: saved(crop, quality=80) for name, crop in crops.items()}


def test_a_folder_and_a_library_both_find_the_crowded_out_parent(crowd, analyze, upload, drain, export):
    for name, data in crowd.items():
        upload(name, data)
    drain()
    truth = dict.fromkeys(crowd, "master.jpg") | {"master.jpg": None}
    assert parents(analyze(crowd)) == truth
    assert parents(export()) == truth


def test_a_file_that_vanishes_before_the_follow_up_is_skipped(crowd, engine, tmp_path, monkeypatch):
    follow_up = engine.follow_up

    def without_the_master(pictures, *others):
        (tmp_path / "master.jpg").unlink(missing_ok=True)
        for picture in pictures:
            engine._verifier.forget(picture.digest)
        return follow_up(pictures, *others)

    monkeypatch.setattr(engine, "follow_up", without_the_master)
    analysis, _ = analyze_folder(write_files(tmp_path, crowd), engine)
    assert list(analysis.skipped) == ["master.jpg"]
    assert len(analysis.placements) == len(crowd) - 1


def chain(length):
    names = [f"{at:04}" for at in range(length)]
    return {
        name: Placement(names[0], names[0], parent=parent)
        for name, parent in zip(names, [None, *names], strict=False)
    }


def test_a_small_tree_needs_no_follow_up():
    assert not pairs_with_ancestors(chain(17))


def test_a_long_chain_of_saves_costs_a_few_pairs_for_each_file():
    assert max(Counter(child for _, child in pairs_with_ancestors(chain(1000))).values()) == 5
