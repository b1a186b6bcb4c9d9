import pytest
from PIL import Image

from tests.pictures import groups, lineage, opened, saved

DONORS = {"coffee.jpg": lineage()["master.jpg"], "cat.jpg": lineage()["cat.jpg"]}
COFFEE, CAT = map(opened, DONORS.values())


def regions(result):
    return {match["a"]: match["region"] for match in result["matches"] if match["relation"] == "component"}


def test_a_collage_names_both_donors_and_fuses_nothing(analyze):
    collage = Image.new("RGB", (900, 300))
    collage.paste(COFFEE.resize((450, 300)))
    collage.paste(CAT.resize((450, 300)), (450, 0))
    result = analyze(DONORS | {"collage.jpg": saved(collage)})
    assert groups(result, "family") == [{"cat.jpg"}, {"coffee.jpg"}, {"collage.jpg"}]
    assert regions(result) == {
        "coffee.jpg": pytest.approx([0, 0, 0.5, 1], abs=0.01),
        "cat.jpg": pytest.approx([0.5, 0, 1, 1], abs=0.01),
    }
    assert len(result["matches"]) == 2


def test_a_picture_pasted_onto_another_that_is_held(analyze):
    pasted = COFFEE.copy()
    pasted.paste(CAT.resize((300, 200)), (270, 160))
    result = analyze(DONORS | {"pasted.jpg": saved(pasted, quality=90)})
    assert len(groups(result, "family")) == 3
    assert regions(result) == {
        "coffee.jpg": pytest.approx([0, 0, 1, 1], abs=0.01),
        "cat.jpg": pytest.approx([0.45, 0.4, 0.95, 0.9], abs=0.01),
    }


def test_a_master_is_not_a_collage_of_its_crops(analyze):
    halves = {"left.jpg": saved(CAT.crop((0, 0, 220, 300))), "right.jpg": saved(CAT.crop((230, 0, 451, 300)))}
    result = analyze(halves | {"cat.jpg": DONORS["cat.jpg"]})
    assert (len(groups(result, "tree")), regions(result)) == (1, {})
