"""Every name that the user docs of the first release give. Programs rely on them, so none may be removed."""

import importlib
import inspect
import json
from dataclasses import fields

import pytest
from celery import current_app
from django.contrib.admin import AdminSite
from django.contrib.admin.sites import all_sites
from django.contrib.auth.models import Group
from django.core.management import get_commands, load_command_class
from django.core.management.sql import emit_post_migrate_signal
from django.template import Context, Template
from django.urls import resolve

from provenance_plugin import admin, api, cli, signals
from provenance_plugin.checks import check_settings
from provenance_plugin.display.shells import shells
from provenance_plugin.engine.networks.weights import SHIPPED

from .gallery.models import Photo
from .receiver import SECRET

COMMANDS = {
    "provenance_scan": [""],
    "provenance_worker": ["--role cpu", "--role gpu"],
    "provenance_status": ["--json --max-wait 60"],
    "provenance_check": ["--dry-run --hashes"],
    "provenance_export": [
        f"--family 1 --format {name}" for name in ("json", "csv", "graphml", "prov", "premis")
    ],
    "import_pictures": ["folder"],
}
PARAMETERS = {
    "lineage": "file request",
    "search": "file request timeout",
    "check": "file request timeout",
    "decide": "kind a b by reason",
    "undo": "decision by",
    "protect": "file rights_holder licence_note by",
}
REST_PATHS = {
    "assets/": "get",
    "assets/1/": "get",
    "assets/1/preview/": "get",
    "families/": "get",
    "families/1/": "get",
    "search/": "post",
    "corrections/": "get post",
    "corrections/1/": "delete",
    "cases/": "get post",
    "cases/1/": "get",
    "flags/": "get",
    "flags/1/": "get",
    "flags/1/decide/": "post",
    "schema/": "get",
}
REST_FIELDS = {
    "Asset": "id source object_id name standing reason family sha256 creator copyright",
    "Lineage": "asset ancestors children identical donors confidence edits explanation",
    "Family": "id trees assets",
    "Hit": "asset relation score",
    "Correction": "id kind a b by reason made_at undone_at",
    "Case": "id kind subject rights_holder licence_note found_where found_on opened_at closed_at",
    "Flag": "id case asset work relation outcome revision raised_at withdrawn_at",
}


def lacking(thing, names):
    return [name for name in names.split() if not hasattr(thing, name)]


@pytest.mark.parametrize("method", ["default", "paper", "paper-gcn", "paper-hgnn", "oriented-kruskal"])
def test_settings(settings, method):
    settings.PROVENANCE = {
        "SOURCES": ["gallery.Photo.image"],
        "METHOD": method,
        "WEIGHTS_DIR": SHIPPED,
        "TRUNK_DIR": None,
        "GPU_QUEUE": None,
        "LEASE_SECONDS": 30,
        "TIME_LIMIT_SECONDS": 600,
        "SITE_URL": "https://assets.example.org",
        "EMAIL_TO": ["rights@example.org"],
        "DIGEST_MINUTES": 60,
        "WEBHOOKS": [{"URL": "https://example.org/hook", "SECRET": SECRET}],
    }
    assert check_settings() == []


