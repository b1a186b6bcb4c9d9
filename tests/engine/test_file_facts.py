"""What is recorded of a file besides its picture: bit depth, credit and the camera's record."""

import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

from provenance_plugin.engine.core.records import Capture, Credit
from provenance_plugin.engine.media.decode import decode
from provenance_plugin.engine.media.read import reduce
from provenance_plugin.engine.media.samples import same_samples
from tests.pictures import photo, saved

SMALL = photo("chelsea").resize((120, 80))
DEEP = np.asarray(SMALL, np.uint16) * 256 + np.random.default_rng(0).integers(0, 256, (80, 120, 3), np.uint16)
RIGHTS = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:ps="http://ns.adobe.com/photoshop/1.0/" ps:Credit="Müller Archive" '
    'xmlns:r="http://ns.adobe.com/xap/1.0/rights/"><r:UsageTerms><rdf:Alt>'
    '<rdf:li xml:lang="x-default">Editorial only</rdf:li><rdf:li xml:lang="de">Nur redaktionell</rdf:li>'
    "</rdf:Alt></r:UsageTerms></rdf:Description></rdf:RDF></x:xmpmeta>"
).encode()
IPTC = b"".join(
    struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text
    for number, text in [(110, "Müller Archive".encode()), (40, b"Editorial only")]
)


def facts(data):
    return reduce(io.BytesIO(data), "").picture.file


def tiff(pixels, *tags, photometric="rgb", **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, photometric=photometric, extratags=tags, **options)
    return buffer.getvalue()


def dng(*tags):
    mosaic = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    return tiff(DEEP[..., 1], *mosaic, *tags, photometric="cfa")


def by_opencv(extension, pixels=DEEP):
    return cv2.imencode(extension, pixels[..., ::-1])[1].tobytes()


@pytest.mark.parametrize(
    ("data", "depth"),
    [
        (saved(SMALL), 8),
        (saved(SMALL, "JPEG2000"), 8),
        (saved(SMALL, "AVIF"), 8),
        (saved(SMALL.quantize(4), "PNG"), 8),
        (saved(SMALL.convert("1"), "TIFF"), 1),
        (tiff(DEEP), 16),
        (by_opencv(".png"), 16),
        (by_opencv(".jp2"), 16),
        (dng(), 16),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_the_bit_depth_is_the_files_own(data, depth):
    assert facts(data).encoding.bit_depth == depth
    assert decode(io.BytesIO(data)).whole == (depth <= 8)


def test_deep_files_are_the_same_only_if_all_their_bits_are():
    def same(first, second):
        return same_samples(io.BytesIO(first), io.BytesIO(second))

    assert same(tiff(DEEP), by_opencv(".png"))
    assert not same(tiff(DEEP), tiff(DEEP ^ 1))
    assert not same(tiff(DEEP), saved(SMALL, "TIFF"))


@pytest.mark.parametrize(
    "data",
    [
        saved(SMALL, xmp=RIGHTS),
        tiff(np.asarray(SMALL), (700, "s", 0, RIGHTS)),
        tiff(np.asarray(SMALL), (33723, "B", len(IPTC), IPTC)),
        tiff(
            np.asarray(SMALL), (33723, "I", 10, struct.unpack(">10I", IPTC.ljust(40, b"\0"))), byteorder=">"
        ),
        dng((700, "B", len(RIGHTS), RIGHTS)),
        dng((33723, "B", len(IPTC), IPTC)),
    ],
    ids=[
        "JPEG",
        "TIFF with XMP as text",
        "TIFF with IPTC",
        "TIFF with IPTC as numbers",
        "RAW with XMP",
        "RAW with IPTC",
    ],
)
def test_the_credit_line_and_the_terms_are_read(data):
    assert facts(data).credit == Credit(credit_line="Müller Archive", usage_terms="Editorial only")


def test_the_cameras_record_is_read():
    exif = Image.Exif()
    exif[Tag.Make], exif[Tag.Model] = "Canon", "Canon EOS 40D"
    exif.get_ifd(IFD.Exif).update(
        {
            Tag.BodySerialNumber: "0123",
            Tag.DateTimeOriginal: "2008:05:30 15:56:01",
            Tag.SubsecTimeOriginal: "25",
            Tag.ExposureTime: IFDRational(1, 160),
            Tag.FNumber: IFDRational(71, 10),
            Tag.ISOSpeedRatings: 1600,
            Tag.ImageUniqueID: "0" * 32,
        }
    )
    assert facts(saved(SMALL, exif=exif)).capture == Capture(
        "Canon EOS 40D", "0123", "2008:05:30 15:56:01.25", "0.00625 s, f/7.1, ISO 1600"
    )
    assert facts(saved(SMALL)).capture == Capture()
