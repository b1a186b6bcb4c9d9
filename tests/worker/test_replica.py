"""A host whose router reads from a replica, as in Django's own guide."""

import sqlite3
from contextlib import closing

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection, connections

from provenance_plugin import api
from provenance_plugin.models import Asset, Family, Flag
from tests.pictures import lineage, parents


class PrimaryReplicaRouter:
    def db_for_read(self, model, **hints):
        return "replica"

    def db_for_write(self, model, **hints):
        return "default"

    def allow_relation(self, one, other, **hints):
        return True


@pytest.fixture
def stale_replica(worker, settings, tmp_path):
    """A copy of the database as it is now, which never catches up."""
    if connection.vendor != "sqlite":
        pytest.skip("The replica is a copy of SQLite's file.")
    with closing(sqlite3.connect(tmp_path / "replica.sqlite3")) as copy:
        connection.connection.backup(copy)
    connections["replica"] = replica = connection.copy("replica")
    replica.settings_dict["NAME"] = tmp_path / "replica.sqlite3"
    settings.DATABASE_ROUTERS = [PrimaryReplicaRouter()]
    yield
    replica.close()
    del connections["replica"]


def test_every_model_and_relation_of_ours_reads_where_it_writes(settings):
    settings.DATABASE_ROUTERS = [PrimaryReplicaRouter()]
    managers = [
        manager
        for model in apps.get_app_config("provenance_plugin").get_models()
        for manager in (model._base_manager, *model._meta.managers)
    ]
    assert [manager.model for manager in managers if manager.all().db != "default"] == []


def test_a_stale_replica_hides_no_flag_no_correction_and_no_damage(stale_replica, upload, drain, run, export):
    master, crop = (upload(name, lineage()[name]) for name in ("master.jpg", "crop.jpg"))
    api.protect(master.image)
    drain()
    assert not Asset.objects.using("replica").exists()
    flag = Flag.objects.get()
    assert (flag.asset.name, flag.case.flags.count(), flag.asset.content.assets.count()) == ("crop.jpg", 1, 1)

    correction = api.decide("parent", crop.image, master.image)
    drain()
    assert parents(export())["master.jpg"] == "crop.jpg"
    api.undo(correction)
    assert "2 analysed" in run("provenance_scan")
    assert parents(export())["crop.jpg"] == "master.jpg"

    Family.objects.create()
    with pytest.raises(CommandError, match="without --dry-run"):
        run("provenance_check", "--dry-run")
