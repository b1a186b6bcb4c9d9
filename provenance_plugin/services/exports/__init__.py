"""A family, or the whole library, in the formats that other systems read."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..visibility import AssetVisibility
from .graphs import as_graphml, as_prov
from .premis import as_premis
from .reader import family_batch, library_batches
from .records import Batch
from .tables import as_csv, as_json_text

__all__ = ["FORMATS", "export"]


class Format(NamedTuple):
    label: str
    extension: str
    content_type: str
    write: Callable[[Iterable[Batch]], Iterator[str]]
    lists_matches: bool = False


FORMATS = {
    "json": Format("JSON", "json", "application/json", as_json_text, lists_matches=True),
    "csv": Format("CSV", "csv", "text/csv; charset=utf-8", as_csv),
    "graphml": Format("GraphML", "graphml", "application/xml", as_graphml),
    "prov": Format("W3C PROV", "prov.json", "application/json", as_prov),
    "premis": Format("PREMIS", "premis.xml", "application/xml", as_premis),
}


def export(form: Format, visibility: AssetVisibility, family_id: int | None = None) -> Iterator[bytes] | None:
    """The document in UTF-8, piece by piece. None for a family of which the viewer may see nothing."""
    if family_id is None:
        return map(str.encode, form.write(library_batches(visibility, form.lists_matches)))
    batch = family_batch(visibility, family_id, form.lists_matches)
    return map(str.encode, form.write([batch])) if batch else None
