"""Reads collections and manifests of the IIIF Presentation API, in versions 2 and 3."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from .entries import as_text
from .web_client import FetchFailed, host_of, resolve

Node = dict[str, Any]
_LONGEST_LABEL = 400
_MEMBERS = ("items", "members", "collections", "manifests")
_PAGES = ("first", "next")


@dataclass(frozen=True)
class Image:
    identity: str  # its image service if it has one, which is the same at every size
    urls: tuple[str, ...]  # the fullest first
    title: str
    homepage: str


@dataclass(frozen=True)
class Document:
    links: list[str] = field(default_factory=list)  # a collection's members, and its further pages
    images: list[Image] = field(default_factory=list)


def read_document(data: bytes, url: str) -> Document:
    """Raises `FetchFailed` for anything else, so that an error page never passes for an empty manifest."""
    try:
        for root in _nodes(json.loads(data))[:1]:
            if _type(root) == "Collection" and root.keys() & {*_MEMBERS, *_PAGES}:
                return Document(links=[resolve(url, link) for link in _links(root) if link])
            if _type(root) == "Manifest" and root.keys() & {"items", "sequences"}:
                return Document(images=list(_images(root, url)))
    except ValueError, RecursionError:
        pass
    raise FetchFailed(_("it is not a IIIF collection or manifest"))


def _links(collection: Node) -> Iterator[str]:
    for member in _children(collection, *_MEMBERS):
        if _type(member) == "Collection" and _children(member, *_MEMBERS):  # It is embedded.
            yield from _links(member)
        else:
            yield _id(member)
    yield from map(_id, _children(collection, *_PAGES))


def _images(manifest: Node, base: str) -> Iterator[Image]:
    homepage = next(filter(host_of, map(_id, _children(manifest, "homepage", "related"))), "")
    canvases = _children(manifest, "items") + _descendants(manifest, "sequences", "canvases")
    for canvas in canvases:
        labels = [_label(manifest.get("label")), _label(canvas.get("label")) if len(canvases) > 1 else ""]
        title = ", ".join(filter(None, labels))
        for body in _descendants(canvas, "items", "items", "body") + _descendants(
            canvas, "images", "resource"
        ):
            for resource in _resources(body):
                services = [service for service in _children(resource, "service") if _whole_image(service)]
                urls = [
                    resolve(base, url) for url in (*map(_whole_image, services[:1]), _id(resource)) if url
                ]
                if urls:
                    identity = resolve(base, _service_id(services[0])) if services else urls[0]
                    yield Image(identity, tuple(dict.fromkeys(urls)), title, homepage)


def _resources(body: Node) -> Iterator[Node]:
    """Each option of a choice, such as an X-ray, is an image of its own. A region stands for its whole."""
    if _type(body) in ("Choice", "SpecificResource"):
        for part in _children(body, "default", "item", "items", "source", "full"):
            yield from _resources(part)
    elif _type(body) == "Image" or str(body.get("format")).startswith("image/"):
        yield body


def _whole_image(service: Node) -> str:
    """Empty for a service of another kind. Each version of the Image API spells the request differently."""
    marks = f"{_type(service)} {service.get('@context')} {service.get('profile')}"
    for names, request in (
        (("ImageService3", "/image/3"), "full/max/0/default.jpg"),
        (("ImageService2", "/image/2"), "full/full/0/default.jpg"),
        (("ImageService1", "/image/1", "/image-api/"), "full/full/0/native.jpg"),
    ):
        if _id(service) and any(name in marks for name in names):
            return f"{_service_id(service)}/{request}"
    return ""


def _service_id(service: Node) -> str:
    return _id(service).removesuffix("/info.json").rstrip("/")


def _nodes(value: object) -> list[Node]:
    """JSON-LD lets one value stand for a list, and an address for the thing that it names."""
    items = value if isinstance(value, list) else [value]
    return [{"id": item} if isinstance(item, str) else item for item in items if isinstance(item, str | dict)]


def _children(node: Node, *keys: str) -> list[Node]:
    return [child for key in keys for child in _nodes(node.get(key))]


def _descendants(node: Node, *path: str) -> list[Node]:
    nodes = [node]
    for key in path:
        nodes = [child for parent in nodes for child in _children(parent, key)]
    return nodes


def _id(node: Node) -> str:
    value = node.get("id") or node.get("@id")
    return as_text(value.strip()) if isinstance(value, str) else ""


def _type(node: Node) -> str:
    """Without version 2's prefix, such as `sc:`."""
    return str(node.get("type") or node.get("@type")).rpartition(":")[2]


def _label(value: object) -> str:
    """Of several languages, the first."""
    if isinstance(value, dict):
        return _label(value.get("@value") or [*value.values()])
    if isinstance(value, list):
        return next(filter(None, map(_label, value)), "")
    return as_text(value.strip()[:_LONGEST_LABEL]) if isinstance(value, str) else ""
