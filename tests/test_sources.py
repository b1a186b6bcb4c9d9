"""Models that are only inlines, and keys that cannot be tracked."""

import pytest
from django.contrib import admin
from django.contrib.admin.sites import all_sites
from django.contrib.contenttypes.admin import GenericTabularInline

from provenance_plugin.checks import check_settings
from provenance_plugin.models import Asset

from .gallery.models import Album, Leaf


class Unsealed:
    model = Leaf

    def get_queryset(self, request):
        return super().get_queryset(request).filter(sealed=False)


class LeafInline(Unsealed, admin.TabularInline):
    pass


class GenericLeafInline(Unsealed, GenericTabularInline):
    pass


class OuterInline(admin.TabularInline):
    model = Album
    inlines = [LeafInline]


class OwnAlbums(admin.ModelAdmin):
    def get_queryset(self, request):
        albums = super().get_queryset(request)
        return albums if request.user.is_superuser else albums.filter(owner=request.user.username)


@pytest.fixture
def register(settings, transactional_db):
    settings.PROVENANCE = {"SOURCES": ["gallery.Leaf.image"]}
    for owner in ("ann", "bob"):
        album = Album.objects.create(owner=owner)
        Leaf.objects.create(album=album, parent=album, image=f"{owner}.jpg")
        Leaf.objects.create(album=album, parent=album, image=f"{owner}-sealed.jpg", sealed=True)
    Leaf.objects.create(image="loose.jpg")
    site = admin.AdminSite("albums")
    yield lambda **options: site.register(Album, OwnAlbums, **options)
    all_sites.discard(site)


def listed(client):
    rows = client.get("/api/assets/").json()["results"]
    return {Asset.objects.get(pk=row["id"]).instance().image.name for row in rows}


@pytest.mark.parametrize(
    "options",
    [
        {"inlines": [LeafInline]},
        {"inlines": [GenericLeafInline]},
        {"get_inlines": lambda self, request, obj: [LeafInline]},
    ],
    ids=["foreign key", "generic", "picked for each request"],
)
def test_an_inline_is_shown_to_those_who_see_it_on_its_parents_page(
    register, options, client, sign_in, admin_client
):
    register(**options)
    sign_in("view_lineage", "view_album", "view_leaf", name="ann")
    assert listed(client) == {"ann.jpg"}
    sign_in("view_lineage", "view_leaf", name="bob")
    assert listed(client) == set()
    assert listed(admin_client) == {"ann.jpg", "bob.jpg", "loose.jpg"}


def test_the_parent_alone_does_not_show_its_inlines(register, client, sign_in):
    register(inlines=[LeafInline])
    sign_in("view_lineage", "view_album", name="ann")
    assert listed(client) == set()


def test_an_inline_whose_rule_cannot_be_followed_is_denied(register, client, sign_in):
    register(inlines=[OuterInline])
    sign_in("view_lineage", "view_album", "view_leaf", name="ann")
    assert listed(client) == set()


def test_a_model_that_no_admin_mentions_follows_its_own_permissions(register, client, sign_in):
    register()
    sign_in("view_lineage", "view_album", name="ann")
    assert listed(client) == set()
    sign_in("view_lineage", "view_leaf", name="bob")
    assert len(listed(client)) == 5


def test_a_composite_primary_key_is_refused_by_the_checks(settings):
    settings.PROVENANCE = {"SOURCES": ["gallery.Plate.image"]}
    (error,) = check_settings()
    assert (error.id, "composite primary key" in error.msg) == ("provenance.E003", True)
