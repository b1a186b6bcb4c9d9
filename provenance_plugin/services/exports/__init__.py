"""A family, or the whole library, in the formats that other systems read."""

from collections.abc import Callable
from typing import NamedTuple

from .collection import Collection, collect
from .graphs import as_graphml, as_prov
from .premis import as_premis
from .tables import as_csv, as_json_text

__all__ = ["FORMATS", "collect"]


class Format(NamedTuple):
    label: str
    extension: str
    content_type: str
    write: Callable[[Collection], str]


FORMATS = {
    "json": Format("JSON", "json", "application/json", as_json_text),
    "csv": Format("CSV", "csv", "text/csv; charset=utf-8", as_csv),
    "graphml": Format("GraphML", "graphml", "application/xml", as_graphml),
    "prov": Format("W3C PROV", "prov.json", "application/json", as_prov),
    "premis": Format("PREMIS", "premis.xml", "application/xml", as_premis),
}
