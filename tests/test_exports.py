import csv
import io
import json
from xml.etree import ElementTree

import networkx as nx
import pytest
from prov.model import ProvDerivation, ProvDocument

from .gallery.models import Photo
from .pictures import TRUE_PARENTS, lineage

EDGES = {(parent, child) for child, parent in TRUE_PARENTS.items() if parent}
AWKWARD = '=HYPERLINK("x") <b>&\x0b Zoë'


def edges_in_csv(text):
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    return {(row["parent_path"] or None, row["path"]) for row in rows if row["relation"]}


def edges_in_graphml(text):
    graph = nx.parse_graphml(text)
    return {tuple(graph.nodes[end].get("path") for end in edge) for edge in graph.edges}


def edges_in_prov(text):
    document = ProvDocument.deserialize(content=text)

    def path(name):
        return next(iter(document.get_record(name)[0].get_attribute("pv:path")), None)

    return {(path(link.args[1]), path(link.args[0])) for link in document.get_records(ProvDerivation)}


def edges_in_premis(text):
    root = ElementTree.fromstring(text)
    objects = {entry.findtext(".//{*}objectIdentifierValue"): entry for entry in root.findall("{*}object")}
    events = {entry.text for entry in root.findall("{*}event/{*}eventIdentifier/{*}eventIdentifierValue")}
    assert events == {entry.text for entry in root.findall(".//{*}relatedEventIdentifierValue")}
    return {
        (objects[source.text].findtext("{*}originalName"), entry.findtext("{*}originalName"))
        for entry in objects.values()
        for source in entry.findall(".//{*}relatedObjectIdentifierValue")
    }


def edges_in_json(text):
    images = json.loads(text)["images"]
    return {
        (image["parent"], image["path"])
        for image in images
        if image["parent"] or "parent_unavailable" in image
    }


READERS = {
    "json": edges_in_json,
    "csv": edges_in_csv,
    "graphml": edges_in_graphml,
    "prov": edges_in_prov,
    "premis": edges_in_premis,
}


def test_every_format_holds_the_same_forest(assets, run, admin_client):
    Photo.objects.update(title=AWKWARD)
    family = assets["crop.jpg"].content.family_id
    for name, read in READERS.items():
        assert read(run("provenance_export", "--format", name)) == EDGES
        download = admin_client.get(f"/admin/provenance_plugin/family/{family}/export/?format={name}")
        assert read(download.text) == EDGES
        assert "cat.jpg" not in download.text
        assert download["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize("fate", ["hidden", "deleted"])
def test_a_placeholder_stands_for_a_missing_original(photos, drain, client, sign_in, fate):
    photos["small.webp"].delete()
    master = Photo.objects.filter(title="master.jpg")
    master.update(embargoed=True) if fate == "hidden" else master.delete()
    drain()
    sign_in("view_photo", "view_lineage")
    for name, read in READERS.items():
        text = client.get(f"/admin/provenance_plugin/asset/export/?format={name}").text
        assert read(text) == {(None, "crop.jpg"), ("crop.jpg", "mirror.jpg")}


def test_a_title_is_never_a_formula(photos, admin_client):
    Photo.objects.update(title=AWKWARD)
    content = admin_client.get("/admin/provenance_plugin/asset/export/?format=csv").content
    assert {row["title"] for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))} == {
        f"'{AWKWARD}"
    }


def test_two_rows_that_share_one_file_are_one_path_and_two_assets(upload, drain, run, export):
    Photo.objects.create(image=upload("cat.jpg", lineage()["cat.jpg"]).image.name)
    drain()
    assert [image["path"] for image in export()["images"]] == ["cat.jpg"]
    assert edges_in_graphml(run("provenance_export", "--format", "graphml")) == {("cat.jpg", "cat.jpg")}
