"""A decision is about one pair, and is never overwritten unawares."""

from dataclasses import asdict
from dataclasses import replace as changed

from provenance_plugin import api
from provenance_plugin.engine.core.records import Caveat, Component
from provenance_plugin.models import Content, Flag, Report
from tests.pictures import lineage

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


def test_a_doubtful_capture_and_the_place_of_a_use_are_stated_everywhere(photos, assets, admin_client):
    def place(name, **fields):
        content = assets[name].content
        Content.objects.filter(pk=content.pk).update(lineage=asdict(changed(content.placement(), **fields)))

    place("crop.jpg", caveat=Caveat.SECOND_SHOT)
    place("cat.jpg", components=(Component(assets["master.jpg"].content.digest, (0.1, 0.2, 0.5, 0.6), 1),))
    Content.objects.update(family=assets["master.jpg"].content.family_id)
    api.protect(photos["master.jpg"].image)
    assert set(Flag.objects.filter(second_shot=True).values_list("asset__name", flat=True)) == {
        "crop.jpg",
        "mirror.jpg",
    }
    for name, words in (
        ("mirror.jpg", "Copy or second shot"),
        ("cat.jpg", "10% to 50% across, 20% to 60% down"),
    ):
        review(admin_client, "infringing", flag := flag_on(name))
        for url in (f"{flag.pk}/", "?state=all", f"{flag.pk}/report/", f"frozen/{Report.objects.last().pk}/"):
            assert words in admin_client.get(FLAGS + url).text
