import pytest
import torch

from provenance_plugin.engine.core.errors import NoGpu
from provenance_plugin.models import Asset
from provenance_plugin.queue.dispatch import Role
from provenance_plugin.worker.loop import Worker
from tests.pictures import lineage


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch, transactional_db):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def test_a_worker_that_was_promised_a_gpu_refuses_to_start_without_one(settings):
    settings.PROVENANCE = settings.PROVENANCE | {"DEVICE": "cuda"}
    for role in (Role.ALL, Role.GPU):
        with pytest.raises(NoGpu, match="A GPU was asked for"):
            Worker(role)
    assert Worker(Role.CPU).engine.where_it_runs() == "Every stage runs on the CPU."


@pytest.mark.parametrize(("device", "warns"), [("auto", True), ("cpu", False)])
def test_the_gpu_role_on_a_cpu_warns_unless_that_is_meant(settings, caplog, device, warns):
    settings.PROVENANCE = settings.PROVENANCE | {"DEVICE": device}
    Worker(Role.GPU).warm_up()
    assert ("has the GPU role" in caplog.text) == warns


def test_the_gpu_role_describes_a_backlog_and_leaves_uploads_to_the_others(upload):
    old, _ = (upload(name, lineage()[name]) for name in ("master.jpg", "cat.jpg"))
    Asset.objects.filter(object_id=str(old.pk)).update(urgent=False)
    worker = Worker(Role.GPU)
    while worker.step():
        pass
    assert list(Asset.objects.exclude(content=None).values_list("name", flat=True)) == ["master.jpg"]
