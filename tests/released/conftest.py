import hashlib
import json
import zipfile
from base64 import b64encode
from pathlib import Path

import pytest
from django.apps import apps
from django.core import serializers
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from provenance_plugin.engine.networks.weights import Weights

APP = "provenance_plugin"


@pytest.fixture
def released_tables(transactional_db):
    """Our tables as 6f35800 has them, empty. Gives its models."""
    with connection.schema_editor() as editor:
        for model in apps.get_app_config(APP).get_models():
            if not model._meta.proxy:
                editor.delete_model(model)
    MigrationRecorder(connection).migration_qs.filter(app=APP).delete()
    yield MigrationExecutor(connection).migrate([(APP, "0001_initial")]).apps
    call_command("migrate", APP, verbosity=0)


@pytest.fixture
def released_library(released_tables, media):
    """Loads `library.zip` into those tables. Gives its rows by model, and the export that it made then."""
    with zipfile.ZipFile(Path(__file__).with_name("library.zip")) as archive:
        archive.extractall(media.parent, [name for name in archive.namelist() if name.startswith("media/")])
        rows, told = (json.loads(archive.read(name)) for name in ("rows.json", "told.json"))
    # Once the shipped descriptor is another, the stored index has no weights, and is replaced unsearched.
    weights = Weights().trained("descriptor").read_bytes()
    if hashlib.sha256(weights).hexdigest() == told["weights"]:
        next(row for row in rows if row["model"] == f"{APP}.generation")["fields"]["weights"] = b64encode(
            weights
        ).decode()

    by_model = {}
    with transaction.atomic():
        for row in rows:
            by_model.setdefault(row["model"].partition(".")[2], {})[row["pk"]] = row["fields"]
            if row["model"].startswith(APP):
                _insert(released_tables.get_model(row["model"]), row)
            else:
                (host_row,) = serializers.deserialize("python", [row])
                type(host_row.object).objects.bulk_create([host_row.object])  # This sends no signal.
    models = [*released_tables.get_app_config(APP).get_models(), apps.get_model("auth.User")]
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return by_model, told["export"]


def _insert(model, row):
    fields = {model._meta.get_field(name): value for name, value in row["fields"].items()}
    values = {field.attname: field.to_python(value) for field, value in fields.items()}
    model(pk=row["pk"], **values).save_base(raw=True, force_insert=True)
