from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.matching.shelf import Shelf


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.booleans()), max_size=40))
def test_a_shelf_gives_the_right_value_through_erasing_and_starting_over(steps):
    shelf = Shelf(most_bytes=400)
    for key, erase in steps:
        assert shelf.get(key, lambda key=key: key.encode() * ord(key)) == key.encode() * ord(key)
        assert shelf.get(key, lambda: b"made again") == key.encode() * ord(key)
        assert key in shelf
        if erase:
            shelf.erase(key)
            assert shelf.get(key, lambda: b"made again") == b"made again"
            shelf.erase(key)
