from provenance_plugin.models import Content, StoredFeatures
from provenance_plugin.worker.loop import Worker
from tests.pictures import lineage, opened, parents, saved
from tests.remembering import RememberingSubprocesses


def test_another_worker_surveys_only_the_pictures_whose_survey_is_not_stored(
    photos, upload, export, monkeypatch
):
    surveyed, call = [], RememberingSubprocesses.call

    def recording(self, work, *args):
        surveyed.extend(args[:1] if work.__name__ == "extract_features" else [])
        return call(self, work, *args)

    monkeypatch.setattr(RememberingSubprocesses, "call", recording)
    StoredFeatures.objects.filter(picture__content__assets__name="master.jpg").delete()
    upload("new.jpg", saved(opened(lineage()["master.jpg"]).crop((9, 33, 580, 391))))
    worker = Worker()
    while worker.step():
        pass

    expected = Content.objects.filter(assets__name__in=["master.jpg", "new.jpg"])
    assert sorted(surveyed) == sorted(bytes(content.preview.jpeg) for content in expected)
    assert StoredFeatures.objects.filter(picture__content__in=expected).count() == 2
    assert parents(export())["new.jpg"] == "master.jpg"
