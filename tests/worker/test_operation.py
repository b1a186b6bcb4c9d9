import io
import json
import os
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from provenance_plugin.models import Asset, Content, Descriptor, Family, Generation, Preview, SnapshotPart
from tests.gallery.models import Photo
from tests.pictures import TRUE_PARENTS, lineage, parents


def status(*options):
    output, code = io.StringIO(), 0
    try:
        call_command("provenance_status", "--json", *options, stdout=output)
    except CommandError as error:
        code = error.returncode
    return code, json.loads(output.getvalue())


def test_the_status_has_an_exit_code_for_monitoring(photos, upload):
    code, report = status()
    assert (code, report["analysed"], report["oldest_pending_seconds"]) == (0, 5, None)
    assert [worker["alive"] for worker in report["workers"]] == [True]

    upload("late.jpg", b"bytes")
    waiting = Asset.objects.unfinished()
    waiting.update(queued_at=timezone.now() - timedelta(minutes=10))
    assert status()[0] == 0
    code, report = status("--max-wait", "300")
    assert (code, report["pending"]) == (2, 1)
    assert report["oldest_pending_seconds"] >= 600

    waiting.update(failures=2, reason="storage is down")
    code, report = status()
    assert (code, [failure["reason"] for failure in report["failures"]]) == (1, ["storage is down"])


def test_an_upload_does_not_wait_behind_a_backfill(worker, upload):
    Asset.objects.queue("gallery.Photo.image", [f"{number:032}" for number in range(500)], urgent=False)
    upload("cat.jpg", lineage()["cat.jpg"])
    for _ in ("read", "match", "place"):
        worker.step()
    assert (Asset.objects.get(name="cat.jpg").standing, Asset.objects.unfinished().count()) == ("alone", 500)


def crop():
    return Content.objects.filter(assets__name="crop.jpg")


DAMAGE = {
    "new, changed or gone": lambda: Asset.objects.filter(name="crop.jpg").delete(),
    "lack a descriptor": lambda: Descriptor.objects.filter(picture__content__in=crop()).delete(),
    "or a preview": lambda: Preview.objects.filter(picture__content__in=crop()).delete(),
    "never placed": lambda: Asset.objects.update(standing="pending"),
    "parent is gone": lambda: crop().update(lineage=crop().get().lineage | {"parent": "0" * 64}),
    "empty families": lambda: Family.objects.create(),
    "passed over": lambda: crop().update(version="old"),
    "damaged snapshots": lambda: SnapshotPart.objects.create(
        generation=Generation.objects.get(), data=b"junk"
    ),
}


@pytest.mark.parametrize("problem", DAMAGE)
def test_a_check_finds_and_repairs(photos, run, drain, export, problem):
    assert "agree" in run("provenance_check", "--dry-run")
    DAMAGE[problem]()
    with pytest.raises(CommandError, match="without --dry-run"):
        run("provenance_check", "--dry-run")
    assert problem in run("provenance_check")
    drain()
    assert "agree" in run("provenance_check", "--dry-run")
    assert parents(export()) == TRUE_PARENTS


def test_only_hashes_reveal_a_file_that_changed_in_place_with_its_size_and_time(photos, run, drain, media):
    path = media / "cat.jpg"
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "agree" in run("provenance_check")
    assert "bytes are not those" in run("provenance_check", "--hashes")
    drain()
    assert Asset.objects.get(object_id=str(Photo.objects.get(title="cat.jpg").pk)).standing == "skipped"
