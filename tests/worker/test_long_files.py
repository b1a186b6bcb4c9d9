"""A file with many parts is read, matched and deleted in bounded batches, between other uploads."""

from functools import cache

import pytest
from django.utils import timezone

from provenance_plugin.models import Asset, Content, Descriptor, Picture, Preview
from provenance_plugin.queue.status import count_assets
from provenance_plugin.worker import match, parts, pictures
from provenance_plugin.worker.loop import Worker
from tests.pictures import lineage, opened, photo, saved

PAGES = 18


@cache
def brochure():
    """The cat is on its last page."""
    ground = photo("gravel")
    pages = [
        ground.crop((at % 4 * 128, at // 4 * 100, at % 4 * 128 + 128, at // 4 * 100 + 100))
        for at in range(PAGES - 1)
    ]
    return saved(pages[0], "PDF", save_all=True, append_images=[*pages[1:], opened(lineage()["cat.jpg"])])


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(parts, "_TURN_SECONDS", 0)
    monkeypatch.setattr(parts, "_READING_PER_OPENING", 0)
    monkeypatch.setattr(match, "MATCHED_AT_ONCE", 6)
    for module in (parts, pictures):
        monkeypatch.setattr(module, "PICTURES_AT_ONCE", 5)


def document():
    return Content.objects.get(assets__name="brochure.pdf")


def uses():
    names = dict(Asset.objects.values_list("content__digest", "name"))
    return [(names[use.donor], use.page) for use in document().placement().components]


def pages_read():
    return set(document().pictures.parts().values_list("page", flat=True))


def test_an_upload_overtakes_a_long_file_whose_uses_follow_their_donor(upload, worker, drain, monkeypatch):
    sizes, real = [], worker.engine.match
    monkeypatch.setattr(
        worker.engine, "match", lambda some, *rest: sizes.append(len(some)) or real(some, *rest)
    )
    row = upload("brochure.pdf", brochure())
    for _ in ("its cover", "its first pages"):
        worker.step()
    upload("master.jpg", lineage()["master.jpg"])
    for _ in ("read", "match", "place"):
        worker.step()
    assert Asset.objects.get(name="master.jpg").standing == "alone"
    assert 0 < len(pages_read()) < PAGES
    drain()
    assert (pages_read(), max(sizes)) == (set(range(1, PAGES + 1)), 6)
    assert sum(sizes) == Descriptor.objects.count() == Picture.objects.count() - 1

    cat = upload("cat.jpg", lineage()["cat.jpg"])
    drain()
    assert (uses(), document().family) == ([("cat.jpg", PAGES)], None)
    cat.delete()
    drain()
    assert uses() == []
    row.delete()
    drain()
    assert {*Preview.objects.values_list("picture__content__assets__name", flat=True)} == {"master.jpg"}


def test_reading_goes_on_in_another_worker_and_after_an_outage(upload, worker, media):
    upload("cat.jpg", lineage()["cat.jpg"])
    upload("brochure.pdf", brochure())
    while not Picture.objects.parts().filter(page=1).exists():
        assert worker.step()
    away, other = (media / "brochure.pdf").rename(media / "away"), Worker()
    while other.step():
        pass
    assert (count_assets()["missing"], uses()) == (1, [])
    away.rename(media / "brochure.pdf")
    Asset.objects.update(available_at=timezone.now())
    while other.step():
        pass
    assert (pages_read(), uses()) == (set(range(1, PAGES + 1)), [("cat.jpg", PAGES)])


def test_reading_again_keeps_the_parts_that_are_found_again_and_drops_the_rest(upload, drain):
    upload("brochure.pdf", brochure())
    drain()
    before = set(Descriptor.objects.values_list("pk", "picture"))
    Picture.objects.create(pk=-1000, content=document(), digest="obsolete", page=99, width=1, height=1)
    for model in (Content, Picture):
        model.objects.update(reader="earlier")
    Asset.objects.recheck(urgent=False)
    drain()
    assert set(Descriptor.objects.values_list("pk", "picture")) == before
    assert (pages_read(), document().stage) == (set(range(1, PAGES + 1)), "done")
