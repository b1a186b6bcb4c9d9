from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.display.forest import Card, draw_forest
from provenance_plugin.engine.core.kinship import Kinship, chain_between, kinship
from provenance_plugin.engine.core.records import Credit, Placement


@st.composite
def trees(draw):
    size = draw(st.integers(1, 12))
    parents = [None, *(str(draw(st.integers(0, child - 1))) for child in range(1, size))]
    return {str(child): Placement("0", "0", parent) for child, parent in enumerate(parents)}


@given(trees(), st.data())
def test_kinship_mirrors_and_a_chain_follows_edges(tree, data):
    a, b = (data.draw(st.sampled_from(sorted(tree))) for _ in range(2))
    opposite = {Kinship.ANCESTOR: Kinship.DERIVATIVE, Kinship.DERIVATIVE: Kinship.ANCESTOR}
    assert kinship(b, a, tree) == opposite.get(relation := kinship(a, b, tree), relation)
    chain = chain_between(a, b, tree)
    assert (chain[0], chain[-1], len(set(chain))) == (a, b, len(chain))
    assert all(tree[one].parent == other or tree[other].parent == one for one, other in pairwise(chain))


@given(trees(), st.data())
def test_a_drawing_shows_exactly_the_visible_files_and_closes_every_list(tree, data):
    visible = data.draw(st.sets(st.sampled_from(sorted(tree)), min_size=1))
    (nodes,) = draw_forest(tree, {digest: [Card(digest, (1, 1), Credit(), "")] for digest in visible})
    assert sorted(node.card.title for node in nodes if node.card) == sorted(visible)
    assert all(node.card or node.has_children for node in nodes)
    assert sum(node.has_children for node in nodes) == sum(
        len(node.closes) for node in nodes if not node.has_children
    )
