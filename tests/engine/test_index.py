import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.retrieval import index as index_module
from provenance_plugin.engine.retrieval.index import DescriptorIndex
from provenance_plugin.engine.runtime.device import infer


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)


def filled(vectors):
    index, held = DescriptorIndex(), {key: (str(key), vector.tobytes()) for key, vector in enumerate(vectors)}
    index.add(list(held), [descriptor for _, descriptor in held.values()])
    return index, held, lambda ids: {key: held[key] for key in ids if key in held}


def test_a_compressed_index_finds_faint_copies_with_their_exact_similarity(monkeypatch):
    monkeypatch.setattr(index_module, "EXACT_UP_TO", 2000)
    rng = np.random.default_rng(0)
    originals = unit(rng.normal(size=(3000, 256)))
    copies = unit(originals[:200] + rng.normal(0, 0.13, (200, 256)))
    index, _, lookup = filled(originals)
    assert index.compressed
    found = index.search([copy.tobytes() for copy in copies], lookup)
    exact = (originals[:200].astype(float) * copies).sum(1)
    assert [row[str(key)] for key, row in enumerate(found)] == pytest.approx(exact, abs=1e-5)


@given(st.sets(st.integers(0, 399)), st.integers(0, 400))
def test_deleted_descriptors_never_appear_and_crowd_out_no_others(some, first):
    vectors = unit(1 + np.random.default_rng(0).normal(0, 0.5, (400, 256)))
    index, held, lookup = filled(vectors)
    for key in some | set(range(first)):
        del held[key]
    (found,) = index.search([vectors[0].tobytes()], lookup)
    nearest = sorted(held, key=lambda key: -vectors[key].astype(float) @ vectors[0])[:128]
    assert set(found) == set(map(str, nearest))


def test_a_batch_that_runs_out_of_memory_is_split():
    def add(first, second):
        if len(first) > room:
            raise torch.OutOfMemoryError
        return first + second

    batch, room = np.arange(11.0), 2
    assert infer(add, torch.device("cpu"), batch, batch).tolist() == list(2 * batch)
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        infer(add, torch.device("cpu"), batch, batch)
