"""A decision is about one pair, and is never overwritten unawares."""

from dataclasses import asdict
from dataclasses import replace as changed

from provenance_plugin import api
from provenance_plugin.engine.core.records import Caveat
from provenance_plugin.models import Content, Flag, Report
from tests.pictures import lineage, opened, saved

from .reviewing import bring, flag_on, reduced, replace, review
from .urls import FLAGS


def test_the_next_flag_is_chosen_late_within_the_filter_and_overruling_asks(
    photos, admin_client, monkeypatch
):
    monkeypatch.setattr("provenance_plugin.services.cases.review._FLAGS_AT_ONCE", 1)
    api.protect(photos["master.jpg"].image)
    newest, middle, oldest = Flag.objects.order_by("-pk")
    review(admin_client, "assign", newest, oldest, assignee="admin")
    newest, middle, oldest = Flag.objects.order_by("-pk")

    def following(**query):
        link = admin_client.get(f"{FLAGS}{newest.pk}/", query).context["following_url"]
        return lambda: admin_client.get(link).url

    anyones, mine = following(), following(assignee="admin")
    assert (anyones(), mine()) == (f"{FLAGS}{middle.pk}/", f"{FLAGS}{oldest.pk}/?assignee=admin")
    review(admin_client, "licensed", middle)
    assert anyones() == f"{FLAGS}{oldest.pk}/"

    def outcomes():
        return list(Flag.objects.order_by("pk").values_list("outcome", flat=True))

    assert "Decided: licensed, by admin" in review(admin_client, "infringing", *Flag.objects.all()).text
    assert outcomes() == ["open", "licensed", "open"]
    review(admin_client, "infringing", *Flag.objects.all(), overrule="no")
    assert outcomes() == ["infringing", "licensed", "infringing"]
    review(admin_client, "infringing", Flag.objects.get(outcome="licensed"), overrule="yes")
    assert outcomes() == ["infringing"] * 3
    assert mine() == f"{FLAGS}?assignee=admin"


def test_a_decision_reopens_when_its_pair_changes(photos, drain, admin_client):
    def history(flag):
        flag.refresh_from_db()
        assert (flag.outcome, flag.withdrawn_at) == ("open", None)
        return admin_client.get(f"{FLAGS}{flag.pk}/").text

    api.protect(photos["crop.jpg"].image)
    found = bring(admin_client, "found", "poster.jpg", reduced("mirror.jpg"))
    drain()
    poster, small = found.flags.get(), flag_on("small.webp")
    assert (poster.work.name, small.relation) == ("crop.jpg", "sibling")
    review(admin_client, "infringing", poster, small)

    api.protect(photos["master.jpg"].image)
    assert "it is now against another work (it was marked infringing)" in history(poster)
    assert poster.work.name == "master.jpg"
    api.decide("parent", photos["crop.jpg"].image, photos["small.webp"].image)
    drain()
    assert "the relation between the two files has changed" in history(small)


def test_an_unrelated_replacement_is_never_shown_as_the_accused(photos, drain, admin_client):
    api.protect(photos["master.jpg"].image)
    review(admin_client, "infringing", flag := flag_on("small.webp"))
    replace(photos["small.webp"], "pet.jpg", lineage()["cat.jpg"])
    drain()
    for url in (f"{FLAGS}{flag.pk}/", f"{FLAGS}{flag.pk}/report/", f"{FLAGS}?state=infringing"):
        page = admin_client.get(url, follow=True).text
        assert "replaced" in page
        assert f"/{flag.asset_id}/preview.jpg" not in page


def stated_everywhere(client, flag, words):
    review(client, "infringing", flag)
    urls = (f"{flag.pk}/", "?state=all", f"{flag.pk}/report/", f"frozen/{Report.objects.get().pk}/")
    return all(words in client.get(FLAGS + url).text for url in urls)


def test_a_link_that_may_be_a_second_shot_is_stated_for_all_files_beyond_it(photos, assets, admin_client):
    crop = assets["crop.jpg"].content
    doubtful = changed(crop.placement(), caveat=Caveat.SECOND_SHOT)
    Content.objects.filter(pk=crop.pk).update(lineage=asdict(doubtful))
    api.protect(photos["master.jpg"].image)
    assert {flag.asset.name for flag in Flag.objects.filter(second_shot=True)} == {"crop.jpg", "mirror.jpg"}
    assert stated_everywhere(admin_client, flag_on("mirror.jpg"), "Copy or second shot")


def test_the_page_of_a_use_is_stated(upload, drain, admin_client):
    api.protect(upload("master.jpg", lineage()["master.jpg"]).image)
    cover, page = (opened(lineage()[name]) for name in ("cat.jpg", "crop.jpg"))
    upload("brochure.pdf", saved(cover, "PDF", save_all=True, append_images=[page]))
    drain()
    assert stated_everywhere(admin_client, flag_on("brochure.pdf"), "Page 2: ")
