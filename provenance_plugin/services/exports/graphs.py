"""GraphML, and W3C PROV as PROV-JSON."""

import io
import json
from collections import defaultdict
from typing import Any

from .collection import Collection, File, Link, xml_text

_PROV_TYPES = {"derivative": "prov:Revision", "identical": "pv:Identical", "component": "prov:Quotation"}


def _node(file: File) -> str:
    return f"asset-{file.asset}"


def _parent_node(link: Link) -> str:
    return _node(link.parent) if link.parent else f"unavailable-{link.child.asset}"


def _attributes(collection: Collection) -> dict[str, dict[str, Any]]:
    images = collection.images()
    return {
        _node(file): {
            "label": file.title,
            "path": file.path,
            "source": file.source,
            "object_id": file.object_id,
            "sha256": file.sha256,
            "creator": file.creator,
            "copyright": file.notice,
            "family": images[file.path]["family"],
            "tree": images[file.path]["tree"],
        }
        for file in collection.files
    }


def _facts(link: Link) -> dict[str, Any]:
    facts = {"relation": link.relation, "confidence": link.confidence, "edits": link.edits}
    return {name: value for name, value in facts.items() if value not in (None, "")}


def as_graphml(collection: Collection) -> str:
    import networkx as nx  # slow to import

    graph = nx.DiGraph()
    for node, attributes in _attributes(collection).items():
        graph.add_node(
            node, **{name: xml_text(v) if isinstance(v, str) else v for name, v in attributes.items()}
        )
    for link in collection.links():
        if link.parent is None:
            graph.add_node(_parent_node(link), placeholder=True)
        graph.add_edge(_parent_node(link), _node(link.child), **_facts(link))
    document = io.BytesIO()
    nx.write_graphml_xml(graph, document, named_key_ids=True)
    return document.getvalue().decode()


def as_prov(collection: Collection) -> str:
    document: dict[str, dict[str, Any]] = defaultdict(dict, prefix={"pv": "urn:x-provenance:"})
    for node, attributes in _attributes(collection).items():
        label = attributes.pop("label")
        document["entity"][f"pv:{node}"] = {"prov:label": label, **_prefixed(attributes)}
    for number, link in enumerate(collection.links(), 1):
        parent = f"pv:{_parent_node(link)}"
        document["entity"].setdefault(parent, {"pv:placeholder": True})
        document["wasDerivedFrom"][f"_:derivation{number}"] = {
            "prov:generatedEntity": f"pv:{_node(link.child)}",
            "prov:usedEntity": parent,
            "prov:type": {"$": _PROV_TYPES[link.relation], "type": "xsd:QName"},
            **_prefixed(_facts(link)),
        }
    return json.dumps(document, indent=1) + "\n"


def _prefixed(attributes: dict[str, Any]) -> dict[str, Any]:
    return {f"pv:{name}": value for name, value in attributes.items() if value != ""}
