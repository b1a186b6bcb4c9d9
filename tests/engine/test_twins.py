"""Files with the same bytes, and files with only the same pixels."""

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from tests.engine.test_declared import entry, xmp
from tests.engine.test_file_facts import tiff
from tests.pictures import lineage, opened, parents, photo, saved

SMALL = photo("chelsea").resize((225, 150))


def credited(artist):
    exif = Image.Exif()
    exif[Tag.Artist] = artist
    return saved(SMALL, exif=exif)


def test_the_same_bytes_hang_by_path_and_decoded_pixels_under_their_jpeg(analyze):
    master = lineage()["master.jpg"]
    lossless = saved(opened(master), "PNG")
    files = {"a.png": lossless, "b.jpg": master, "c.jpg": master, "d.png": lossless}
    result = analyze(files | {"crop.jpg": lineage()["crop.jpg"]})
    assert parents(result) == {
        "b.jpg": None,
        "a.png": "b.jpg",
        "c.jpg": "b.jpg",
        "d.png": "a.png",
        "crop.jpg": "b.jpg",
    }
    links = {path: entry(result, path) for path in ("a.png", "c.jpg", "d.png")}
    assert [link["identical"] for link in links.values()] == ["pixels", "bytes", "bytes"]
    assert all(link["confidence"] == 1 and link["edits"] == [] for link in links.values())


def test_a_recredited_copy_claims_no_direction_whatever_its_name(analyze):
    def leader(files):
        result = analyze(files)
        (root,), (twin,) = (
            [i for i in result["images"] if bool(i["parent"]) == has] for has in (False, True)
        )
        assert (twin["identical"], twin["confidence"], twin["caveat"]) == ("pixels", 0.5, "direction-unclear")
        assert {root["credit"]["creator"], twin["credit"]["creator"]} == {"Us", "Them"}
        return root["credit"]

    ours, theirs = credited("Us"), credited("Them")
    assert leader({"a.jpg": ours, "b.jpg": theirs}) == leader({"a.jpg": theirs, "b.jpg": ours})


@pytest.mark.parametrize("first", "xyz")
def test_a_declared_parent_leads_its_twin(analyze, first):
    result = analyze({"a.jpg": saved(SMALL, xmp=xmp("copy", first)), "b.jpg": saved(SMALL, xmp=xmp(first))})
    assert parents(result) == {"a.jpg": "b.jpg", "b.jpg": None}
    assert entry(result, "a.jpg")["confidence"] == 1


def test_a_master_is_not_identical_to_its_8_bit_export(analyze):
    low_bits = np.random.default_rng(0).integers(0, 256, (150, 225, 3), np.uint16)
    master = tiff(np.asarray(SMALL, np.uint16) * 256 + low_bits)
    result = analyze({"export.tif": saved(SMALL, "TIFF"), "master.tif": master})
    assert [match["relation"] for match in result["matches"]] == ["derivative"]
    facts = {
        "bytes": len(master),
        "width": 225,
        "height": 150,
        "format": "TIFF",
        "bit_depth": 16,
        "credit": {},
    }
    assert facts.items() <= entry(result, "master.tif").items()
