"""Adding, replacing and deleting files, through the hook and a real worker."""

import random

import pytest
from django.core.files.base import ContentFile

from provenance_plugin import api, signals
from provenance_plugin.models import Asset, Content, Family, Match, Preview, StoredFeatures
from tests.gallery.models import Photo
from tests.pictures import groups, lineage, opened, parents, photo, saved


@pytest.mark.parametrize("seed", range(3))
def test_any_upload_order_gives_the_command_lines_result(upload, drain, export, analyze, seed):
    files = lineage() | {"twin.jpg": lineage()["crop.jpg"], "empty.jpg": b""}
    for name in random.Random(seed).sample(sorted(files), len(files)):
        upload(name, files[name])
        drain()
    ours, theirs = export(), analyze(files)
    assert groups(ours, "family") == groups(theirs, "family")
    for image in ours["images"] + theirs["images"]:
        del image["family"]  # An export numbers families as the pages do.
    assert {image.pop("asserted_by") for image in ours["images"] if image["parent"]} == {"provenance"}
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
    assert [model.objects.count() for model in (Asset, Content, Preview, StoredFeatures, Match, Family)] == [
        0
    ] * 6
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


def test_a_file_that_outlives_its_original_is_not_called_the_original(photos, upload, drain, export):
    def standings():
        return dict(Asset.objects.values_list("name", "standing"))

    photos["small.webp"].delete()
    photos["master.jpg"].delete()
    drain()
    assert standings() == {"crop.jpg": "derivative", "mirror.jpg": "derivative", "cat.jpg": "alone"}
    assert [image["path"] for image in export()["images"] if image.get("parent_unavailable")] == ["crop.jpg"]
    photos["crop.jpg"].image.save("other.jpg", ContentFile(saved(photo("rocket"))))
    drain()
    assert standings()["mirror.jpg"] == "derivative"

    upload("back.jpg", lineage()["master.jpg"])
    drain()
    assert standings()["back.jpg"] == "original"
    assert not any(image.get("parent_unavailable") for image in export()["images"])


def test_an_original_lives_on_in_a_twin_with_the_same_pixels(photos, upload, drain):
    upload("twin.png", saved(opened(lineage()["master.jpg"]), "PNG"))
    drain()
    photos["master.jpg"].delete()
    drain()
    assert Asset.objects.get(name="twin.png").standing == "original"
    assert not any(place.lost_ancestor for place in Content.objects.placements().values())


def test_signals_tell_of_each_analysis_and_each_move_once(upload, drain):
    heard = []

    def listen(signal, sender, asset, **kwargs):
        heard.append(("analysed" if signal is signals.analysed else "moved", sender, asset.instance().title))
        raise RuntimeError("a receiver's error must stop nothing")

    signals.analysed.connect(listen)
    signals.lineage_changed.connect(listen)
    crop = upload("crop.jpg", lineage()["crop.jpg"])
    drain()
    crop.save()
    drain()
    upload("master.jpg", lineage()["master.jpg"])
    drain()
    assert heard == [
        ("analysed", Photo, "crop.jpg"),
        ("analysed", Photo, "master.jpg"),
        ("moved", Photo, "crop.jpg"),
    ]


def test_saving_only_a_title_leaves_the_lineage_on_show_and_a_new_file_hides_it(upload, drain):
    upload("master.jpg", lineage()["master.jpg"])
    crop = upload("crop.jpg", lineage()["crop.jpg"])
    drain()
    crop.title = "A better title"
    crop.save()
    assert api.lineage(crop.image).standing == "derivative"
    assert Asset.objects.standing("derivative").count() == 1
    crop.image.save("other.jpg", ContentFile(lineage()["cat.jpg"]))
    crop.save()
    assert api.lineage(crop.image).standing == "pending"
