import csv
import io
import json
from xml.etree import ElementTree

import networkx as nx
import pytest
from asgiref.sync import async_to_sync
from django.core.management import call_command
from PIL import Image
from prov.model import ProvDerivation, ProvDocument

from provenance_plugin import api
from provenance_plugin.models import Asset, Family, chunks
from provenance_plugin.services import exports
from provenance_plugin.services.visibility import AssetVisibility

from .gallery.models import Photo
from .pictures import TRUE_PARENTS, groups, lineage, opened, saved

EDGES = {(parent, child) for child, parent in TRUE_PARENTS.items() if parent}
AWKWARD = '=HYPERLINK("x") <b>&\x0b Zoë'


def rows_in(text):
    return {row["path"]: row for row in csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))}


def edges_in_csv(text):
    return {(row["parent_path"] or None, path) for path, row in rows_in(text).items() if row["relation"]}


def edges_in_graphml(text):
    graph = nx.parse_graphml(text)
    return {tuple(graph.nodes[end].get("path") for end in edge) for edge in graph.edges()}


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
        text = download.getvalue().decode()
        assert read(text) == EDGES
        assert "cat.jpg" not in text
        assert download["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize("fate", ["hidden", "deleted"])
def test_a_placeholder_stands_for_a_missing_original(photos, drain, client, sign_in, fate):
    photos["small.webp"].delete()
    master = Photo.objects.filter(title="master.jpg")
    master.update(embargoed=True) if fate == "hidden" else master.delete()
    drain()
    sign_in("view_photo", "view_lineage")
    for name, read in READERS.items():
        text = client.get(f"/admin/provenance_plugin/asset/export/?format={name}").getvalue().decode()
        assert read(text) == {(None, "crop.jpg"), ("crop.jpg", "mirror.jpg")}


def test_a_title_is_never_a_formula(photos, admin_client):
    Photo.objects.update(title=AWKWARD)
    content = admin_client.get("/admin/provenance_plugin/asset/export/?format=csv").getvalue()
    assert {row["title"] for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))} == {
        f"'{AWKWARD}"
    }


def test_two_rows_that_share_one_file_are_one_path_and_two_assets(upload, drain, run, export):
    Photo.objects.create(image=upload("cat.jpg", lineage()["cat.jpg"]).image.name)
    drain()
    assert [image["path"] for image in export()["images"]] == ["cat.jpg"]
    assert edges_in_graphml(run("provenance_export", "--format", "graphml")) == {("cat.jpg", "cat.jpg")}


@pytest.fixture
def exported(run):
    return lambda name, *options: run("provenance_export", "--format", name, *options)


def test_every_format_says_who_asserted_each_link(photos, drain, exported, admin_user):
    api.decide("parent", photos["master.jpg"].image, photos["mirror.jpg"].image, by=admin_user)
    api.decide("together", photos["master.jpg"].image, photos["cat.jpg"].image)
    drain()
    expected = {
        "crop.jpg": "provenance",
        "small.webp": "provenance",
        "mirror.jpg": "person",
        "cat.jpg": "person",
    }

    images = json.loads(exported("json"))["images"]
    assert {image["path"]: image["asserted_by"] for image in images if image["parent"]} == expected
    rows = rows_in(exported("csv"))
    assert {path: row["asserted_by"] for path, row in rows.items() if row["relation"]} == expected
    assert (rows["mirror.jpg"]["asserted_by_user"], rows["mirror.jpg"]["confidence"]) == ("admin", "")
    assert (rows["cat.jpg"]["edits"], rows["cat.jpg"]["caveat"]) == ("", "joined-by-hand")
    graph = nx.parse_graphml(exported("graphml"))
    assert {graph.nodes[child]["path"]: who for _, child, who in graph.edges(data="asserted_by")} == expected
    prov = json.loads(exported("prov"))
    assert {
        prov["entity"][link["prov:generatedEntity"]]["pv:path"]: link["pv:asserted_by"]
        for link in prov["wasDerivedFrom"].values()
    } == expected
    premis = exported("premis")
    assert [
        premis.count(words) for words in ("Inferred by", "Set by a person, admin.", "Set by a person.")
    ] == [2, 1, 1]


