"""Whether a file lacks its original is what it would have been without the corrections that were undone."""

import pytest

from provenance_plugin import api
from provenance_plugin.models import Content
from tests.pictures import commented, lineage


def lacking_their_original():
    contents = Content.objects.filter(assets__isnull=False)
    return {content.assets.get().name for content in contents if content.placement().lacks_original}


@pytest.mark.parametrize("worker_runs_in_between", [True, False])
def test_undo_takes_back_a_deleted_parent_that_only_a_correction_gave(photos, drain, worker_runs_in_between):
    api.decide("parent", photos["crop.jpg"].image, photos["mirror.jpg"].image)
    stray = api.decide("parent", photos["cat.jpg"].image, photos["master.jpg"].image)
    drain()
    photos["cat.jpg"].delete()
    if worker_runs_in_between:
        drain()
        assert lacking_their_original() == {"master.jpg"}
    api.undo(stray)
    drain()
    assert lacking_their_original() == set()
    assert api.lineage(photos["master.jpg"].image).standing == "original"
    assert not any(place.lost_ancestor for place in Content.objects.placements().values())


def test_undo_brings_back_a_deleted_parent_that_a_correction_denied(upload, drain):
    master, crop = (upload(name, lineage()[name]) for name in ("master.jpg", "crop.jpg"))
    drain()
    denial = api.decide("unrelated", master.image, crop.image)
    drain()
    master.delete()
    drain()
    assert lacking_their_original() == set()
    api.undo(denial)
    drain()
    assert lacking_their_original() == {"crop.jpg"}


def test_a_real_loss_outlasts_an_undo_and_an_edit_of_metadata(upload, drain, media):
    master, crop, cat = (upload(name, lineage()[name]) for name in ("master.jpg", "crop.jpg", "cat.jpg"))
    drain()
    master.delete()
    drain()
    stray = api.decide("parent", cat.image, crop.image)
    cat.delete()
    drain()
    api.undo(stray)
    (media / "crop.jpg").write_bytes(commented(lineage()["crop.jpg"]))
    crop.save()
    drain()
    assert (lacking_their_original(), Content.objects.count()) == ({"crop.jpg"}, 1)


def test_an_edit_of_metadata_loses_no_ancestor_and_no_family(photos, drain, media):
    family = api.lineage(photos["crop.jpg"].image).family_id
    edited = commented(lineage()["master.jpg"])
    (media / "master.jpg").write_bytes(edited)
    photos["master.jpg"].save()
    drain()
    assert not any(place.lost_ancestor for place in Content.objects.placements().values())
    assert (Content.objects.count(), api.lineage(photos["master.jpg"].image).family_id) == (5, family)
