"""Intact pictures in files that are damaged elsewhere, laid out unusually, or out of all proportion."""

import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from provenance_plugin.engine.core.errors import UnreadablePicture
from provenance_plugin.engine.core.records import Credit
from provenance_plugin.engine.media.read import read
from provenance_plugin.engine.media.samples import holds_over_8_bits
from tests.engine.test_decoding import UPRIGHT, decoded, distance
from tests.engine.test_file_facts import DEEP, IPTC, tiff
from tests.pictures import opened, saved

PIXELS = np.asarray(UPRIGHT)


def still(data):
    (whole,) = read(io.BytesIO(data), "").pictures
    return whole.picture


@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif", [b"\0\x08\0\x02\x01\x0f", b"MM\0*\0\0\0\x08\0\x02\x01\x0f\0", b"II*\0\xff\xff"]
)
def test_damaged_exif_does_not_hide_the_picture(format, exif):
    data = saved(UPRIGHT, format, exif=b"Exif\0\0" + exif)
    assert still(data).size == UPRIGHT.size
    assert distance(decoded(data).image, UPRIGHT) < 5


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize(
    "trailer", [b"", b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 4 + b"\xff\xc4\0\x05junk"]
)
def test_a_jpeg_needs_no_end_marker_but_all_its_picture(options, trailer):
    sound = saved(UPRIGHT, **options)
    assert decoded(sound[:-2] + trailer).image.tobytes() == opened(sound).tobytes()
    assert still(sound[:-2] + trailer).preview == still(sound).preview
    with pytest.raises(UnreadablePicture, match="truncated"):
        decoded(sound[:-300])


@pytest.mark.parametrize("options", [{}, {"bigtiff": True}, {"byteorder": ">"}])
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("layout", ["next page", "unmarked", "child", "pyramid"])
def test_a_tiffs_previews_are_not_its_pages(tmp_path, options, compression, layout):
    small = {
        "data": PIXELS[::4, ::4],
        "subfiletype": int(layout != "unmarked"),
        "subifds": int(layout == "child"),
    }
    pages = [small, {"data": PIXELS}][:: -1 if layout == "pyramid" else 1]
    with tifffile.TiffWriter(tmp_path / "a.tif", **options) as writer:
        for page in pages:
            writer.write(**page, photometric="rgb", compression=compression, metadata=None)
    data = (tmp_path / "a.tif").read_bytes()
    assert decoded(data).image.tobytes() == UPRIGHT.tobytes()
    with (tmp_path / "a.tif").open("rb") as file:
        assert read(file, "").pictures[0].picture.preview == still(saved(UPRIGHT, "PNG")).preview


def test_a_tiff_in_floating_point_colour_is_read():
    assert distance(decoded(tiff(PIXELS / np.float32(255))).image, UPRIGHT) < 1


def test_the_highlights_of_a_16_bit_jpeg_2000_stay_white():
    deep = DEEP.copy()
    deep[:40] = 65535
    data = cv2.imencode(".jp2", deep[..., ::-1], [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000])[1].tobytes()
    assert np.array_equal(decoded(data).image, deep >> 8)


def test_padding_to_16_bits_is_told_from_real_depth():
    assert holds_over_8_bits(io.BytesIO(tiff(DEEP)))
    assert not holds_over_8_bits(io.BytesIO(tiff(PIXELS.astype(np.uint16) * 257)))


def photoshop(planes, mode=3, large=False, packed=False, resources=((1028, IPTC),)):
    """`planes` is (channels, height, width)."""
    channels, height, width = planes.shape
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1 + large, channels, height, width, 8 * planes.itemsize, mode)
    block = b"".join(
        b"8BIM" + struct.pack(">HHI", key, 0, len(data)) + data + bytes(len(data) % 2)
        for key, data in resources
    )
    layers = struct.pack(">Q" if large else ">I", 6) + b"layers"
    rows = [row.astype(planes.dtype.newbyteorder(">")).tobytes() for plane in planes for row in plane]
    if packed:
        runs = ([row[at : at + 128] for at in range(0, len(row), 128)] for row in rows)
        rows = [b"".join(bytes([len(run) - 1]) + run for run in row) for row in runs]
        rows.insert(0, np.array([len(row) for row in rows], ">u4" if large else ">u2").tobytes())
    return (
        header
        + struct.pack(">II", 0, len(block))
        + block
        + layers
        + struct.pack(">H", packed)
        + b"".join(rows)
    )


@pytest.mark.parametrize("large", [False, True], ids=["PSD", "PSB"])
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("depth", [8, 16])
def test_a_photoshop_master_is_read(large, packed, depth):
    with_a_selection = np.asarray(UPRIGHT.convert("RGBA")).transpose(2, 0, 1) * np.uint8(
        [[[1]], [[1]], [[1]], [[0]]]
    )
    planes = with_a_selection if depth == 8 else with_a_selection.astype(np.uint16) * 257
    data = photoshop(planes, large=large, packed=packed)
    assert decoded(data).image.tobytes() == UPRIGHT.tobytes()
    assert still(data).file.encoding.bit_depth == depth
    assert still(data).file.credit == Credit(credit_line="Müller Archive", usage_terms="Editorial only")
    with pytest.raises(UnreadablePicture, match="truncated"):
        decoded(data[: len(data) // 2])


def test_a_photoshop_file_stores_its_inks_inverted():
    inks = np.asarray(UPRIGHT.convert("CMYK")).transpose(2, 0, 1)
    assert distance(decoded(photoshop(~inks, mode=4)).image, UPRIGHT) < 1


def test_a_photoshop_file_with_no_merged_picture_says_so():
    with pytest.raises(UnreadablePicture, match="Maximize Compatibility"):
        decoded(photoshop(PIXELS.transpose(2, 0, 1), resources=[(1057, b"\0\0\0\1\0")]))


def declaring(format, old, new, **options):
    data = saved(Image.new("RGB", (64, 64)), format, **options)
    assert old in data
    return data.replace(old, new)


@pytest.mark.parametrize(
    "data",
    [
        declaring("WEBP", struct.pack("<I", 63 | 63 << 14), struct.pack("<I", (1 << 28) - 1), lossless=True),
        declaring("GIF", struct.pack("<HH", 64, 64), struct.pack("<HH", 16384, 16384)),
        declaring("JPEG", struct.pack(">HH", 64, 64), struct.pack(">HH", 16384, 16384), progressive=True),
        declaring("JPEG2000", struct.pack(">II", 64, 64), struct.pack(">II", 16384, 16384)),
        declaring("AVIF", struct.pack(">II", 64, 64), struct.pack(">II", 16000, 16000)),
        declaring("BMP", struct.pack("<II", 64, 64), struct.pack("<II", 16384, 16384)),
        declaring("TIFF", struct.pack("<II", 1, 64), struct.pack("<II", 1, 16384)),
        b"8BPS" + struct.pack(">H6xHIIHH", 1, 3, 16384, 16384, 8, 3),
    ],
    ids=["WebP", "GIF", "JPEG", "JPEG 2000", "AVIF", "BMP", "TIFF", "PSD"],
)
def test_a_few_bytes_that_declare_a_huge_picture_are_refused_undecoded(data):
    with pytest.raises(UnreadablePicture, match=r"too large: 16\d+ by 16\d+ pixels in only"):
        decoded(data)
