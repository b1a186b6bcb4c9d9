"""Adding, replacing and deleting files, through the hook and a real worker."""

import random
import shutil

import pytest
from django.core.files.base import ContentFile
from safetensors.torch import load_file, save_file

from provenance_plugin.engine.networks.weights import SHIPPED
from provenance_plugin.models import Asset, Content, Family, Match, Preview
from provenance_plugin.pipeline.worker import Worker
from tests.gallery.models import Photo
from tests.pictures import TRUE_PARENTS, groups, lineage, opened, parents, saved


@pytest.fixture
def photos(upload, drain):
    uploaded = {name: upload(name, data) for name, data in lineage().items()}
    drain()
    return uploaded


@pytest.mark.parametrize("seed", range(3))
def test_any_upload_order_gives_the_command_lines_result(upload, drain, export, analyze, seed):
    files = lineage() | {"twin.jpg": lineage()["crop.jpg"], "empty.jpg": b""}
    for name in random.Random(seed).sample(sorted(files), len(files)):
        upload(name, files[name])
        drain()
    ours, theirs = export(), analyze(files)
    for key, number in {"images": "confidence", "matches": "score", "skipped": None}.items():
        numbers = [[entry.pop(number, 0) for entry in result[key]] for result in (ours, theirs)]
        assert numbers[0] == pytest.approx(numbers[1], abs=2e-3)
        assert ours[key] == theirs[key]


def test_deleting_a_file_hands_its_children_to_its_parent(photos, drain, export):
    photos["crop.jpg"].delete()
    drain()
    assert parents(export())["mirror.jpg"] == "master.jpg"
    assert Content.objects.count() == Preview.objects.count() == 4


def test_deleting_everything_leaves_nothing_of_ours_and_all_of_the_hosts_files(photos, drain, media):
    Photo.objects.all().delete()
    drain()
    assert [model.objects.count() for model in (Asset, Content, Preview, Match, Family)] == [0] * 5
    assert {path.name: path.read_bytes() for path in media.iterdir()} == lineage()


def test_a_replaced_file_moves_to_its_new_family(photos, drain, export):
    photos["small.webp"].image = ContentFile(
        saved(opened(lineage()["cat.jpg"]).crop((33, 20, 400, 280))), "paw.jpg"
    )
    photos["small.webp"].save()
    drain()
    assert groups(export(), "family") == [{"cat.jpg", "paw.jpg"}, {"crop.jpg", "master.jpg", "mirror.jpg"}]


def test_a_file_overwritten_under_its_own_name_is_read_again(photos, drain, export, media):
    (media / "mirror.jpg").write_bytes(lineage()["cat.jpg"])
    photos["mirror.jpg"].save()
    drain()
    assert parents(export())["mirror.jpg"] == "cat.jpg"


def test_a_cleared_field_is_forgotten(photos, drain, export):
    photos["cat.jpg"].image = ""
    photos["cat.jpg"].save()
    drain()
    assert "cat.jpg" not in parents(export())


def test_a_late_master_merges_two_families_and_its_deletion_splits_them(upload, drain, export):
    master = lineage()["master.jpg"]
    for side, box in {"left": (0, 0, 290, 400), "right": (310, 0, 600, 400)}.items():
        half = saved(opened(master).crop(box), quality=85)
        upload(f"{side}.jpg", half)
        upload(f"{side}-small.jpg", saved(opened(half).reduce(2), quality=80))
    drain()
    apart, ids = groups(export(), "family"), set(Family.objects.values_list("pk", flat=True))
    assert len(apart) == 2

    late = upload("master.jpg", master)
    drain()
    assert [path for path, parent in parents(export()).items() if parent is None] == ["master.jpg"]
    assert Family.objects.get().pk in ids

    late.delete()
    drain()
    assert groups(export(), "family") == apart
    assert Family.objects.count() == 2


def test_only_the_touched_family_is_rebuilt(photos, upload, worker, drain, monkeypatch):
    sizes, rebuild = [], worker.engine.rebuild
    monkeypatch.setattr(
        worker.engine, "rebuild", lambda members, *rest: sizes.append(len(members)) or rebuild(members, *rest)
    )
    upload("cat-small.jpg", saved(opened(lineage()["cat.jpg"]).reduce(2)))
    drain()
    assert sizes == [2]


def test_identical_uploads_share_one_analysis(upload, drain, export):
    for number in range(5):
        upload(f"logo{number}.jpg", lineage()["cat.jpg"])
    drain()
    assert (Content.objects.count(), Match.objects.count(), Family.objects.count()) == (1, 0, 1)
    assert set(parents(export()).values()) == {None, "logo0.jpg"}


def test_new_weights_redo_the_library_without_mixing_versions(photos, settings, tmp_path, export):
    shutil.copytree(SHIPPED, tmp_path / "weights")
    path = tmp_path / "weights/lineage.safetensors"
    save_file(load_file(SHIPPED / path.name), path, metadata={"retrained": "yes"})
    settings.PROVENANCE = settings.PROVENANCE | {"WEIGHTS_DIR": path.parent}
    worker = Worker()
    while worker.step():
        assert len(export()["images"]) == 5
    assert set(Content.objects.values_list("version", flat=True)) == {worker.engine.version}
    assert parents(export()) == TRUE_PARENTS
