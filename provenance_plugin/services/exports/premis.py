"""PREMIS 3: an object for each file, and for each link a derivation with its event."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement

from ...display.wording import percent
from ...engine.core.records import Caveat, Relation
from .records import Batch, File, Link, node_id
from .streams import XML_DECLARATION, later_section, replay, xml_of

_ROOT = (
    '<premis xmlns="http://www.loc.gov/premis/v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    ' version="3.0">\n'
)
_EVENT_TYPES = {
    Relation.DERIVATIVE: "creation",
    Relation.IDENTICAL: "replication",
    Relation.COMPONENT: "compiling",
}


def as_premis(batches: Iterable[Batch]) -> Iterator[str]:
    yield XML_DECLARATION + _ROOT
    is_empty = True
    with later_section() as events:
        for batch in batches:
            is_empty = is_empty and not batch.files
            links = _by_event_id(batch.links)
            yield xml_of(_objects(batch, links))
            events.write(xml_of(_event(name, link) for name, link in links.items()))
        if is_empty:  # the schema requires at least one object
            yield xml_of([_bare_object("intellectualEntity", "library")])
        yield from replay(events)
    yield "</premis>\n"


def _by_event_id(links: Iterable[Link]) -> dict[str, Link]:
    """A document can show one picture in several places, and each is an event of its own."""
    named, counts = {}, Counter[str]()
    for link in links:
        name = f"{link.parent_id}-to-{node_id(link.child.asset)}"
        counts[name] += 1
        named[name if counts[name] == 1 else f"{name}-{counts[name]}"] = link
    return named


def _objects(batch: Batch, links: Mapping[str, Link]) -> Iterator[Element]:
    by_child: dict[int, dict[str, Link]] = defaultdict(dict)
    for name, link in links.items():
        by_child[link.child.asset][name] = link
    yield from (_file_object(file, by_child[file.asset]) for file in batch.files)
    yield from (
        _bare_object("representation", link.parent_id) for link in batch.links if not link.parent_asset
    )


def _bare_object(category: str, name: str) -> Element:
    element = Element("object", {"xsi:type": category})
    _identifier(element, "object", name)
    return element


def _file_object(file: File, links: Mapping[str, Link]) -> Element:
    element = _bare_object("file", node_id(file.asset))
    _leaves(
        SubElement(element, "significantProperties"),
        significantPropertiesType="family",
        significantPropertiesValue=str(file.family),
    )
    characteristics = SubElement(element, "objectCharacteristics")
    _leaves(
        SubElement(characteristics, "fixity"), messageDigestAlgorithm="SHA-256", messageDigest=file.sha256
    )
    if file.bytes is not None:
        _leaves(characteristics, size=str(file.bytes))
    designation = SubElement(SubElement(characteristics, "format"), "formatDesignation")
    _leaves(designation, formatName=file.format)
    _leaves(element, originalName=file.path)
    for event, link in links.items():
        relationship = SubElement(element, "relationship")
        _leaves(relationship, relationshipType="derivation", relationshipSubType="has source")
        _identifier(relationship, "relatedObject", link.parent_id)
        _identifier(relationship, "relatedEvent", event)
    return element


def _event(name: str, link: Link) -> Element:
    event = Element("event")
    _identifier(event, "event", name)
    # Pixels do not tell when a file was made: only that it existed by the time that we first saw it.
    _leaves(
        event, eventType=_EVENT_TYPES[link.relation], eventDateTime=f"../{link.child.first_seen_at.date()}"
    )
    _leaves(SubElement(event, "eventDetailInformation"), eventDetail=" ".join(_details(link)))
    for role, end in {"source": link.parent_id, "outcome": node_id(link.child.asset)}.items():
        _leaves(_identifier(event, "linkingObject", end), linkingObjectRole=role)
    return event


def _details(link: Link) -> Iterator[str]:
    if link.by_person:
        yield f"Set by a person, {link.user}." if link.user else "Set by a person."
    elif link.identical:
        yield f"Found by Provenance to have the same {link.identical}."
    elif link.confidence is None:
        yield "Inferred by Provenance."
    else:
        yield f"Inferred by Provenance, {percent(link.confidence)} sure."
    if link.caveat == Caveat.SECOND_SHOT:
        yield "Copy or second shot."
    if link.caveat == Caveat.DIRECTION:
        yield "Either may have come first."
    if link.edits:
        yield f"{link.edits[0].upper()}{link.edits[1:]}."
    if link.page is not None:
        yield f"On page {link.page}."
    if link.seconds is not None:
        yield f"At {link.seconds} seconds."
    if link.region:
        yield f"Region (left, top, right, bottom): {', '.join(map(str, link.region))}."


def _identifier(parent: Element, kind: str, value: str) -> Element:
    element = SubElement(parent, f"{kind}Identifier")
    _leaves(element, **{f"{kind}IdentifierType": "local", f"{kind}IdentifierValue": value})
    return element


def _leaves(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text
