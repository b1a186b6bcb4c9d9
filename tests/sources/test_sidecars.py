"""XMP sidecars, on the command line and in a folder source."""

import io
import json

import pytest

from provenance_plugin.cli import main
from provenance_plugin.engine.core.records import Credit
from provenance_plugin.engine.media.sidecars import UnreadableSidecar, read_sidecar
from provenance_plugin.models import Asset
from provenance_plugin.sources.files import StoredFile
from tests.pictures import credited, lineage, write_files

CAT = credited(lineage()["cat.jpg"], "Camera Owner")


def xmp(creator="", attributes=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
 <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
  xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" {attributes}>
  <dc:creator><rdf:Seq><rdf:li>{creator}</rdf:li></rdf:Seq></dc:creator>
 </rdf:Description>
</rdf:RDF></x:xmpmeta>""".encode()


FILES = {
    "a.jpg": CAT,
    "box/b.JPG": CAT,
    "box/b.XMP": xmp("Earlier", 'photoshop:Credit="City Archive"'),
    "box/b.jpg.xmp": xmp("Jane Müller"),
    "c.jpg": CAT,
    "c.xmp": xmp("Of the RAW", 'photoshop:SidecarForExtension="CR2"'),
    "c.jpg.xmp": xmp("Cut short")[:-20],
}
CREDITS = {
    "a.jpg": {"creator": "Camera Owner"},
    "box/b.JPG": {"creator": "Jane Müller", "credit_line": "City Archive"},
    "c.jpg": {"creator": "Camera Owner"},
}


def credits(result):
    return {image["path"]: image["credit"] for image in result["images"]}


def test_the_same_bytes_get_the_credit_that_lies_beside_each(analyze, tmp_path):
    result = analyze(FILES)
    assert credits(result) == CREDITS
    assert result["skipped"] == [
        {"path": "c.jpg.xmp", "reason": "damaged sidecar: it is not well-formed XMP"}
    ]
    folder, lists = write_files(tmp_path / "folder", FILES), tmp_path / "lists.json"
    assert main(["worklists", str(folder), "--quiet", "--json", str(lists)]) == 0
    assert {row["other_path"] for row in json.loads(lists.read_text())["retire"]} == {"box/b.JPG"}


def test_a_folder_source_follows_its_sidecars(
    settings, tmp_path, scan, drain, export, admin_client, monkeypatch
):
    def listed(name):
        return sorted(row["path"] for row in admin_client.get(f"/api/worklists/{name}/").json()["results"])

    def rescan():
        scan()
        drain()
        return credits(export())

    folder = write_files(tmp_path / "scans", {name: FILES[name] for name in ("a.jpg", "c.jpg")})
    settings.PROVENANCE = {"FOLDERS": {"scans": {"PATH": folder}}}
    rescan()
    write_files(folder, FILES)
    assert rescan() == CREDITS
    assert (listed("retire"), listed("credits")) == (["a.jpg", "c.jpg"], ["a.jpg", "box/b.JPG", "c.jpg"])
    key = Asset.objects.get(name="box/b.JPG").pk
    assert "City Archive" in admin_client.get(f"/admin/provenance_plugin/asset/{key}/").text
    assert admin_client.get(f"/api/assets/{key}/").json()["asset"]["creator"] == "Jane Müller"

    write_files(folder, {"box/b.jpg.xmp": xmp("John Doe")})
    with monkeypatch.context() as outage:
        real = StoredFile.open
        outage.setattr(StoredFile, "open", lambda file: 1 / 0 if "xmp" in file.name else real(file))
        assert rescan() == CREDITS
    assert rescan()["box/b.JPG"]["creator"] == "John Doe"

    for name in ("box/b.XMP", "box/b.jpg.xmp"):
        (folder / name).unlink()
    assert rescan()["box/b.JPG"] == CREDITS["a.jpg"]
    assert (listed("retire"), listed("credits")) == (["box/b.JPG", "c.jpg"], [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_sidecar_that_an_editor_saved_again_is_read(encoding):
    text = "\r\n" + xmp("Jane Müller").decode().replace("\n", "\r\n")
    assert read_sidecar(io.BytesIO(text.encode(encoding)), "a.cr2") == Credit("Jane Müller")


@pytest.mark.parametrize("data", [b"", b"<html/>", xmp().ljust(17 << 20)], ids=["empty", "other", "huge"])
def test_what_is_no_sidecar_is_refused(data):
    with pytest.raises(UnreadableSidecar):
        read_sidecar(io.BytesIO(data), "a.cr2")
