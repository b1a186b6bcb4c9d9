"""Reads the lineage that a file declares, in XMP and in C2PA content credentials."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

import c2pa

from .decoding import Decoded
from .records import Declaration

_MOST_IDS = 16
_LONGEST_ID = 200


def read_declaration(file: BinaryIO, decoded: Decoded) -> Declaration:
    """Damaged metadata declares nothing; the picture is as good as ever."""
    manifest, xmp = _active_manifest(file), _xmp_properties(decoded)
    ingredients = [item for item in manifest.get("ingredients", ()) if item.get("relationship") == "parentOf"]
    reference = _merged(xmp.get("DerivedFrom"))
    reference |= _merged(reference.get("Description"))
    ids = _ids(
        [manifest.get("label"), manifest.get("instance_id"), xmp.get("InstanceID"), xmp.get("DocumentID")]
    )
    parent_ids = _ids(
        [
            *(
                item.get(key)
                for item in ingredients
                for key in ("active_manifest", "instance_id", "document_id")
            ),
            reference.get("instanceID"),
            reference.get("documentID"),
            xmp.get("OriginalDocumentID"),
        ]
    )
    return Declaration(ids, tuple(name for name in parent_ids if name not in ids))


def _ids(values: Iterable[object]) -> tuple[str, ...]:
    names = (value.strip() for value in values if isinstance(value, str) and len(value) <= _LONGEST_ID)
    return tuple(dict.fromkeys(name for name in names if name and name.isprintable()))[:_MOST_IDS]


def _xmp_properties(decoded: Decoded) -> dict[str, Any]:
    try:
        tree = decoded.read_xmp()
    except (ParseError, ValueError, LookupError, RecursionError):
        return {}
    return _merged(_merged(_merged(tree.get("xmpmeta", tree)).get("RDF")).get("Description"))


def _merged(element: object) -> dict[str, Any]:
    """XMP may spread its properties over several elements of one name."""
    parts = element if isinstance(element, list) else [element]
    return {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}


@cache
def _offline() -> c2pa.Context:
    # A file must not be able to make us fetch anything. Signatures go unchecked, as we trust no claim.
    settings = {"remote_manifest_fetch": False, "ocsp_fetch": False, "verify_after_reading": False}
    return c2pa.Context.from_dict({"verify": settings})


def _active_manifest(file: BinaryIO) -> dict[str, Any]:
    file.seek(0)
    try:
        with c2pa.Reader(None, file, context=_offline()) as reader:
            store = json.loads(reader.json())
    except c2pa.C2paError:
        return {}
    return store["manifests"].get(store.get("active_manifest"), {})
