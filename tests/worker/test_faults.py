import io

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage
from django.core.management import CommandError, call_command
from django.utils import timezone

from provenance_plugin.models import MOST_CRASHES, Asset, Content
from provenance_plugin.queue.leases import Lease
from provenance_plugin.queue.status import count_assets
from tests.pictures import TRUE_PARENTS, lineage, parents


def counts():
    return {state: count for state, count in count_assets().items() if count}


def let_time_pass():
    for model in (Asset, Content):
        model.objects.update(available_at=timezone.now())


def test_bad_files_are_skipped_and_their_batch_goes_on(upload, drain, export, media):
    bad = {
        "empty.jpg": b"",
        "notes.jpg": b"some words",
        "cut.jpg": lineage()["cat.jpg"][:5000],
        "lost.jpg": b"x",
    }
    for name, data in (bad | lineage()).items():
        upload(name, data)
    (media / "lost.jpg").unlink()
    drain()
    result = export()
    assert parents(result) == TRUE_PARENTS
    reasons = {entry["path"]: entry["reason"] for entry in result["skipped"]}
    for name, cause in {
        "empty.jpg": "empty",
        "notes.jpg": "not an image",
        "cut.jpg": "truncated",
        "lost.jpg": "missing",
    }.items():
        assert cause in reasons[name]


def test_a_storage_outage_is_retried(upload, drain, monkeypatch):
    def unreachable(*args):
        raise ConnectionError("storage is down")

    upload("cat.jpg", lineage()["cat.jpg"])
    with monkeypatch.context() as outage:
        outage.setattr(FileSystemStorage, "_open", unreachable)
        drain()
    assert count_assets()["pending"] == 1
    assert "storage is down" in Asset.objects.get().trouble
    let_time_pass()
    drain()
    assert count_assets()["analysed"] == 1


def test_files_of_other_kinds_are_passed_over_quietly_and_counted(upload, drain, export, run):
    others = {"notes.txt": b"Some words.", "a.CSV": b"1,2", "logo.svg": b"<svg/>"}
    for name, data in (others | {"Çà et là 写真.PDF": lineage()["cat.jpg"]}).items():
        upload(name, data)
    drain()
    assert counts() == {"analysed": 1, "passed_over": 3}
    assert export()["skipped"] == []
    status = run("provenance_status")
    assert "passed over: 3" in status
    assert "notes" not in status


def test_a_file_replaced_while_it_is_read_ends_up_with_its_new_content(upload, worker, drain, monkeypatch):
    photo, describe = upload("a.jpg", lineage()["cat.jpg"]), worker.engine.describe

    def describe_then_replace(*args, **kwargs):
        monkeypatch.undo()
        described = describe(*args, **kwargs)
        photo.image.save("b.jpg", ContentFile(lineage()["master.jpg"]))
        return described

    monkeypatch.setattr(worker.engine, "describe", describe_then_replace)
    drain()
    assert (Asset.objects.get().name, Content.objects.get().width) == ("b.jpg", 600)


def test_a_dead_workers_batch_is_taken_over_when_its_lease_lapses(upload, drain):
    upload("cat.jpg", lineage()["cat.jpg"])
    Lease(Asset, list(Asset.objects.all())).take()
    drain()
    assert count_assets()["pending"] == 1
    let_time_pass()
    drain()
    assert count_assets()["analysed"] == 1


def test_a_file_that_keeps_killing_workers_is_set_aside(upload, drain, run):
    upload("poison.jpg", lineage()["cat.jpg"])
    for _ in range(MOST_CRASHES):
        Lease(Asset, list(Asset.objects.all())).take()
    upload("master.jpg", lineage()["master.jpg"])
    let_time_pass()
    drain()
    assert counts() == {"analysed": 1, "failing": 1}
    output = io.StringIO()
    with pytest.raises(CommandError) as exit:
        call_command("provenance_status", stdout=output)
    assert exit.value.returncode == 1
    assert "set aside" in output.getvalue()


@pytest.mark.parametrize("stage", ["describe", "match", "rebuild"])
def test_ctrl_c_in_any_stage_leaves_work_that_can_resume_at_once(
    upload, worker, drain, export, monkeypatch, stage
):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    for name, data in lineage().items():
        upload(name, data)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(worker.engine, stage, interrupt)
        drain()
    drain()
    assert parents(export()) == TRUE_PARENTS