@pytest.mark.parametrize("name", COMMANDS)
def test_management_commands(name):
    parser = load_command_class(get_commands()[name], name).create_parser("manage.py", name)
    for line in COMMANDS[name]:
        assert parser.parse_known_args(line.split())[1] == []


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("analyze", "--json --html --method --weights-dir --trunk-dir --quiet"),
        ("train", "--effort --exclude --same-scene --same-subject --cross-band --seed --work-dir --trunk"),
        ("evaluate", "pairs lineage"),
    ],
)
def test_the_command_line(command, options, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([command, "--help"])
    usage = capsys.readouterr().out
    assert [option for option in options.split() if option not in usage] == []


def test_the_apis_functions_and_classes():
    for name, parameters in PARAMETERS.items():
        assert set(parameters.split()) <= inspect.signature(getattr(api, name)).parameters.keys(), name
    errors = "NoWorker UnreadablePicture NotAnalysed Contradiction ProvenanceError"
    assert not lacking(api, f"{errors} Asset Case Check Decision Flag Hit Lineage Relation Standing")
    assert {"asset", "relation", "score"} <= {field.name for field in fields(api.Hit)}
    assert {"hits", "is_duplicate", "is_copy", "is_protected"} <= {field.name for field in fields(api.Check)}


def test_what_the_api_and_the_signals_hand_over(upload, request, rf, admin_user):
    heard = {}

    def listen(signal, sender, **arguments):
        heard[signal] = sender, arguments

    for signal in (signals.analysed, signals.lineage_changed, signals.derivative_flagged):
        signal.connect(listen)
    photos, drain = map(request.getfixturevalue, ("photos", "drain"))
    master, crop, cat = (photos[name].image for name in ("master.jpg", "crop.jpg", "cat.jpg"))
    case = api.protect(master, rights_holder="The museum", licence_note="None given", by=admin_user)
    decision = api.decide("parent", master, cat, by=admin_user, reason="It says so on the back.")
    drain()
    api.undo(decision=decision, by=admin_user)

    found = api.lineage(crop)
    relatives = "parent original ancestors children identical donors"
    assert not lacking(found, f"standing {relatives} confidence edits explanation family_id")
    assert not lacking(found.parent, "id source object_id name instance")
    for signal in (signals.analysed, signals.lineage_changed):
        assert heard[signal][0] is Photo
        assert isinstance(heard[signal][1]["asset"], api.Asset)
    sender, arguments = heard[signals.derivative_flagged]
    assert (sender, arguments["flag"].case, arguments["flag"].work) == (api.Flag, case, found.parent)
    assert not lacking(arguments["flag"], "asset relation")

    page = rf.get("/")
    page.user = admin_user
    tag = Template("{% load provenance %}{% lineage_panel photo.image %}")
    assert "master.jpg" in tag.render(Context({"request": page, "photo": crop.instance}))


def test_the_status_keys_and_the_groups(run):
    keys = "analysed pending skipped failing families oldest_pending_seconds upgrading workers failures"
    assert {*keys.split(), "undelivered_notifications"} <= json.loads(
        run("provenance_status", "--json")
    ).keys()
    emit_post_migrate_signal(0, False, "default")
    for group, permission in {
        "Provenance viewers": "view_lineage",
        "Provenance archivists": "correct_lineage",
        "Provenance copyright team": "decide_flags",
    }.items():
        assert Group.objects.filter(name=group, permissions__codename=permission).exists()


def test_another_admin_site():
    site, usual = AdminSite("another"), list(shells)
    try:
        admin.register(site)
        assert site.is_registered(api.Flag)
        assert inspect.isclass(admin.LineageAdminMixin)
    finally:
        shells[:] = usual
        all_sites.discard(site)


def test_rest(admin_client):
    for path, methods in REST_PATHS.items():
        assert set(methods.split()) <= resolve(f"/{path}", "provenance_plugin.rest.urls").func.actions.keys()
    shapes = admin_client.get("/api/schema/").json()["components"]["schemas"]
    for shape, names in REST_FIELDS.items():
        assert set(names.split()) <= shapes[shape]["properties"].keys(), shape


@pytest.mark.parametrize("host", ["wagtail", "filer"])
def test_contrib_apps(host):
    """tests/hosts installs them by these names."""
    name = f"provenance_plugin.contrib.{host}"
    configs = vars(importlib.import_module(f"{name}.apps")).values()
    assert name in [getattr(config, "name", None) for config in configs]


def test_the_celery_task():
    importlib.import_module("provenance_plugin.tasks")  # as `autodiscover_tasks` does
    assert "provenance_plugin.analyse_pending" in current_app.tasks
