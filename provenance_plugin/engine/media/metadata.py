"""Reads what a file says of itself: its lineage (in XMP and C2PA), its credit, and its camera's record."""

import json
import math
from collections.abc import Iterable
from functools import cache
from numbers import Real
from typing import Any, BinaryIO

import c2pa
import ftfy
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile

from ..core.records import Capture, Credit, Declaration
from .metadata_blocks import MetadataBlocks, blocks_of, ignoring_damage

_MOST_IDS = 16
_LONGEST_ID = 200
_LONGEST_CREDIT = 500
_IPTC_BYLINE, _IPTC_CREDIT, _IPTC_NOTICE, _IPTC_INSTRUCTIONS = (2, 80), (2, 110), (2, 116), (2, 40)
_IPTC_CAPTION = (2, 120)
_MACHINE_NOTES = ("{", "<", "ImageJ=")  # Scientific software keeps its own data in a TIFF's description.


def read_metadata(file: BinaryIO, name: str, source: Image.Image) -> tuple[Declaration, Credit, Capture]:
    """Damaged metadata says nothing; the picture is as good as ever."""
    blocks = blocks_of(file, name, source)
    xmp = xmp_properties(blocks.xmp) or {}
    declaration = _declaration(_active_manifest(file, source), xmp)
    return declaration, credit_in(blocks, xmp, source.info), _capture(blocks.exif, xmp)


def _declaration(manifest: dict[str, Any], xmp: dict[str, Any]) -> Declaration:
    def ingredients(relationship: str) -> list[object]:
        return [
            item.get(key)
            for item in manifest.get("ingredients", ())
            if item.get("relationship") == relationship
            for key in ("active_manifest", "instance_id", "document_id")
        ]

    ids = _ids(
        [manifest.get("label"), manifest.get("instance_id"), xmp.get("InstanceID"), xmp.get("DocumentID")]
    )
    parents = [*ingredients("parentOf"), *_referred(xmp.get("DerivedFrom")), xmp.get("OriginalDocumentID")]
    parts = [
        *ingredients("componentOf"),
        *(name for item in _items(xmp.get("Ingredients")) for name in _referred(item)),
    ]
    return Declaration(ids, *(_ids(name for name in names if name not in ids) for names in (parents, parts)))


def _referred(element: object) -> list[object]:
    reference = _merged(element)
    reference |= _merged(reference.get("Description"))
    return [reference.get("instanceID"), reference.get("documentID")]


def _ids(values: Iterable[object]) -> tuple[str, ...]:
    names = (value.strip() for value in values if isinstance(value, str) and len(value) <= _LONGEST_ID)
    return tuple(dict.fromkeys(name for name in names if name and name.isprintable()))[:_MOST_IDS]


def credit_in(blocks: MetadataBlocks, xmp: dict[str, Any], info: dict[Any, Any]) -> Credit:
    """Of an XMP text in several languages, the first is the default and the others are translations."""
    exif, iptc = blocks.exif, blocks.iptc
    description = plain_text(exif.get(Tag.ImageDescription))
    return Credit(
        creator=_first(
            _items(xmp.get("creator")), iptc.get(_IPTC_BYLINE), exif.get(Tag.Artist), info.get("Author")
        ),
        notice=_first(
            _items(xmp.get("rights"))[:1],
            iptc.get(_IPTC_NOTICE),
            exif.get(Tag.Copyright),
            info.get("Copyright"),
        ),
        credit_line=_first(xmp.get("Credit"), iptc.get(_IPTC_CREDIT)),
        # The older IPTC block has no field for terms, so agencies put them in the special instructions.
        usage_terms=_first(
            _items(xmp.get("UsageTerms"))[:1], xmp.get("Instructions"), iptc.get(_IPTC_INSTRUCTIONS)
        ),
        caption=_first(
            _items(xmp.get("description"))[:1],
            iptc.get(_IPTC_CAPTION),
            "" if description.startswith(_MACHINE_NOTES) else description,
            info.get("Description"),
        ),
    )