def test_files_carry_the_pages_family_number_and_their_facts(upload, drain, exported):
    Family.objects.create(pk=40)
    for name, data in lineage().items():
        upload(name, data)
    drain()
    number = Asset.objects.get(name="crop.jpg").content.family_id
    assert number != 1

    families = {image["path"]: image["family"] for image in json.loads(exported("json"))["images"]}
    assert families.pop("cat.jpg") < 0
    assert set(families.values()) == {number}
    facts = {
        "family": number,
        "bytes": len(lineage()["crop.jpg"]),
        "width": 469,
        "height": 361,
        "bit_depth": 8,
    }
    assert {name: int(rows_in(exported("csv"))["crop.jpg"][name]) for name in facts} == facts
    nodes = {node["path"]: node for node in nx.parse_graphml(exported("graphml")).nodes.values()}
    assert facts.items() <= nodes["crop.jpg"].items()
    assert exported("prov").count(f'"pv:family": {number},') == 4
    assert exported("premis").count(f"<significantPropertiesValue>{number}<") == 4


def test_small_batches_give_the_same_export(photos, upload, drain, exported, monkeypatch):
    api.decide(
        "unrelated", photos["master.jpg"].image, photos["crop.jpg"].image
    )  # near misses between families
    upload("twin.png", saved(opened(lineage()["crop.jpg"]), "PNG"))
    upload("broken.jpg", b"")
    drain()

    def without_order(text):
        result = json.loads(text)
        trees = groups(result, "tree")
        for image in result["images"]:
            del image["tree"]
        return trees, {name: sorted(map(json.dumps, entries)) for name, entries in result.items()}

    whole = without_order(exported("json"))
    assert all(whole[1].values())
    for size in (1, 2):
        monkeypatch.setattr(chunks, "CHUNK", size)
        assert without_order(exported("json")) == whole
        for name, read in READERS.items():
            assert read(exported(name)) == edges_in_json(exported("json"))


def test_no_file_is_lost_or_doubled_when_families_change_midway(photos, drain, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 1)
    pieces = exports.export(exports.FORMATS["csv"], AssetVisibility(None))
    start = next(pieces) + next(pieces)
    assert b"cat.jpg" not in start  # the rest has not been read yet
    api.decide("parent", photos["small.webp"].image, photos["cat.jpg"].image)
    api.decide("unrelated", photos["master.jpg"].image, photos["mirror.jpg"].image)
    drain()
    rows = list(csv.DictReader(io.StringIO((start + b"".join(pieces)).decode("utf-8-sig"))))
    assert sorted(row["path"] for row in rows) == sorted(TRUE_PARENTS)
    assert rows[-1]["parent_path"] == "small.webp"


def test_a_page_streams_under_asgi_too(photos, async_client, admin_user):
    async def download():
        response = await async_client.get("/admin/provenance_plugin/asset/export/?format=csv")
        assert response.is_async
        return b"".join([piece async for piece in response])

    async_client.force_login(admin_user)
    assert edges_in_csv(async_to_sync(download)().decode()) == EDGES


def test_the_command_writes_utf_8_in_any_locale(upload, drain):
    upload("Zoë 写真.jpg", lineage()["cat.jpg"])
    drain()
    for name in ("csv", "graphml", "premis"):
        output = io.TextIOWrapper(io.BytesIO(), "ascii")
        call_command("provenance_export", "--format", name, stdout=output)
        assert "写真" in output.buffer.getvalue().decode()


def test_an_empty_library_is_valid_in_every_format(exported):
    for name, read in READERS.items():
        assert read(exported(name)) == set()
    assert len(ElementTree.fromstring(exported("premis")).findall("{*}object")) == 1


def test_a_use_is_exported_with_its_place(upload, drain, exported):
    pages = [Image.new("RGB", (1200, 1600), "white") for _ in range(3)]
    for page in pages[1:]:
        page.paste(opened(lineage()["master.jpg"]), (120, 800))
    for name in ("master.jpg", "small.webp"):
        upload(name, lineage()[name])
    upload(
        "book.tif", saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], compression="tiff_lzw")
    )
    drain()
    family = str(Asset.objects.get(name="master.jpg").content.family_id)

    shown = json.loads(rows_in(exported("csv", "--family", family))["book.tif"]["shows"])
    assert {use["page"] for use in shown} == {2, 3}
    assert shown[0]["region"] == pytest.approx([0.1, 0.5, 0.6, 0.75], abs=0.02)
    assert {page for *_, page in nx.parse_graphml(exported("graphml")).edges(data="page")} == {None, 2, 3}
    assert '"pv:page": 3' in exported("prov")
    assert "On page 3." in exported("premis")
    for name in ("graphml", "prov", "premis"):
        assert ("master.jpg", "book.tif") in READERS[name](exported(name))
