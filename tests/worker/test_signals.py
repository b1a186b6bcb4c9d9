import pytest
from django.utils import timezone

from provenance_plugin import api, signals
from provenance_plugin.models import Flag
from provenance_plugin.models.signals import PendingSignal
from provenance_plugin.worker.background import Background
from tests.gallery.models import Photo
from tests.pictures import lineage


@pytest.fixture
def heard():
    def listen(sender, asset=None, flag=None, **arguments):
        messages.append((sender, asset.name if asset else flag.asset.name))

    messages = []
    signals.analysed.connect(listen)
    signals.derivative_flagged.connect(listen)
    yield messages
    signals.analysed.disconnect(listen)
    signals.derivative_flagged.disconnect(listen)


@pytest.fixture
def crash(heard, upload, drain, monkeypatch):
    """Two files are analysed and one flagged, by a worker that dies between each commit and its signals."""
    with monkeypatch.context() as patched:
        patched.setattr(signals, "_send", lambda *arguments: None)
        api.protect(upload("master.jpg", lineage()["master.jpg"]).image)
        upload("crop.jpg", lineage()["crop.jpg"])
        drain()


def test_a_signal_that_was_sent_leaves_nothing_behind(heard, upload, drain):
    upload("cat.jpg", lineage()["cat.jpg"])
    drain()
    assert (heard, PendingSignal.objects.count()) == ([(Photo, "cat.jpg")], 0)


def test_the_signals_of_a_worker_that_died_are_sent_by_another(crash, heard):
    assert not signals.resend_lost()  # their process might still be alive
    PendingSignal.objects.update(due_at=timezone.now())
    with Background():
        pass
    assert sorted(heard, key=str) == [(Flag, "crop.jpg"), (Photo, "crop.jpg"), (Photo, "master.jpg")]
    assert not PendingSignal.objects.exists()


def test_a_signal_that_keeps_killing_workers_is_dropped(crash, heard):
    PendingSignal.objects.update(due_at=timezone.now(), resends=3)
    while signals.resend_lost():
        pass
    assert (heard, PendingSignal.objects.count()) == ([], 0)
