import shutil

import pytest
from safetensors.torch import load_file, save_file

from provenance_plugin import api
from provenance_plugin.engine.networks.weights import SHIPPED, Weights
from provenance_plugin.models import (
    Content,
    Correction,
    Descriptor,
    Flag,
    Generation,
    GenerationWeights,
    Match,
)
from provenance_plugin.queue.status import Health
from provenance_plugin.worker.loop import Worker
from tests.pictures import TRUE_PARENTS, lineage, opened, parents, saved


@pytest.fixture
def new_weights(photos, settings, tmp_path):
    """Whose descriptors are as good as the old ones, and would match none of them."""
    folder = shutil.copytree(SHIPPED, tmp_path / "weights")
    tensors = load_file(folder / "descriptor.safetensors")
    for name in ("whitening", "correction.3.weight", "correction.3.bias"):
        tensors[name] = -tensors[name]
    save_file(tensors, folder / "descriptor.safetensors")
    settings.PROVENANCE = settings.PROVENANCE | {"WEIGHTS_DIR": folder}


def decisions():
    return list(Flag.objects.order_by("pk").values()), list(Correction.objects.values("a", "b", "undone_at"))


def finish(worker):
    while worker.step():
        pass


def test_the_old_index_serves_until_the_new_one_is_whole(photos, new_weights, upload, export, drain):
    api.protect(photos["master.jpg"].image)
    api.decide("parent", photos["small.webp"].image, photos["mirror.jpg"].image)
    drain()
    old = Generation.objects.get().pk
    worker = Worker()
    assert Health.now().upgrading
    upload("paw.jpg", saved(opened(lineage()["cat.jpg"]).crop((33, 20, 400, 280))))
    for _ in ("read", "match", "place"):
        worker.step()
    expected = TRUE_PARENTS | {"mirror.jpg": "small.webp", "paw.jpg": "cat.jpg"}
    assert (worker.library.generation, parents(export())) == (old, expected)

    decided = decisions()
    while worker.step():
        assert parents(export()) == expected
    assert Generation.objects.get().pk == worker.library.generation != old
    assert Descriptor.objects.count() == 6
    versions = {
        version for model in (Content, Match) for version in model.objects.values_list("version", flat=True)
    }
    assert versions == {worker.engine.version}
    assert decisions() == decided
    assert not Health.now().upgrading


def test_a_worker_that_was_not_restarted_follows_the_new_index(new_weights, worker, drain, upload, export):
    finish(Worker())
    upload("paw.jpg", saved(opened(lineage()["cat.jpg"]).crop((33, 20, 400, 280))))
    drain()
    assert parents(export())["paw.jpg"] == "cat.jpg"
    assert Generation.objects.get().pk == worker.library.generation


def test_an_upgrade_can_be_taken_back_half_way(new_weights, settings, export):
    old = Generation.objects.get().pk
    Worker().step()
    settings.PROVENANCE = settings.PROVENANCE | {"WEIGHTS_DIR": SHIPPED}
    finish(Worker())
    assert (Generation.objects.get().pk, Descriptor.objects.count(), parents(export())) == (
        old,
        5,
        TRUE_PARENTS,
    )


def test_an_index_of_another_architecture_is_replaced_before_anything_is_matched(photos, upload, export):
    Generation.objects.update(version="another")
    GenerationWeights.objects.update(data=b"unreadable to this code")
    GenerationWeights.objects.create(
        generation=Generation.objects.create(pk="current", version=Weights().descriptor_version()),
        data=Weights().trained("descriptor").read_bytes(),
    )
    Descriptor.objects.update(vector=b"of another length")
    Match.objects.update(version="another", evidence=b"of another layout")
    upload("late.jpg", saved(opened(lineage()["master.jpg"]).crop((9, 33, 580, 391))))
    worker = Worker()
    while worker.step():
        assert parents(export()).items() >= TRUE_PARENTS.items()
    assert (Generation.objects.get().pk, parents(export())["late.jpg"]) == ("current", "master.jpg")
    assert not Content.objects.exclude(reason="").exists()
