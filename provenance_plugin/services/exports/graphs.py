"""GraphML, and W3C PROV as PROV-JSON."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from ...engine.core.records import Relation
from .records import Batch, File, Link, known, node_id
from .streams import XML_DECLARATION, JsonMembers, later_section, replay, xml_of

_FILE_ATTRIBUTES = {
    "string": "path source object_id sha256 format creator copyright credit_line usage_terms",
    "long": "family tree bytes width height bit_depth",
}
# GraphML declares every attribute, with its type, before the first node.
_GRAPHML_KEYS = [
    *(("node", kind, names) for kind, names in _FILE_ATTRIBUTES.items()),
    ("node", "string", "label"),
    ("node", "boolean", "placeholder"),
    ("edge", "string", "relation edits caveat identical asserted_by asserted_by_user region"),
    ("edge", "double", "confidence seconds"),
    ("edge", "long", "page"),
]
_PROV_TYPES = {
    Relation.DERIVATIVE: "prov:Revision",
    Relation.IDENTICAL: "pv:Identical",
    Relation.COMPONENT: "prov:Quotation",
}


def as_graphml(batches: Iterable[Batch]) -> Iterator[str]:
    yield XML_DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield xml_of(
        Element("key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind})
        for owner, kind, names in _GRAPHML_KEYS
        for name in names.split()
    )
    yield '<graph edgedefault="directed">\n'
    with later_section() as edges:
        for batch in batches:
            yield xml_of(_element("node", attributes, id=node) for node, attributes in _nodes(batch))
            edges.write(
                xml_of(
                    _element("edge", _edge(link), source=link.parent_id, target=node_id(link.child.asset))
                    for link in batch.links
                )
            )
        yield from replay(edges)
    yield "</graph>\n</graphml>\n"


def _element(tag: str, attributes: dict[str, Any], **ids: str) -> Element:
    element = Element(tag, ids)
    for name, value in attributes.items():
        SubElement(element, "data", key=name).text = "true" if value is True else str(value)
    return element


def as_prov(batches: Iterable[Batch]) -> Iterator[str]:
    entities, derivations, numbers = JsonMembers(), JsonMembers(), count(1)
    yield '{"prefix": {"pv": "urn:x-provenance:"}, "entity": {'
    with later_section() as later:
        for batch in batches:
            yield entities.pairs((f"pv:{node}", _prefixed(attributes)) for node, attributes in _nodes(batch))
            later.write(
                derivations.pairs((f"_:derivation{next(numbers)}", _derivation(link)) for link in batch.links)
            )
        yield '\n}, "wasDerivedFrom": {'
        yield from replay(later)
    yield "\n}}\n"


def _derivation(link: Link) -> dict[str, Any]:
    return {
        "prov:generatedEntity": f"pv:{node_id(link.child.asset)}",
        "prov:usedEntity": f"pv:{link.parent_id}",
        "prov:type": {"$": _PROV_TYPES[link.relation], "type": "xsd:QName"},
        **_prefixed(_edge(link)),
    }


def _prefixed(attributes: dict[str, Any]) -> dict[str, Any]:
    return {f"{'prov' if name == 'label' else 'pv'}:{name}": value for name, value in attributes.items()}


def _nodes(batch: Batch) -> Iterator[tuple[str, dict[str, Any]]]:
    yield from ((node_id(file.asset), _node(file)) for file in batch.files)
    yield from ((link.parent_id, {"placeholder": True}) for link in batch.links if not link.parent_asset)


def _node(file: File) -> dict[str, Any]:
    names = " ".join(_FILE_ATTRIBUTES.values()).split()
    return known({"label": file.title, **{name: getattr(file, name) for name in names}})


def _edge(link: Link) -> dict[str, Any]:
    """Neither format has ordered lists, so a region is one string."""
    return link.facts | link.place | known({"region": " ".join(map(str, link.region or ()))})
