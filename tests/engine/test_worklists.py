"""The worklists' logic, on forests that are written out and not computed."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from provenance_plugin.engine.core.records import (
    RAW,
    Capture,
    Caveat,
    Credit,
    Edit,
    Encoding,
    FileInfo,
    Placement,
)
from provenance_plugin.engine.core.worklists import Holding, advise, trees_of
from provenance_plugin.engine.core.worklists.records import Ground, Risk
from provenance_plugin.engine.core.worklists.wording import grounds_in_words, risks_in_words
from provenance_plugin.engine.media.metadata import read_metadata
from tests.pictures import saved

JPEG, TIFF, DEEP = Encoding("JPEG", 85, 8), Encoding("TIFF", None, 8), Encoding("TIFF", None, 16)
JANE = Credit("Jane Doe", "© 1990 Jane Doe")


class Forest:
    """One tree, whose first file is its root."""

    def __init__(self):
        self.placements, self.files = {}, {}

    def add(self, name, parent=None, edits=(), encoding=JPEG, credit=None, side=4000, capture=None, **place):
        root = next(iter(self.placements), name)
        made = (*(Edit(*edit) for edit in dict(edits).items()), Edit("resave")) if parent else ()
        self.placements[name] = Placement(root, root, parent, **{"edits": made} | place)
        file = FileInfo(name, 1000, encoding, credit=credit or Credit(), capture=capture or Capture())
        self.files[name] = Holding(len(self.files), file, (side, side), name)
        return self

    def copy(self, name, of, location=None):
        self.files[name] = Holding(
            len(self.files), self.files[of].file, self.files[of].size, location or name
        )
        return self

    def listed(self, worklist, without=()):
        """Each file's grounds, its other file and its risks."""
        names = {holding: name for name, holding in self.files.items() if name not in without}
        return {
            names[advice.holding]: (list(advice.grounds), names.get(advice.other), list(advice.risks))
            for tree in trees_of(names, self.placements)
            for advice in advise(tree)
            if advice.worklist == worklist
        }


def test_an_enlargement_earns_nothing():
    forest = Forest().add("photo").add("doubled", "photo", {"upscale": 2}, DEEP, side=8000)
    assert forest.listed("best") == {"photo": (["others-enlarged"], None, [])}
    assert forest.listed("retire") == {"doubled": (["lesser-version", "enlarged"], "photo", [])}


@pytest.mark.parametrize(
    ("edits", "encoding", "merit"),
    [
        ({"crop": 0.8}, DEEP, "fullest"),
        ({"downscale": 0.5}, DEEP, "sharpest"),
        ({"depth": 8}, TIFF, "deepest"),
        ({"overlay": None}, DEEP, "unmarked"),
        ({"lens": None}, DEEP, "least-altered"),
    ],
)
def test_without_their_original_the_sibling_that_lost_less_is_best(edits, encoding, merit):
    forest = Forest().add("scan", encoding=DEEP).add("a", "scan", edits, encoding).add("b", "scan", {}, DEEP)
    assert forest.listed("best", without=["scan"]) == {"b": ([merit], None, [])}


def test_the_earliest_is_not_best_when_the_two_are_siblings():
    forest = Forest().add("thumbnail").add("large", "thumbnail", {"upscale": 4}, caveat=Caveat.SIBLINGS)
    assert list(forest.listed("best")) == ["large"]


def test_nothing_is_retired_that_may_show_more_than_the_best_version():
    forest = (
        Forest().add("gone").add("small", "gone", {"downscale": 0.2}).add("detail", "gone", {"crop": 0.5})
    )
    forest.add("other corner", "gone", {"crop": 0.3})
    assert list(forest.listed("best", without=["gone"])) == ["small"]
    assert (
        forest.listed("retire", without=["gone"]) == forest.listed("retire", without=["gone", "small"]) == {}
    )
    unmeasured = Forest().add("film").add("cut", "film")
    unmeasured.placements["cut"] = Placement("film", "film", "film")
    assert unmeasured.listed("retire") == {}


def test_twins_leave_one_file_and_never_the_raw():
    forest = Forest().add("tiff", encoding=TIFF).add("raw", encoding=Encoding(RAW), stand_in="tiff")
    forest.copy("again", "raw").copy("link", "raw", location="raw")
    assert forest.listed("retire") == {
        "tiff": (["same-pixels"], "raw", []),
        "again": (["same-bytes"], "raw", []),
        "link": (["same-bytes"], "raw", ["shared-file"]),
    }


