"""A family that never stops changing, and one with thousands of assets."""

from collections import Counter
from datetime import timedelta
from itertools import count

import pytest
from django.db import connection
from django.utils import timezone

from provenance_plugin import api
from provenance_plugin.models import Asset, Content, chunks
from provenance_plugin.queue.leases import Lease
from provenance_plugin.queue.status import count_assets, pending_since
from provenance_plugin.worker import standings, worklists
from provenance_plugin.worker.loop import Worker
from tests.gallery.models import Photo
from tests.pictures import TRUE_PARENTS, lineage, opened, parents, saved


def standing_of(name):
    return Asset.objects.get(name=name).standing


@pytest.mark.parametrize("newcomer", ["twin", "copy"])
def test_a_family_moves_on_though_another_worker_adds_to_it_during_every_rebuild(
    upload, worker, drain, export, monkeypatch, newcomer
):
    other, numbers, rebuild = Worker(), count(), worker.engine.rebuild
    master = lineage()["master.jpg"]

    def rebuild_during_an_upload(*arguments):
        number = next(numbers)
        data = master if newcomer == "twin" else saved(opened(master), quality=60 + number)
        upload(f"{number}.jpg", data)
        for _ in ("read", "match")[: 1 if newcomer == "twin" else 2]:
            other.step()
        return rebuild(*arguments)

    for name, data in lineage().items():
        upload(name, data)
    with monkeypatch.context() as patch:
        patch.setattr(worker.engine, "rebuild", rebuild_during_an_upload)
        for _ in ("read", "match", "place"):
            worker.step()
    assert (standing_of("cat.jpg"), standing_of("mirror.jpg")) == ("alone", "derivative")
    drain()
    assert count_assets()["pending"] == 0
    assert not Asset.objects.filter(standing="pending").exists()
    assert parents(export())["mirror.jpg"] == "crop.jpg"


def test_an_older_forest_never_overwrites_a_newer_one(photos, worker, drain, export, monkeypatch):
    other, rebuild = Worker(), worker.engine.rebuild
    correction = api.decide("parent", photos["small.webp"].image, photos["master.jpg"].image)

    def rebuild_during_an_undo(*arguments):
        monkeypatch.undo()
        api.undo(correction)
        while other.step():
            pass
        return rebuild(*arguments)

    monkeypatch.setattr(worker.engine, "rebuild", rebuild_during_an_undo)
    drain()
    assert parents(export()) == TRUE_PARENTS


def test_a_stream_of_uploads_holds_up_neither_placing_nor_the_backlog(upload, worker, media):
    upload("cat.jpg", lineage()["cat.jpg"])
    (backlog,) = Photo.objects.bulk_create([Photo(image="gone.jpg")])
    Asset.objects.queue("gallery.Photo.image", [str(backlog.pk)], urgent=False)
    for number in range(40):
        upload(f"{number}.txt", b"Some words.")
        worker.step()
    assert (standing_of("cat.jpg"), standing_of("gone.jpg")) == ("alone", "skipped")


def test_the_oldest_waiting_time_survives_leases_saves_and_stages(upload, worker):
    row = upload("cat.jpg", lineage()["cat.jpg"])
    long_ago = timezone.now() - timedelta(minutes=10)
    Asset.objects.update(queued_at=long_ago)
    Lease(Asset, list(Asset.objects.all())).take()
    row.save()
    for _ in ("read", "match", "place"):
        assert pending_since() == long_ago
        Content.objects.place_again(urgent=True)
        worker.step()
    assert pending_since() is None


def test_no_transaction_writes_more_than_a_chunk_of_a_contents_twins(upload, drain, run, media, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("The rows are counted by SQLite.")
    twins, chunk = 600, 100
    for module in (chunks, standings, worklists):
        monkeypatch.setattr(module, "CHUNK", chunk)
    upload("crop.jpg", lineage()["crop.jpg"])
    Photo.objects.bulk_create(Photo(image="crop.jpg") for _ in range(twins))
    written, transactions = Counter(), count()

    def count_rows(execute, sql, *rest):
        nonlocal current
        current = next(transactions) if sql.startswith("BEGIN") or not connection.in_atomic_block else current
        before = connection.connection.total_changes
        result = execute(sql, *rest)
        written[current] += connection.connection.total_changes - before
        return result

    current = 0
    with connection.execute_wrapper(count_rows):
        run("provenance_scan")
        assert Asset.objects.filter(standing="identical").count() == twins + 1
        master = upload("master.jpg", lineage()["master.jpg"])
        drain()
        assert Asset.objects.filter(standing="derivative").count() == twins + 1
        api.decide("unrelated", master.image, Photo.objects.filter(image="crop.jpg").first().image)
        run("provenance_check")
        drain()
    assert Asset.objects.filter(standing="identical").count() == twins + 1
    assert 0 < max(written.values()) < 2 * chunk
