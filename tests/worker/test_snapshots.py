import numpy as np
import pytest

from provenance_plugin.engine.retrieval import index
from provenance_plugin.models import Content, Descriptor, Picture, SnapshotPart
from provenance_plugin.worker.loop import Worker
from tests.pictures import TRUE_PARENTS, lineage, parents

FILLERS = 700


@pytest.fixture
def crowded(worker, upload, drain, monkeypatch):
    """A library just large enough for a compressed index, and its snapshot."""
    monkeypatch.setattr(index, "EXACT_UP_TO", FILLERS - 1)
    vectors = np.random.default_rng(0).normal(0, 1 / 16, (FILLERS, 256)).astype(np.float16)
    contents = Content.objects.bulk_create(
        Content(
            digest=str(number), version=worker.engine.version, stage="done", width=1, height=1, declaration=[]
        )
        for number in range(FILLERS)
    )
    Picture.objects.bulk_create(
        Picture(id=content.pk, content=content, digest=content.digest, width=1, height=1)
        for content in contents
    )
    Descriptor.objects.bulk_create(
        Descriptor(generation_id=worker.library.generation, picture_id=content.pk, vector=vector.tobytes())
        for content, vector in zip(contents, vectors, strict=True)
    )
    upload("master.jpg", lineage()["master.jpg"])
    drain()
    assert SnapshotPart.objects.exists()


def descriptors_read_by_a_new_worker(monkeypatch):
    counts, add = [], index.DescriptorIndex.add
    monkeypatch.setattr(
        index.DescriptorIndex, "add", lambda self, ids, rest: counts.append(len(ids)) or add(self, ids, rest)
    )
    worker = Worker()
    while worker.step():
        pass
    return sum(counts)


@pytest.mark.parametrize("fate", ["sound", "missing", "corrupt", "cut short", "mostly deleted"])
def test_a_worker_starts_from_a_sound_snapshot_and_rebuilds_any_other(
    crowded, upload, export, monkeypatch, fate
):
    data = bytes(SnapshotPart.objects.get().data)
    match fate:
        case "missing":
            SnapshotPart.objects.all().delete()
        case "corrupt":
            SnapshotPart.objects.update(data=data[:30_000] + bytes(9) + data[30_009:])
        case "cut short":
            SnapshotPart.objects.update(data=data[:30_000])
        case "mostly deleted":
            monkeypatch.setattr(index, "EXACT_UP_TO", 200)
            Content.objects.filter(digest__in=map(str, range(400))).delete()
    for name in TRUE_PARENTS.keys() - {"master.jpg"}:
        upload(name, lineage()[name])
    assert descriptors_read_by_a_new_worker(monkeypatch) == (
        4 if fate == "sound" else Descriptor.objects.count()
    )
    assert parents(export()) == TRUE_PARENTS
    index.DescriptorIndex().restore(SnapshotPart.objects.joined(Descriptor.objects.first().generation_id))
