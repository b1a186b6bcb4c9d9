"""People's corrections and upload order, as properties of the forest."""

import io
from functools import cache, partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.core.errors import Contradiction
from provenance_plugin.engine.core.records import CorrectionKind as Kind
from provenance_plugin.engine.core.records import CorrectionRule, MethodName
from provenance_plugin.engine.folder import FolderLibrary
from provenance_plugin.engine.lineage.corrections import check_consistent, consistent_subset
from provenance_plugin.engine.lineage.forest import rebuild_forests
from provenance_plugin.engine.lineage.methods import load_method
from provenance_plugin.engine.networks.weights import Weights
from tests.pictures import lineage

method = cache(partial(load_method, weights=Weights()))


@pytest.fixture(scope="module")
def verified(engine):
    library = FolderLibrary(engine)
    library.read({name: partial(io.BytesIO, data) for name, data in lineage().items()})
    pictures = [file.picture for file in library.fetch(library.held).values()]
    verdicts = engine.match(pictures, library)
    return lambda: (pictures, verdicts)  # out of the way of Hypothesis, which prints a test's arguments


def rule(kind, a, b, a_moves):
    return CorrectionRule(kind, a, a if kind == Kind.ORIGINAL else b, a_moves)


@given(
    st.lists(
        st.tuples(st.sampled_from(Kind), st.integers(0, 4), st.integers(0, 4), st.booleans()), max_size=6
    ),
    st.sampled_from(MethodName),
)
def test_every_method_obeys_any_consistent_corrections(verified, wishes, name):
    pictures, verdicts = verified()
    corrections = consistent_subset(
        [rule(kind, pictures[a].digest, pictures[b].digest, moves) for kind, a, b, moves in wishes]
    )
    places = rebuild_forests(partial(method, name), pictures, verdicts, corrections)
    for correction in corrections:
        a, b = places[correction.a], places[correction.b]
        assert {
            Kind.ORIGINAL: a.parent is None,
            Kind.PARENT: b.parent == correction.a,
            Kind.TOGETHER: a.root == b.root,
            Kind.SEPARATE_SHOTS: a.root != b.root and a.family == b.family,
            Kind.UNRELATED: a.family != b.family,
        }[correction.kind], correction
    for digest, place in places.items():
        assert places[place.parent].root == place.root if place.parent else place.root == digest
        assert place.confidence is None or 0 <= place.confidence <= 1


@given(st.randoms())
def test_the_order_of_arrival_does_not_change_the_forest(engine, verified, random):
    shuffled = [random.sample(items, len(items)) for items in verified()]
    assert engine.rebuild(*shuffled) == engine.rebuild(*verified())


@pytest.mark.parametrize(
    ("corrections", "reason"),
    [
        (["parent a c", "parent b c"], "two parents"),
        (["parent a b", "parent b c", "parent c a"], "its own ancestor"),
        (["original b b", "parent a b"], "original would have a parent"),
        (["original a a", "original c c", "together a b", "together b c"], "two originals"),
        (["parent a b", "separate-shots a b"], "separate shots"),
        (["parent a b", "separate-shots b c", "unrelated a c"], "unrelated"),
    ],
)
def test_a_contradiction_is_refused_with_its_reason(corrections, reason):
    rules = [CorrectionRule(Kind(kind), a, b) for kind, a, b in map(str.split, corrections)]
    check_consistent(rules[:-1])
    with pytest.raises(Contradiction, match=reason):
        check_consistent(rules)
    assert consistent_subset(rules)[-1] == rules[-1]
