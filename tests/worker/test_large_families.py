"""In a large tree, a file's shortlist can miss its parent."""

import pytest
from PIL import ImageEnhance, ImageOps

from provenance_plugin.engine.core.library import pair_of
from provenance_plugin.engine.folder import FolderLibrary, analyze_folder, opener_for
from provenance_plugin.engine.lineage.follow_up import RIVALS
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
            engine.forget(picture.digest)
        return follow_up(pictures, *others)

    monkeypatch.setattr(engine, "follow_up", without_the_master)
    analysis, _ = analyze_folder(write_files(tmp_path, crowd), engine)
    assert list(analysis.skipped) == ["master.jpg"]
    assert len(analysis.placements) == len(crowd) - 1


@pytest.fixture
def brood(engine, tmp_path):
    """A master's crops and one grandchild, which has been compared with the master alone."""
    master = saved(photo("coffee").resize((360, 240)), quality=95)
    files = {f"{at}.jpg": saved(opened(master).crop((at, 0, 340 + at, 240)), quality=85) for at in range(20)}
    files["parent.jpg"] = saved(ImageEnhance.Color(opened(master)).enhance(0.4), quality=70)
    files["child.jpg"] = saved(opened(files["parent.jpg"]).crop((61, 19, 300, 220)), quality=92)
    write_files(tmp_path, files | {"master.jpg": master})
    library = FolderLibrary(engine)
    digests, _ = library.read({path.name: opener_for(path) for path in tmp_path.iterdir()})
    pictures = [held.picture for held in library.held.values()]
    library.match(pictures)
    library.place()
    child, own = digests["child.jpg"], pair_of(digests["child.jpg"], digests["master.jpg"])
    library.found = {pair: v for pair, v in library.found.items() if child not in pair or pair == own}
    return library, digests, engine.rebuild(pictures, list(library.found.values()))


def test_a_file_under_its_grandparent_meets_its_parent_and_no_sibling_that_lacks_a_part_of_it(brood, engine):
    library, digests, before = brood
    assert before[digests["child.jpg"]].parent == digests["master.jpg"]
    pictures = {digest: held.picture for digest, held in library.held.items()}
    offered = set(engine.stages.follow_up.pairs(pictures, before, library.found))
    assert pair_of(digests["0.jpg"], digests["19.jpg"]) not in offered
    assert len(offered) <= RIVALS * len(pictures)
    assert library.place()[digests["child.jpg"]].parent == digests["parent.jpg"]

    few = {digests[name]: before[digests[name]] for name in ("master.jpg", "parent.jpg", "child.jpg")}
    assert not engine.stages.follow_up.pairs(pictures, few, library.found)
