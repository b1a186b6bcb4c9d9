import io
import socket

import pytest
from PIL import ExifTags, Image, ImageOps

from provenance_plugin.engine.core.records import Credit, Declaration
from provenance_plugin.engine.media.read import reduce
from tests.credentials import signed
from tests.pictures import lineage, opened, parents, photo, saved

RDF = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:xmpMM="http://ns.adobe.com/xap/1.0/mm/" '
    'xmlns:stRef="http://ns.adobe.com/xap/1.0/sType/ResourceRef#" '
    'xmlns:dcterms="http://purl.org/dc/terms/">{}</rdf:RDF></x:xmpmeta>'
)


def xmp(own, parent=None):
    derived = f'<xmpMM:DerivedFrom stRef:instanceID="{parent}"/>' if parent else ""
    return RDF.format(f'<rdf:Description xmpMM:InstanceID="{own}">{derived}</rdf:Description>').encode()


def declaration(data):
    return reduce(io.BytesIO(data), "").picture.file.declaration


def entry(result, path):
    return next(image for image in result["images"] if image["path"] == path)


@pytest.mark.parametrize("format", ["JPEG", "WEBP"])
def test_xmp_is_read_as_attributes_or_as_elements(format):
    elements = RDF.format(
        "<rdf:Description><xmpMM:InstanceID>b</xmpMM:InstanceID></rdf:Description><rdf:Description>"
        '<xmpMM:DerivedFrom rdf:parseType="Resource">'
        "<stRef:instanceID>a</stRef:instanceID></xmpMM:DerivedFrom>"
        "</rdf:Description>"
    )
    for packet in (xmp("b", "a"), elements.encode()):
        assert declaration(saved(photo("moon"), format, xmp=packet)) == Declaration(("b",), ("a",))


@pytest.mark.parametrize(
    "packet", [b"<unclosed", b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', b"<a>text</a>", b"\xff\x00"]
)
def test_damaged_xmp_declares_nothing(packet):
    assert declaration(saved(photo("moon"), xmp=packet)) == Declaration()


def test_a_remote_manifest_is_not_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/manifest.c2pa"
        packet = RDF.format(f'<rdf:Description dcterms:provenance="{url}"/>').encode()
        assert declaration(saved(photo("moon"), xmp=packet)) == Declaration()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_c2pa_parent_ingredient_is_declared(analyze):
    master = signed(lineage()["master.jpg"])
    result = analyze({"master.jpg": master, "crop.jpg": signed(lineage()["crop.jpg"], parent=master)})
    assert entry(result, "crop.jpg")["declared"] == {"parent": "master.jpg", "conflict": False}


def test_a_declaration_settles_what_the_pixels_leave_open(analyze):
    cat = photo("chelsea")

    def pair(left_xmp, right_xmp):
        sides = {"left.webp": (cat, left_xmp), "right.webp": (ImageOps.mirror(cat), right_xmp)}
        return analyze(
            {name: saved(image, "WEBP", lossless=True, xmp=packet) for name, (image, packet) in sides.items()}
        )

    assert "direction-unclear" in [image.get("caveat") for image in pair(b"", b"")["images"]]
    assert parents(pair(xmp("l"), xmp("r", "l")))["right.webp"] == "left.webp"
    assert parents(pair(xmp("l", "r"), xmp("r")))["left.webp"] == "right.webp"


def test_a_declaration_that_the_pixels_contradict_is_shown_and_not_obeyed(analyze):
    master = saved(photo("coffee"), quality=92, xmp=xmp("master", "crop"))
    crop = saved(opened(master).crop((61, 19, 430, 300)), quality=70, xmp=xmp("crop"))
    result = analyze({"master.jpg": master, "crop.jpg": crop})
    assert parents(result) == {"master.jpg": None, "crop.jpg": "master.jpg"}
    assert entry(result, "master.jpg")["declared"] == {"parent": "crop.jpg", "conflict": True}


def test_a_parent_or_part_declared_outside_the_family_is_shown(analyze):
    parts = '<xmpMM:Ingredients><rdf:Bag><rdf:li stRef:instanceID="cat"/></rdf:Bag></xmpMM:Ingredients>'
    result = analyze(
        {
            "cat.jpg": saved(photo("chelsea"), xmp=xmp("cat")),
            "cup.jpg": saved(photo("coffee"), xmp=xmp("cup", "cat")),
            "moon.jpg": saved(
                photo("moon"), xmp=RDF.format(f"<rdf:Description>{parts}</rdf:Description>").encode()
            ),
        }
    )
    assert entry(result, "cup.jpg")["declared"] == {"parent": "cat.jpg", "conflict": True}
    assert entry(result, "moon.jpg")["declared_components"] == ["cat.jpg"]
    assert set(parents(result).values()) == {None}


def test_a_c2pa_component_is_declared_as_a_part():
    donor = signed(lineage()["cat.jpg"])
    ours = declaration(signed(lineage()["crop.jpg"], parent=donor, relationship="componentOf"))
    assert set(ours.part_ids) & set(declaration(donor).ids)
    assert not ours.parent_ids


def credited_in_exif(encoding):
    exif = Image.Exif()
    exif.update(
        {
            ExifTags.Base.Artist: "Zoë Müller".encode(encoding),
            ExifTags.Base.Copyright: "© 1931".encode(encoding),
        }
    )
    return saved(photo("moon"), exif=exif)


def credited_in_iptc():
    records = b"".join(
        bytes([0x1C, 2, tag, 0, len(text)]) + text
        for tag, text in [(80, "Zoë Müller".encode()), (116, "© 1931".encode())]
    )
    block = b"Photoshop 3.0\08BIM\4\4\0\0" + len(records).to_bytes(4) + records
    return saved(photo("moon"), extra=b"\xff\xed" + (len(block) + 2).to_bytes(2) + block)


def credited_in_xmp():
    return saved(
        photo("moon"),
        "WEBP",
        xmp=RDF.format(
            '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">'
            "<dc:creator><rdf:Seq><rdf:li>Zoë Müller</rdf:li></rdf:Seq></dc:creator>"
            '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© 1931</rdf:li></rdf:Alt></dc:rights>'
            "</rdf:Description>"
        ).encode(),
    )


@pytest.mark.parametrize(
    "data",
    [credited_in_exif("utf-8"), credited_in_exif("cp1252"), credited_in_iptc(), credited_in_xmp()],
    ids=len,
)
def test_a_credit_reads_the_same_however_it_is_embedded(data):
    assert reduce(io.BytesIO(data), "").picture.file.credit == Credit("Zoë Müller", "© 1931")