def test_warnings_name_what_would_go_with_a_file():
    forest = Forest().add("master").add("web", "master", {"downscale": 0.5}, credit=JANE).copy("again", "web")
    forest.add("icon", "web", {"downscale": 0.5}, credit=Credit(caption="A quay"), confidence=0.6)
    forest.add("toned", "master", {"tone": None}, caveat=Caveat.SECOND_SHOT)
    assert {name: risks for name, (_, _, risks) in forest.listed("retire").items()} == {
        "web": ["only-credit", "only-link"],
        "again": [],
        "icon": ["only-caption", "doubtful-lineage"],
        "toned": ["own-edits", "second-shot"],
    }


def test_a_web_copy_is_listed_only_while_no_master_is_held():
    forest = Forest().add("master").add("web", "master", {"downscale": 0.2}, side=800)
    forest.add("enlarged", "web", {"upscale": 4}, side=3200)
    assert forest.listed("web-copies") == {}
    assert forest.listed("web-copies", without=["master"]) == {"web": (["web-sized"], None, [])}
    assert Forest().add("old camera", side=1600, capture=Capture("Canon")).listed("web-copies") == {}
    assert Forest().add("orphan", encoding=Encoding("PNG"), side=900, lost_ancestor=True).listed("web-copies")


def test_credits_are_compared_with_the_earliest_ancestor_to_have_one_and_with_twins():
    forest = Forest().add("scan").add("master", "scan", credit=JANE).add("bare", "master")
    forest.add("claimed", "bare", credit=Credit("John Roe", JANE.notice))
    forest.add("reworded", "master", credit=Credit("DOE, Jane", "Copyright (c) Jane Doe"))
    assert forest.listed("credits") == {
        "bare": (["creator-lost", "copyright-lost"], "master", []),
        "claimed": (["creator-conflicts"], "master", []),
    }
    twins = Forest().add("a", credit=Credit(credit_line="Agency")).add("b", stand_in="a")
    assert twins.listed("credits") == {"b": (["credit-line-lost"], "a", [])}
    assert (
        Forest().add("a").add("b", credit=JANE, stand_in="a", follows_stand_in=True).listed("credits") == {}
    )


EDITS = st.sampled_from([{}, {"crop": 0.7}, {"downscale": 0.5}, {"upscale": 2}, {"overlay": None}, "twin"])
STEPS = st.tuples(
    st.integers(0, 9), EDITS, st.sampled_from([JPEG, TIFF, DEEP]), st.sampled_from(["", "A", "B"])
)


@given(st.lists(STEPS, max_size=9), st.sets(st.sampled_from("0123")))
def test_retiring_the_whole_list_keeps_the_best_version_and_loses_no_credit_unannounced(steps, hidden):
    forest = Forest().add("0")
    for number, (parent, edits, encoding, creator) in enumerate(steps, 1):
        head = forest.placements[str(parent % number)].stand_in or str(parent % number)
        link = {"stand_in": head} if edits == "twin" else {"parent": head, "edits": edits}
        forest.add(str(number), encoding=encoding, credit=Credit(creator), **link)
    retired = forest.listed("retire", without=hidden)
    assert retired.keys().isdisjoint(forest.listed("best", without=hidden))
    assert all(
        other not in hidden and (retired.get(other) or [0, 0])[1] not in retired
        for _, other, _ in retired.values()
    )
    creators = {name: file.file.credit.creator for name, file in forest.files.items() if name not in hidden}
    safe = {creators[name] for name in creators if name not in retired or "only-credit" in retired[name][2]}
    assert safe | {""} >= {*creators.values()}


def test_every_ground_and_risk_has_words():
    assert len({grounds_in_words([ground]) for ground in Ground}) == len(Ground)
    assert len({*risks_in_words(Risk)}) == len(Risk)


def test_a_caption_is_read():
    exif = Image.Exif()
    exif[0x010E] = "The quay at dawn"
    file = io.BytesIO(saved(Image.new("RGB", (8, 8)), exif=exif))
    assert read_metadata(file, "JPEG", Image.open(file))[1].caption == "The quay at dawn"
