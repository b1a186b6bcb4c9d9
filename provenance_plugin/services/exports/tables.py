"""The JSON form, and CSV."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from ...engine.core.csv_text import csv_header, csv_lines
from ...engine.core.records import Relation
from .records import Batch, Link
from .streams import JsonMembers, later_section, replay

_LATER_LISTS = ("matches", "rejected", "skipped")
# Programs may read columns by position, so new ones go at the end.
_COLUMNS = (
    "asset source object_id path title sha256 family tree parent_asset parent_path parent_unavailable "
    "relation confidence edits creator copyright credit_line usage_terms bytes width height format bit_depth "
    "identical caveat asserted_by asserted_by_user shows"
)


def as_json_text(batches: Iterable[Batch]) -> Iterator[str]:
    members: dict[str, JsonMembers] = defaultdict(JsonMembers)
    with ExitStack() as stack:
        sections = {name: stack.enter_context(later_section()) for name in _LATER_LISTS}
        yield '{"images": ['
        for batch in batches:
            yield members["images"].items(batch.result["images"])
            for name, section in sections.items():
                section.write(members[name].items(batch.result[name]))
        for name, section in sections.items():
            yield f'\n], "{name}": ['
            yield from replay(section)
        yield "\n]}\n"


def as_csv(batches: Iterable[Batch]) -> Iterator[str]:
    columns = _COLUMNS.split()
    yield csv_header(columns)
    for batch in batches:
        links = defaultdict(list)
        for link in batch.links:
            links[link.child.asset].append(link)
        rows = ((file, _link_cells(links[file.asset])) for file in batch.files)
        yield csv_lines([getattr(file, name, cells.get(name)) for name in columns] for file, cells in rows)


def _link_cells(links: Sequence[Link]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    uses = []
    for link in links:
        if link.relation == Relation.COMPONENT:
            use = {"asset": link.parent_asset, "path": link.parent_path, "score": link.confidence}
            uses.append(use | link.place)
        else:
            cells = link.facts | {"parent_asset": link.parent_asset, "parent_path": link.parent_path}
            cells["parent_unavailable"] = None if link.parent_asset else "yes"
    return cells | {"shows": json.dumps(uses, ensure_ascii=False) if uses else None}
