import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from drf_spectacular.settings import spectacular_settings
from drf_spectacular.validation import validate_schema

from provenance_plugin.models import Report, WorkerHeartbeat
from provenance_plugin.rest import urls
from provenance_plugin.web.rest.schema import openapi_document

from .pictures import TRUE_PARENTS, lineage, parents


def test_a_program_pages_through_assets_and_reads_their_lineage(assets, client, monkeypatch):
    monkeypatch.setattr("provenance_plugin.web.pagination.PAGE_SIZE", 2)
    User.objects.create_superuser("robot", password="secret")
    client.defaults["HTTP_AUTHORIZATION"] = f"Basic {base64.b64encode(b'robot:secret').decode()}"
    found, url = {}, "/api/assets/"
    while url:
        page = client.get(url).json()
        for asset in page["results"]:
            ancestors = client.get(f"/api/assets/{asset['id']}/").json()["ancestors"]
            found[asset["name"]] = ancestors[0]["name"] if ancestors else None
        url = page["next"]
    assert found == TRUE_PARENTS
    row = {"source": "gallery.Photo.image", "object_id": assets["cat.jpg"].object_id}
    assert [asset["standing"] for asset in client.get("/api/assets/", row).json()["results"]] == ["alone"]


def test_a_pending_asset_has_nulls_and_a_bad_query_gets_400(upload, admin_client):
    upload("new.jpg", b"bytes")
    (asset,) = admin_client.get("/api/assets/").json()["results"]
    assert (asset["standing"], asset["sha256"]) == ("pending", None)
    assert admin_client.get("/api/assets/?before=soon").status_code == 400


def test_a_missing_file_is_marked_and_keeps_its_lineage(assets, admin_client, media, run):
    (media / "crop.jpg").unlink()
    with suppress(CommandError):
        run("provenance_scan")
    found = admin_client.get(f"/api/assets/{assets['crop.jpg'].pk}/").json()
    assert (found["asset"]["missing"], found["ancestors"][0]["missing"]) == (True, False)


def test_a_flag_is_decided_only_at_the_revision_that_was_seen(assets, admin_client):
    case = admin_client.post("/api/cases/", {"asset": assets["master.jpg"].pk}, "application/json").json()
    flag = admin_client.get("/api/flags/", {"case": case["id"], "state": "open"}).json()["results"][0]
    outcome = {
        "outcome": "licensed",
        "revision": flag["revision"],
        "licensee": "A paper",
        "note": "Invoice 7",
    }
    replies = [
        admin_client.post(f"/api/flags/{flag['id']}/decide/", outcome, "application/json") for _ in range(2)
    ]
    assert [reply.status_code for reply in replies] == [200, 409]
    assert (replies[0].json()["outcome"], Report.objects.count()) == ("licensed", 1)
    event = admin_client.get(f"/api/flags/{flag['id']}/history/").json()[-1]
    assert (event["kind"], event["facts"]["licensee"], event["note"]) == ("decided", "A paper", "Invoice 7")


def test_protecting_again_overwrites_nothing_and_is_in_the_history(assets, admin_client):
    def protect(**details):
        body = {"asset": assets["master.jpg"].pk, **details}
        return admin_client.post("/api/cases/", body, "application/json")

    first = protect(rights_holder="The museum", licence_note="Print only").json()
    again = protect(rights_holder="Someone else", licensee="A publisher", licence_ends="2999-01-01").json()
    assert again == first | {"licensee": "A publisher", "licence_ends": "2999-01-01"}
    event = admin_client.get(f"/api/cases/{first['id']}/history/").json()[-1]
    assert (event["by"], event["facts"]["declined"]) == ("admin", {"rights_holder": "Someone else"})
    assert protect(licence_ends="2001-01-01").status_code == 400


def test_a_correction_is_made_refused_and_undone(assets, admin_client, drain, export):
    def correct(kind):
        body = {"kind": kind, "asset": assets["small.webp"].pk, "others": [assets["cat.jpg"].pk]}
        return admin_client.post("/api/corrections/", body, "application/json")

    (made,) = correct("parent").json()
    drain()
    assert parents(export())["cat.jpg"] == "small.webp"
    assert correct("unrelated").status_code == 409
    assert admin_client.delete(f"/api/corrections/{made['id']}/").status_code == 204
    assert (made["state"], admin_client.get("/api/corrections/").json()["results"][0]["state"]) == (
        "in-force",
        "undone",
    )
    drain()
    assert parents(export()) == TRUE_PARENTS


def search(client):
    return client.post("/api/search/", {"picture": SimpleUploadedFile("a.jpg", lineage()["cat.jpg"])})


def test_a_search_is_answered_also_under_atomic_requests(
    assets, running_worker, admin_client, settings, monkeypatch
):
    monkeypatch.setitem(settings.DATABASES["default"], "ATOMIC_REQUESTS", True)
    assert [(hit["asset"]["name"], hit["relation"]) for hit in search(admin_client).json()] == [
        ("cat.jpg", "identical")
    ]


def test_a_search_with_no_worker_is_an_error(assets, admin_client):
    WorkerHeartbeat.objects.all().delete()
    assert search(admin_client).status_code == 503


def test_the_schema_is_valid_openapi_and_complete(admin_client, capsys):
    schema = admin_client.get("/api/schema/").json()
    validate_schema(schema)
    assert len(schema["paths"]) == 26
    assert schema["servers"] == [{"url": "/api"}]
    assert capsys.readouterr().err == ""  # where the generator complains of anything that it had to guess


def test_the_schema_neither_changes_nor_follows_the_hosts_settings(admin_client, monkeypatch):
    expected = admin_client.get("/api/schema/").json()
    assert expected["components"]["schemas"]["Picture"]["properties"]["picture"]["format"] == "binary"
    monkeypatch.setattr(spectacular_settings, "PREPROCESSING_HOOKS", [lambda endpoints: []])
    monkeypatch.setattr(spectacular_settings, "TITLE", "The host's")
    with monkeypatch.context() as frozen, ThreadPoolExecutor(4) as threads:
        frozen.setattr(type(spectacular_settings), "apply_patches", None)
        documents = list(threads.map(lambda _: openapi_document(urls.urlpatterns, "/api"), range(4)))
    assert json.loads(json.dumps(documents)) == [expected] * 4
    assert spectacular_settings.TITLE == "The host's"
