"""Which files leave when a person parts two, and whether a page can foresee it."""

import hashlib
import io
from dataclasses import replace
from functools import partial
from itertools import combinations, permutations

import pytest
from PIL import ImageEnhance, ImageOps

from provenance_plugin.engine.core.records import Caveat, CorrectionRule, Placement, Verdict
from provenance_plugin.engine.core.records import CorrectionKind as Kind
from provenance_plugin.engine.folder import FolderLibrary
from provenance_plugin.engine.lineage.forecast import forecast
from provenance_plugin.engine.lineage.separations import separate
from tests.pictures import lineage, opened, saved

TREE = {"master", "crop", "mirror", "small", "dark", "corner"}
SEPARATIONS = [Kind.UNRELATED, Kind.SEPARATE_SHOTS]


class Archive:
    """A master with four copies, of which the crop has a copy of its own; and a cat."""

    def __init__(self, engine):
        files = {name.split(".")[0]: data for name, data in lineage().items()}
        master = opened(files["master"])
        files["dark"] = saved(ImageEnhance.Brightness(master).enhance(0.7), quality=80)
        files["corner"] = saved(ImageOps.crop(master, (3, 5, 150, 70)), quality=78)
        library = FolderLibrary(engine)
        library.read({name: partial(io.BytesIO, data) for name, data in files.items()})
        self.engine = engine
        self.digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        self.pictures = [file.picture for file in library.fetch(library.held).values()]
        self.verdicts = engine.match(self.pictures, library)

    def rule(self, kind, a, b=None, a_moves=False):
        return CorrectionRule(kind, self.digests[a], self.digests[b or a], a_moves)

    def rebuilt(self, *rules):
        return self.engine.rebuild(self.pictures, self.verdicts, rules)

    def foreseen(self, *rules):
        return forecast(self.rebuilt(), self.verdicts, [], rules)

    def with_(self, name, places, group="root"):
        ours = getattr(places[self.digests[name]], group)
        return {other for other, digest in self.digests.items() if getattr(places[digest], group) == ours}

    def parents(self, places):
        names = {digest: name for name, digest in self.digests.items()}
        return {name: names.get(places[digest].parent) for name, digest in self.digests.items()}


@pytest.fixture(scope="module")
def archive(engine):
    return Archive(engine)


@pytest.mark.parametrize("kind", SEPARATIONS)
@pytest.mark.parametrize("copy", ["crop", "mirror", "small", "dark", "corner"])
def test_the_copy_leaves_with_what_was_made_from_it(archive, kind, copy):
    leaving = {"crop", "mirror"} if copy == "crop" else {copy}
    for rule in (
        archive.rule(kind, copy, "master", a_moves=True),
        archive.rule(kind, copy, "master"),
        archive.rule(kind, "master", copy),
    ):
        places = archive.rebuilt(rule)
        assert archive.with_(copy, places) == leaving
        assert archive.with_("master", places) == TREE - leaving
        assert archive.with_(copy, places, "family") == (leaving if kind == Kind.UNRELATED else TREE)
        assert archive.parents(places) == archive.parents(archive.rebuilt()) | {copy: None}


def test_of_two_siblings_the_chosen_leaves_or_else_the_one_with_less_evidence(archive):
    chosen = archive.rebuilt(archive.rule(Kind.UNRELATED, "crop", "small", a_moves=True))
    assert archive.with_("crop", chosen) == {"crop", "mirror"}
    assert archive.with_("small", archive.rebuilt(archive.rule(Kind.UNRELATED, "crop", "small"))) == {"small"}


def test_later_corrections_do_not_change_who_left(archive):
    places = archive.rebuilt(
        archive.rule(Kind.UNRELATED, "small", "dark", a_moves=True),
        archive.rule(Kind.ORIGINAL, "small"),
        archive.rule(Kind.TOGETHER, "small", "corner"),
        archive.rule(Kind.UNRELATED, "mirror", "master", a_moves=True),
    )
    assert archive.with_("small", places) == {"small", "corner"}
    assert archive.with_("master", places) == {"master", "crop", "dark"}


@pytest.mark.parametrize("kind", [*SEPARATIONS, Kind.PARENT, Kind.TOGETHER])
def test_the_foreseen_trees_and_families_are_those_of_the_rebuild(archive, kind):
    for a, b in permutations(["master", "crop", "mirror", "cat"], 2):
        rule = archive.rule(kind, a, b, a_moves=kind in SEPARATIONS)
        foreseen, rebuilt = archive.foreseen(rule), archive.rebuilt(rule)
        for name in archive.digests:
            for group in ("root", "family"):
                assert archive.with_(name, foreseen, group) == archive.with_(name, rebuilt, group), (a, b)
        if kind == Kind.PARENT:
            assert archive.parents(foreseen)[b] == a


@pytest.mark.parametrize("kind", [Kind.TOGETHER, Kind.PARENT])
@pytest.mark.parametrize("relative", ["master", "crop"])
def test_a_file_joined_by_hand_has_nothing_that_was_not_measured(archive, kind, relative):
    rule = archive.rule(kind, relative, "cat")
    places = archive.rebuilt(rule)
    cat = places[archive.digests["cat"]]
    assert (cat.caveat, cat.edits, cat.confidence, cat.runner_up) == (Caveat.JOINED_BY_HAND, (), None, None)
    assert archive.parents(places) == archive.parents(archive.rebuilt()) | {"cat": relative}
    assert archive.parents(places) == archive.parents(archive.foreseen(rule))


def test_two_scenes_that_one_verdict_joined_are_parted_there():
    pairs = [*combinations("abc", 2), *combinations("xyz", 2), ("c", "x")]
    shots = {name: Placement("a", name) for name in "abcxyz"}
    rule = CorrectionRule(Kind.UNRELATED, "a", "z")

    def family_of_a(rule):
        places, _ = separate(shots, [Verdict(a, b, 0, 0.99) for a, b in pairs], [rule], [rule])
        return {name for name, place in places.items() if place.family == places["a"].family}

    assert family_of_a(rule) == set("abc")
    assert family_of_a(replace(rule, a_moves=True)) == {"a"}
