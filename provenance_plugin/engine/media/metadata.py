"""Reads what a file says of itself: its lineage, in XMP and C2PA content credentials, and its credit."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

import c2pa
import ftfy
from PIL import ExifTags, Image, IptcImagePlugin
from PIL.JpegImagePlugin import JpegImageFile

from ..core.records import Credit, Declaration

_MOST_IDS = 16
_LONGEST_ID = 200
_LONGEST_CREDIT = 500
_IPTC_BYLINE, _IPTC_NOTICE = (2, 80), (2, 116)


def read_metadata(file: BinaryIO, source: Image.Image) -> tuple[Declaration, Credit]:
    """Damaged metadata says nothing; the picture is as good as ever."""
    xmp = _xmp_properties(source)
    return _declaration(_active_manifest(file, source), xmp), _credit(source, xmp)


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


def _credit(source: Image.Image, xmp: dict[str, Any]) -> Credit:
    exif, iptc = source.getexif(), _iptc(source)

    def first(*values: object) -> str:
        return next(filter(None, map(_text, values)), "")

    return Credit(
        creator=first(
            _items(xmp.get("creator")),
            iptc.get(_IPTC_BYLINE),
            exif.get(ExifTags.Base.Artist),
            source.info.get("Author"),
        ),
        notice=first(
            _items(xmp.get("rights"))[:1],  # the others are translations
            iptc.get(_IPTC_NOTICE),
            exif.get(ExifTags.Base.Copyright),
            source.info.get("Copyright"),
        ),
    )


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text, value)))[:_LONGEST_CREDIT]
    if isinstance(value, dict):
        return _text(value.get("text"))
    text = value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""
    # EXIF and IPTC seldom name their encoding.
    return " ".join(ftfy.fix_text(text[: 4 * _LONGEST_CREDIT].replace("\0", " ")).split())[:_LONGEST_CREDIT]


def _iptc(source: Image.Image) -> dict[tuple[int, int], Any]:
    try:
        return IptcImagePlugin.getiptcinfo(source) or {}  # type: ignore[arg-type]
    except Exception:  # its parser raises whatever the damage leads to
        return {}


def _xmp_properties(source: Image.Image) -> dict[str, Any]:
    try:
        tree = source.getxmp() if source.info.get("xmp") else {}
    except (ParseError, ValueError, LookupError, RecursionError):
        return {}
    return _merged(_merged(_merged(tree.get("xmpmeta", tree)).get("RDF")).get("Description"))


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
