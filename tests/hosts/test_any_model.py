"""String keys, two file fields of which one is optional, a second database, and a custom user model."""

import pytest
from django.contrib.admin.utils import quote
from django.core.files.base import ContentFile
from django.db import transaction

from provenance_plugin import api
from provenance_plugin.models import Asset, Flag
from tests.pictures import lineage

from .museum.models import Print

LIST = "/admin/museum/print/"


def file(name):
    return ContentFile(lineage()[name], name)


@pytest.fixture
def prints(drain):
    made = [
        Print.objects.create(accession="1931/7 a,b", front=file("master.jpg"), back=file("cat.jpg")),
        Print.objects.create(accession="Ü 0042", front=file("crop.jpg")),
    ]
    drain()
    return made


def test_each_field_is_an_asset_of_its_own(prints, admin_client, run):
    assert api.lineage(prints[1].front).parent == api.lineage(prints[0].front).asset
    assert api.lineage(prints[0].back).standing == "alone"
    assert "3 analysed" in run("provenance_scan")
    assert admin_client.get(f"{LIST}{quote(prints[0].pk)}/change/").text.count('class="pv-panel"') == 2
    for standing, expected in {"alone": prints[0], "derivative": prints[1]}.items():
        assert list(admin_client.get(LIST, {"lineage": standing}).context["cl"].result_list) == [expected]


def test_it_is_the_hosts_own_database_whose_commit_counts():
    with transaction.atomic("catalogue"):
        Print.objects.create(accession="lost", front=file("cat.jpg"))
        transaction.set_rollback(True, "catalogue")
    assert not Asset.objects.exists()


def test_a_flag_can_be_assigned_to_a_custom_user(prints, admin_client, sign_in):
    api.protect(prints[0].front)
    reviewer, flag = sign_in("decide_flags", name="rights"), Flag.objects.get()
    admin_client.post(
        "/admin/provenance_plugin/flag/review/",
        {"flag": f"{flag.pk}:1", "action": "assign", "assignee": "rights"},
    )
    assert Flag.objects.get().assignee == reviewer
