"""Corrections through a file's life: edits, replacement, deletion and undo."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.db import connection
from django.utils import timezone
from PIL import Image

from provenance_plugin import api
from provenance_plugin.models import Asset, Correction
from tests.gallery.models import Photo
from tests.pictures import TRUE_PARENTS, groups, lineage, opened, parents, photo, saved

from .urls import ASSETS, CORRECTIONS, named

REASON = "The designer told us."


def with_comment(jpeg, comment=b"Catalogued"):
    return jpeg[:2] + b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment + jpeg[2:]


def rewrite(row, data):
    """In place, as a metadata editor does."""
    with row.image.storage.open(row.image.name, "wb") as file:
        file.write(data)
    row.save()


@pytest.fixture
def correct(assets, admin_client, drain):
    def post(kind, *names, client=admin_client, **fields):
        chosen = [assets[name] for name in names]
        form = {"asset": named(*chosen), "anchor": chosen[0].pk, "kind": kind, "reason": REASON, **fields}
        response = client.post(f"{CORRECTIONS}new/", form)
        drain()
        return response

    return post


def test_a_correction_follows_the_pixels_of_either_file(photos, correct, drain, export, admin_client):
    correct("parent", "master.jpg", "mirror.jpg")
    for name in ("master.jpg", "mirror.jpg"):
        rewrite(photos[name], with_comment(lineage()[name]))
        drain()
        assert parents(export()) == TRUE_PARENTS | {"mirror.jpg": "master.jpg"}
    assert "Lapsed" not in admin_client.get(CORRECTIONS).text
    assert (
        api.decide("parent", photos["master.jpg"].image, photos["mirror.jpg"].image)
        == Correction.objects.get()
    )


def test_it_finds_the_pixels_again_after_a_deletion(photos, correct, upload, drain, export):
    correct("parent", "master.jpg", "mirror.jpg")
    photos["mirror.jpg"].delete()
    drain()
    upload("back.png", saved(opened(lineage()["mirror.jpg"]), "PNG"))
    drain()
    assert parents(export())["back.png"] == "master.jpg"


def test_with_other_pixels_it_lapses_and_blocks_nothing(photos, assets, correct, drain, export, admin_client):
    correct("parent", "small.webp", "mirror.jpg")
    before = lineage()["small.webp"]
    rewrite(photos["small.webp"], saved(photo("rocket"), "WEBP"))
    drain()
    for page in (CORRECTIONS, *(f"{ASSETS}{assets[name].pk}/" for name in ("small.webp", "mirror.jpg"))):
        assert "Lapsed: “small.webp” no longer holds that picture." in admin_client.get(page).text
    assert correct("parent", "master.jpg", "mirror.jpg").status_code == 302

    rewrite(photos["small.webp"], before)
    drain()
    assert parents(export())["mirror.jpg"] == "master.jpg"
    assert admin_client.get(CORRECTIONS).text.count("Overruled") == 1


def test_a_correction_of_a_twin_counts_as_a_contradiction(photos, upload, drain):
    twin = upload("twin.jpg", with_comment(lineage()["mirror.jpg"]))
    drain()
    api.decide("parent", photos["master.jpg"].image, twin.image)
    with pytest.raises(api.Contradiction, match="two parents"):
        api.decide("parent", photos["small.webp"].image, photos["mirror.jpg"].image)


def test_one_action_is_one_row_and_one_undo(correct, admin_client, drain, export):
    correct("parent", "small.webp", "cat.jpg")
    after_the_first = export()
    for _ in range(2):
        correct("parent", "small.webp", "mirror.jpg", "cat.jpg")
    page = admin_client.get(CORRECTIONS).text
    assert page.count("/undo/") == 2
    assert "“mirror.jpg” and “cat.jpg” were made from “small.webp”" in page

    admin_client.post(f"{CORRECTIONS}{Correction.objects.last().pk}/undo/")
    drain()
    assert export() == after_the_first


def test_undoing_a_deleted_parent_restores_the_original(photos, correct, client, sign_in, drain, export):
    sign_in("view_photo", "view_lineage", "correct_lineage")
    correct("parent", "cat.jpg", "master.jpg", client=client)
    photos["cat.jpg"].delete()
    drain()
    assert "Lapsed: a file was deleted." in client.get(CORRECTIONS).text
    client.post(f"{CORRECTIONS}{Correction.objects.get().pk}/undo/")
    drain()
    assert not any("parent_unavailable" in image for image in export()["images"])
    assert Asset.objects.get(name="master.jpg").standing == "original"


@pytest.mark.parametrize("fate", ["deleted", "replaced", "emptied"])
def test_losing_a_hidden_file_never_shows_the_reason(photos, assets, correct, client, sign_in, drain, fate):
    sign_in("view_photo", "view_lineage", "correct_lineage")
    correct("parent", "master.jpg", "mirror.jpg", "cat.jpg")
    Photo.objects.filter(title="cat.jpg").update(embargoed=True)
    cat = Photo.objects.get(title="cat.jpg")

    def is_shown():
        pages = (CORRECTIONS, f"{ASSETS}{assets['master.jpg'].pk}/", "/api/corrections/")
        return any(REASON in client.get(page).text for page in pages)

    assert not is_shown()
    if fate == "deleted":
        cat.delete()
    else:
        cat.image = ContentFile(saved(Image.effect_mandelbrot((300, 200), (-2, -1, 1, 1), 50)), "x.jpg")
        cat.image = None if fate == "emptied" else cat.image
        cat.save()
    drain()
    assert not is_shown()
    assert client.post(f"{CORRECTIONS}{Correction.objects.first().pk}/undo/").status_code == 404


def test_the_result_is_shown_before_anything_is_saved(correct, export):
    page = correct("unrelated", "crop.jpg", "small.webp", preview="", reason="")
    drawn = [
        {node.card.title for tree in family.trees for node in tree} for family in page.context["families"]
    ]
    assert drawn == [{"crop.jpg", "mirror.jpg"}, {"master.jpg", "small.webp"}]
    assert not Correction.objects.exists()

    correct("unrelated", "crop.jpg", "small.webp")
    assert groups(export(), "family") == [{"cat.jpg"}, *drawn]
    assert (
        "unrelated and also in one family" in correct("together", "crop.jpg", "small.webp", preview="").text
    )


def test_the_preview_names_no_hidden_file(correct, client, sign_in):
    Photo.objects.filter(title="crop.jpg").update(embargoed=True)
    sign_in("view_photo", "view_lineage", "correct_lineage")
    page = correct("unrelated", "small.webp", "mirror.jpg", preview="", client=client)
    assert "crop.jpg" not in page.text
    assert [family.files for family in page.context["families"]] == [1, 2]


def test_rows_that_were_stored_together_become_one_action(assets):
    master, *others = (
        assets[name].content.digest for name in ("master.jpg", "crop.jpg", "cat.jpg", "small.webp")
    )
    start = timezone.now()
    for other, microseconds in zip([*others, "gone"], (0, 40, 30_000, 90_000), strict=True):
        row = Correction.objects.create(kind="parent", a=master, b=other)
        Correction.objects.filter(pk=row.pk).update(made_at=start + timedelta(microseconds=microseconds))
    migration = import_module("provenance_plugin.migrations.0011_group_corrections")
    migration.group_corrections(apps, connection.schema_editor())

    rows = list(Correction.objects.all())
    assert [row.action_id for row in rows] == [rows[at].pk for at in (0, 0, 2, 3)]
    assert [row.b_asset for row in rows[2:]] == [assets["small.webp"].pk, None]