def _capture(exif: dict[int, Any], xmp: dict[str, Any]) -> Capture:
    make, model = _first(exif.get(Tag.Make)), _first(exif.get(Tag.Model))
    time, fraction = _first(exif.get(Tag.DateTimeOriginal)), _first(exif.get(Tag.SubsecTimeOriginal))
    if not time.strip("0: "):  # a camera whose clock was never set
        time = ""
    settings = [_number(exif.get(tag)) for tag in (Tag.ExposureTime, Tag.FNumber, Tag.ISOSpeedRatings)]
    unique_id = _first(exif.get(Tag.ImageUniqueID))
    return Capture(
        camera=(model if model.lower().startswith(make.lower()) else f"{make} {model}").strip()[:_LONGEST_ID],
        serial=_first(
            exif.get(Tag.BodySerialNumber),
            exif.get(Tag.CameraSerialNumber),
            xmp.get("BodySerialNumber"),
            xmp.get("SerialNumber"),
        )[:_LONGEST_ID],
        taken_at=(f"{time}.{fraction}" if time and fraction else time)[:_LONGEST_ID],
        exposure="{} s, f/{}, ISO {}".format(*settings) if set(settings) != {"?"} else "",
        unique_id=unique_id[:_LONGEST_ID] if unique_id.strip("0") else "",
    )


def _number(value: object) -> str:
    """To three figures, as editors write a camera's fractions again in other terms."""
    value = value[0] if isinstance(value, tuple) and value else value
    return (
        f"{float(f'{float(value):.3g}'):g}"
        if isinstance(value, Real) and 0 < float(value) < math.inf
        else "?"
    )


def _first(*values: object) -> str:
    return next(filter(None, map(plain_text, values)), "")


def plain_text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(plain_text, value)))[:_LONGEST_CREDIT]
    if isinstance(value, dict):
        return plain_text(value.get("text"))
    text = value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""
    if not text:  # Most fields are empty, and ftfy is slow to find that out.
        return ""
    # EXIF and IPTC seldom name their encoding.
    return " ".join(ftfy.fix_text(text[: 4 * _LONGEST_CREDIT].replace("\0", " ")).split())[:_LONGEST_CREDIT]


def xmp_properties(packet: bytes) -> dict[str, Any] | None:
    """None if it is not XMP."""
    carrier, tree = Image.Image(), {}
    carrier.info["xmp"] = packet  # Pillow parses XMP only as a picture's
    with ignoring_damage():
        tree = carrier.getxmp()
    root = _merged(tree.get("xmpmeta", tree.get("xapmeta", tree)))
    return _merged(_merged(root["RDF"]).get("Description")) if "RDF" in root else None


def _merged(element: object) -> dict[str, Any]:
    """XMP may spread its properties over several elements of one name."""
    parts = element if isinstance(element, list) else [element]
    return {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}


def _items(element: object) -> list[object]:
    """Of an XMP array; a plain value counts as an array of one."""
    items = _merged(list(_merged(element).values())).get("li", element)
    return items if isinstance(items, list) else [items]


@cache
def _offline() -> c2pa.Context:
    # A file must not be able to make us fetch anything. Signatures go unchecked, as we trust no claim.
    settings = {"remote_manifest_fetch": False, "ocsp_fetch": False, "verify_after_reading": False}
    return c2pa.Context.from_dict({"verify": settings})


def _active_manifest(file: BinaryIO, source: Image.Image) -> dict[str, Any]:
    if isinstance(source, JpegImageFile) and "APP11" not in source.app:  # where a JPEG holds one
        return {}
    file.seek(0)
    try:
        with c2pa.Reader(None, file, context=_offline()) as reader:
            store = json.loads(reader.json())
    except c2pa.C2paError:
        return {}
    return store["manifests"].get(store.get("active_manifest"), {})
