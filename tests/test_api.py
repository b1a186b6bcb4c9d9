import pytest

from provenance_plugin import api
from provenance_plugin.models import Asset
from provenance_plugin.pipeline.worker import Worker

from .pictures import TRUE_PARENTS, groups, lineage, parents


@pytest.fixture
def files(upload, drain):
    uploaded = {name.split(".")[0]: upload(name, data).image for name, data in lineage().items()}
    drain()
    return uploaded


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
    assert Asset.objects.unfinished().count() == 5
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
