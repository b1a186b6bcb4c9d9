import io

import pytest

from provenance_plugin import api
from provenance_plugin.models import Asset, Content, Query, WorkerHeartbeat
from provenance_plugin.models.queries import QueryPart
from provenance_plugin.queue import query_rows
from provenance_plugin.queue.query_folder import QueryFolder
from provenance_plugin.worker.background import Background
from provenance_plugin.worker.loop import Worker

from .gallery.models import Photo
from .pictures import TRUE_PARENTS, groups, lineage, opened, parents, photo, saved


@pytest.fixture
def files(photos):
    return {name.split(".")[0]: photo.image for name, photo in photos.items()}


def test_a_decision_changes_the_forest_until_it_is_undone(files, drain, export, admin_user, admin_client):
    decision = api.decide(
        "parent", files["small"], files["mirror"], by=admin_user, reason="It says so on the back."
    )
    drain()
    assert parents(export()) == TRUE_PARENTS | {"mirror.jpg": "small.webp"}
    assert (
        "Set by a person"
        in admin_client.get(f"/admin/provenance_plugin/asset/{Asset.objects.get(name='mirror.jpg').pk}/").text
    )
    api.undo(decision)
    drain()
    assert parents(export()) == TRUE_PARENTS


def test_files_that_detection_missed_can_be_joined_and_parted_again(files, drain, export):
    decision = api.decide("together", files["cat"], files["crop"])
    drain()
    assert len(groups(export(), "tree")) == 1
    api.undo(decision)
    drain()
    assert parents(export()) == TRUE_PARENTS


def test_unrelated_holds_through_a_third_file_and_a_fresh_analysis(files, drain, export, settings):
    def together():
        return any({"master.jpg", "mirror.jpg"} <= family for family in groups(export(), "family"))

    api.decide("unrelated", files["master"], files["mirror"])
    drain()
    assert not together()
    settings.PROVENANCE = settings.PROVENANCE | {"METHOD": "oriented-kruskal"}
    worker = Worker()
    while worker.step():
        pass
    assert not together()
    assert not any("confidence" in image for image in export()["images"])


def test_a_contradiction_is_refused_and_not_stored(files):
    api.decide("parent", files["master"], files["crop"])
    api.decide("together", files["crop"], files["cat"])
    with pytest.raises(api.Contradiction, match="unrelated and also in one family"):
        api.decide("unrelated", files["cat"], files["master"])
    assert api.Decision.objects.count() == 2


def test_a_file_must_be_analysed_first(upload):
    with pytest.raises(api.NotAnalysed):
        api.decide("original", upload("new.jpg", b"bytes").image)


def test_a_files_lineage_names_its_relatives(files, upload, drain):
    twin = upload("twin.jpg", lineage()["crop.jpg"])
    drain()
    found = api.lineage(files["crop"])
    assert (found.standing, found.edits) == ("derivative", ["crop", "resave"])
    assert found.parent == found.original == api.lineage(files["master"]).original
    assert found.original.instance() == files["master"].instance
    assert [[asset.name for asset in group] for group in (found.children, found.identical)] == [
        ["mirror.jpg"],
        [twin.title],
    ]


def test_with_a_request_a_hidden_original_is_a_gap(files, sign_in, rf):
    Photo.objects.filter(title="master.jpg").update(embargoed=True)
    request = rf.get("/")
    request.user = sign_in("view_photo")
    found = api.lineage(files["mirror"], request=request)
    assert (found.parent.name, found.original, len(found.ancestors)) == ("crop.jpg", None, 2)
    with pytest.raises(api.NotAnalysed):
        api.lineage(files["master"], request=request)


def a_new_copy():
    return io.BytesIO(saved(opened(lineage()["master.jpg"]).crop((9, 30, 420, 330)), quality=75))


def test_a_search_finds_the_whole_tree_and_keeps_nothing(files, running_worker):
    picture = a_new_copy()
    hits = api.search(picture)
    assert {hit.asset.name for hit in hits} == TRUE_PARENTS.keys() - {"cat.jpg"}
    assert {hit.relation for hit in hits} == {"derivative"}
    assert api.search(io.BytesIO(saved(photo("rocket")))) == []
    assert (picture.tell(), Query.objects.count(), Content.objects.count()) == (0, 0, 5)


def test_a_check_tells_duplicates_copies_and_protected_works_apart(files, running_worker):
    def checked(data):
        result = api.check(io.BytesIO(data))
        return result.is_duplicate, result.is_copy, result.is_protected

    api.protect(files["mirror"])
    assert checked(lineage()["cat.jpg"]) == (True, True, False)
    assert checked(saved(opened(lineage()["cat.jpg"]), "PNG")) == (True, True, False)
    assert checked(a_new_copy().read()) == (False, True, True)
    assert checked(saved(photo("rocket"))) == (False, False, False)
    with pytest.raises(api.UnreadablePicture, match="not an image"):
        checked(b"words")


def test_a_search_for_a_held_file_respects_corrections(files, drain, request):
    api.decide("separate-shots", files["master"], files["small"])
    drain()
    request.getfixturevalue("running_worker")
    relations = {hit.asset.name: hit.relation for hit in api.search(files["small"].open())}
    assert (relations["small.webp"], relations["master.jpg"]) == ("identical", "same-scene")


@pytest.mark.parametrize("has_folder", [True, False], ids=["sqlite", "postgresql"])
def test_a_very_large_duplicate_is_a_duplicate(files, running_worker, monkeypatch, has_folder):
    monkeypatch.setattr(query_rows, "PART_BYTES", 10_000)
    if not has_folder:
        monkeypatch.setattr(QueryFolder, "of_database", lambda: None)
    with Background():
        assert api.check(io.BytesIO(lineage()["master.jpg"])).is_duplicate
    assert not QueryPart.objects.exists()


def test_with_no_worker_the_answer_is_never_no_match(files):
    with pytest.raises(api.NoWorker, match="none answered"):
        api.search(a_new_copy(), timeout=0.1)
    assert not Query.objects.exists()
    WorkerHeartbeat.objects.all().delete()
    with pytest.raises(api.NoWorker, match="provenance_worker"):
        api.search(a_new_copy())
