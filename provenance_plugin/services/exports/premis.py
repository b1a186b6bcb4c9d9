"""PREMIS 3: an object for each file, and for each link a derivation with its event."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...display.wording import percent
from .collection import Collection, File, Link, xml_text

_ROOT = {
    "xmlns": "http://www.loc.gov/premis/v3",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "version": "3.0",
}
_EVENT_TYPES = {"derivative": "creation", "identical": "replication", "component": "compiling"}


def as_premis(collection: Collection) -> str:
    root, links = Element("premis", _ROOT), list(collection.links())
    by_child = defaultdict(list)
    for link in links:
        by_child[link.child.asset].append(link)
    for file in collection.files:
        _object(root, file, by_child[file.asset])
    for link in links:
        if link.parent is None:
            placeholder = SubElement(root, "object", {"xsi:type": "representation"})
            _identifier(placeholder, "object", _parent_id(link))
    for link in links:
        _event(root, link)
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True).decode() + "\n"


def _object(root: Element, file: File, links: list[Link]) -> None:
    element = SubElement(root, "object", {"xsi:type": "file"})
    _identifier(element, "object", f"asset-{file.asset}")
    characteristics = SubElement(element, "objectCharacteristics")
    _leaves(
        SubElement(characteristics, "fixity"), messageDigestAlgorithm="SHA-256", messageDigest=file.sha256
    )
    designation = SubElement(SubElement(characteristics, "format"), "formatDesignation")
    _leaves(designation, formatName=file.format)
    _leaves(element, originalName=file.path)
    for link in links:
        relationship = SubElement(element, "relationship")
        _leaves(relationship, relationshipType="derivation", relationshipSubType="has source")
        _identifier(relationship, "relatedObject", _parent_id(link))
        _identifier(relationship, "relatedEvent", _event_id(link))


def _event(root: Element, link: Link) -> None:
    event = SubElement(root, "event")
    _identifier(event, "event", _event_id(link))
    # Pixels do not tell when a file was made: only that it existed by the time that we first saw it.
    _leaves(
        event, eventType=_EVENT_TYPES[link.relation], eventDateTime=f"../{link.child.first_seen_at.date()}"
    )
    sureness = "" if link.confidence is None else f", {percent(link.confidence)} sure"
    detail = f"Inferred by Provenance{sureness}. {link.edits[:1].upper()}{link.edits[1:]}".strip()
    _leaves(SubElement(event, "eventDetailInformation"), eventDetail=detail)
    for role, name in {"source": _parent_id(link), "outcome": f"asset-{link.child.asset}"}.items():
        _leaves(_identifier(event, "linkingObject", name), linkingObjectRole=role)


def _parent_id(link: Link) -> str:
    return f"asset-{link.parent.asset}" if link.parent else f"unavailable-{link.child.asset}"


def _event_id(link: Link) -> str:
    return f"{_parent_id(link)}-to-asset-{link.child.asset}"


def _identifier(parent: Element, kind: str, value: str) -> Element:
    element = SubElement(parent, f"{kind}Identifier")
    _leaves(element, **{f"{kind}IdentifierType": "local", f"{kind}IdentifierValue": value})
    return element


def _leaves(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = xml_text(text)
