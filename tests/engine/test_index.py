from unittest import mock

import faiss
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.retrieval import index as index_module
from provenance_plugin.engine.retrieval import tensor_index
from provenance_plugin.engine.retrieval.index import DescriptorIndex
from provenance_plugin.engine.retrieval.tensor_index import TensorIndex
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


@given(st.lists(st.integers(0, 40), max_size=6), st.integers(1, 200))
def test_the_gpus_index_finds_what_faiss_does(batches, depth):
    vectors = unit(np.random.default_rng(0).normal(size=(sum(batches) + 3, 256))).astype(np.float32)
    ours, theirs = TensorIndex(256, torch.device("cpu")), faiss.IndexFlatIP(256)
    with mock.patch.object(tensor_index, "_CHUNK", 16):
        for batch in np.split(vectors[3:], np.cumsum(batches, dtype=int)):
            ours.add(batch)
            theirs.add(batch)
        scores, places = ours.search(vectors[:3], depth)
    count = min(depth, sum(batches))
    expected_scores, expected_places = theirs.search(vectors[:3], depth)
    assert places.tolist() == expected_places[:, :count].tolist()
    assert scores == pytest.approx(expected_scores[:, :count], abs=1e-5)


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
