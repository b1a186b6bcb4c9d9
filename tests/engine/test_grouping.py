from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.core.library import Candidate
from provenance_plugin.engine.core.records import PairFacts, Verdict
from provenance_plugin.engine.lineage.groups import group_into_families, group_into_trees
from provenance_plugin.engine.retrieval.candidates import Shortlist


def copies(names):
    return [Verdict(a, b, 0.999, 0) for a, b in combinations(names, 2)]


def test_one_doubtful_pair_does_not_fuse_two_families():
    verdicts = [*copies("abc"), *copies("xyz"), Verdict("c", "x", 0.9, 0.05)]
    trees = group_into_trees("abcxyz", verdicts)
    assert trees == group_into_families(trees, verdicts) == [tuple("abc"), tuple("xyz")]


def test_two_shots_are_one_family_of_two_trees_despite_one_wrong_verdict():
    across = [Verdict(a, b, 0.01, 0.98) for a in "abc" for b in "xyz" if a + b != "cx"]
    verdicts = [*copies("abc"), *copies("xyz"), *across, Verdict("c", "x", 0.999, 0)]
    trees = group_into_trees("abcxyz", verdicts)
    assert trees == [tuple("abc"), tuple("xyz")]
    assert group_into_families(trees, verdicts) == [tuple("abcxyz")]


def test_a_copy_with_its_parents_noise_is_not_outvoted_by_cousins_who_have_lost_it():
    unclear = PairFacts(capture_unclear=True)
    cousins = [Verdict(cousin, "x", 0.1, 0.9, evidence=b"measured", facts=unclear) for cousin in "abc"]
    verdicts = [*copies("abcd"), *cousins, Verdict("d", "x", 0.9985, 0, evidence=b"measured")]
    assert group_into_trees("abcdx", verdicts) == [tuple("abcdx")]


def test_a_lone_crop_is_a_copy_rather_than_a_second_shot_unless_it_may_only_look_alike():
    def are_one_tree(alignment, same_scene, derivative=0.7):
        facts = PairFacts(capture_unclear=True)
        verdict = Verdict("a", "b", derivative, same_scene, alignment=alignment, facts=facts)
        return group_into_trees("ab", [verdict]) == [("a", "b")]

    cropped, whole = (2, 0, -0.5, 0, 2, -0.5, 0, 0, 1), (1, 0, 0, 0, 1, 0, 0, 0, 1)
    assert are_one_tree(cropped, same_scene=0.3)
    assert not are_one_tree(whole, same_scene=0.3)
    assert not are_one_tree(cropped, same_scene=0.2)
    assert not are_one_tree(cropped, same_scene=0.4, derivative=0.6)


@given(
    st.dictionaries(st.sampled_from(list(combinations("abcdefg", 2))), st.sampled_from([0, 0.4, 0.8, 0.999])),
    st.randoms(),
)
def test_order_does_not_matter_and_nothing_is_lost(chances, random):
    verdicts = [Verdict(a, b, chance, (1 - chance) / 2) for (a, b), chance in chances.items()]
    trees = group_into_trees("abcdefg", verdicts)
    random.shuffle(verdicts)
    assert group_into_trees("gfedcba", verdicts) == trees
    assert sorted(name for tree in trees for name in tree) == list("abcdefg")


def test_many_copies_do_not_crowd_out_a_distant_relative():
    neighbours = {f"copy{number}": 0.99 for number in range(100)} | {"crop": 0.6}
    shortlist, examined = Shortlist("a", neighbours, {}), []
    while pairs := shortlist.next_pairs():
        examined += pairs
        for pair in pairs:
            shortlist.record(pair, Verdict(*pair, 1, 0))
    assert ("a", "crop") in examined
    assert len(examined) < 40


@pytest.mark.parametrize(("derivative", "same_scene", "pairs_needed"), [(1, 0, 3), (0, 1, 7)])
def test_two_copies_place_a_file_in_a_crowd_but_two_other_shots_do_not(derivative, same_scene, pairs_needed):
    crowd = {f"file{number}": 0.95 - number / 1000 for number in range(100)}
    voted = {
        name: Candidate(crowd.get(name, 0.3), True, True) for name in ("file5", "file6", "file7", "donor")
    }
    shortlist, examined = Shortlist("a", crowd, voted), []
    while pairs := shortlist.next_pairs():
        examined += [other for _, other in pairs]
        for pair in pairs:
            shortlist.record(pair, Verdict(*pair, derivative, same_scene))
    assert len(examined) == len(set(examined)) <= pairs_needed
    assert {"file0", "donor"} <= set(examined)
    assert ("file5" in examined) == bool(same_scene)


def test_among_look_alikes_only_the_nearest_and_those_that_stand_out_are_tried():
    def tried(others):
        crowd = {f"face{number}": 0.6 - number / 1000 for number in range(100)}
        shortlist, examined = Shortlist("a", crowd | others, {}), []
        while pairs := shortlist.next_pairs():
            examined += [other for _, other in pairs]
            for pair in pairs:
                shortlist.record(pair, None)
        return examined

    assert tried({}) == ["face0"]
    assert tried({"copy": 0.9, "crop": 0.8, "double": 0.65}) == ["copy", "crop"]


def test_a_family_among_look_alikes_is_compared_in_full():
    family = {f"copy{number}": 0.95 - number / 1000 for number in range(12)}
    shortlist, matched = Shortlist("a", family | {f"face{number}": 0.8 for number in range(100)}, {}), set()
    while pairs := shortlist.next_pairs():
        for pair in pairs:
            shortlist.record(pair, Verdict(*pair, pair[1] in family, 0))
            matched |= family.keys() & set(pair)
    assert matched == family.keys()


def test_only_the_closest_neighbour_is_worth_more_effort():
    pairs = Shortlist("b", {"b": 1.0, "a": 0.7, "c": 0.8, "d": 0.6}, {}).next_pairs()
    assert [pair for pair, candidate in pairs.items() if candidate.is_nearest] == [("b", "c")]


def test_two_trees_that_fused_one_file_at_a_time_are_cut_apart():
    """Each of x, y and z is likelier a copy of "a" than of the others, but the two sides as wholes differ."""
    ours, theirs = (
        [Verdict(*pair, 0.9999, 0) for pair in ("ab", "ac", "bc")],
        [Verdict(*pair, 0.6, 0.4) for pair in ("xy", "xz", "yz")],
    )
    across = [Verdict("a", "x", 0.92, 0.08), Verdict("b", "y", 0.9, 0.1), Verdict("c", "z", 0.85, 0.15)]
    assert group_into_trees("abcxyz", ours + theirs + across) == [tuple("abc"), tuple("xyz")]
