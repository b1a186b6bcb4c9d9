"""Reads what one viewer may export. It takes no lock, which could hold up uploads."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from ...engine.core.records import Declaration, Digest, Verdict
from ...engine.result import Analysis, as_json
from ...models import Asset, Content, Match, Standing
from ...models.chunks import in_chunks
from ..forests import neighbours_of
from ..visibility import AssetVisibility, Visible

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class File:
    asset: int
    source: str
    object_id: str
    path: str
    title: str
    sha256: Digest
    format: str
    creator: str
    notice: str
    first_seen_at: datetime


@dataclass(frozen=True)
class Link:
    child: File
    parent: File | None  # None for one that is hidden, deleted or replaced
    relation: str  # "derivative", "identical" or "component"
    confidence: float | None = None
    edits: str = ""


@dataclass(frozen=True)
class Collection:
    result: dict[str, Any]  # the JSON form, in which rows that share a stored file are one path
    files: list[File]

    def images(self) -> dict[str, dict[str, Any]]:
        return {image["path"]: image for image in self.result["images"]}

    def links(self) -> Iterator[Link]:
        images, by_path = self.images(), {file.path: file for file in reversed(self.files)}
        for file in self.files:
            image = images[file.path]
            if file is not by_path[file.path]:
                yield Link(file, by_path[file.path], "identical", 1.0)
            elif image["parent"]:
                relation = "derivative" if "explanation" in image else "identical"
                yield Link(
                    file,
                    by_path[image["parent"]],
                    relation,
                    image.get("confidence"),
                    image.get("explanation", ""),
                )
            elif image.get("parent_unavailable"):
                yield Link(file, None, "derivative")
        for match in self.result["matches"]:
            if match["relation"] == "component":
                yield Link(by_path[match["b"]], by_path[match["a"]], "component", match["score"])


def xml_text(text: str) -> str:
    """XML has no way at all to write most control characters."""
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)


def collect(visibility: AssetVisibility, family_id: int | None = None) -> Collection:
    """A family comes with the donors of its composites."""
    contents, assets = Content.objects.all(), Asset.objects.all()
    matches = Match.objects.all()
    if family_id is None:
        placements = contents.placements()  # one query, so that the forests are whole
    else:
        family = contents.filter(family=family_id)
        members = family.placements()
        placements = neighbours_of(family) | members
        donors = [part.donor for place in members.values() for part in place.components]
        contents = contents.filter(digest__in=[*members, *donors])
        assets, matches = assets.filter(content__in=contents), matches.filter(a__in=family.values("pk"))

    files, skipped = [], {}
    digests: dict[str, Digest] = {}
    ids: dict[int, Digest] = {}
    declarations = {}
    for visible in _visible(assets, visibility):
        asset, content = visible.asset, visible.asset.content
        if content is None and asset.standing == Standing.SKIPPED:
            skipped[asset.name] = asset.reason
        elif content and content.digest in placements:
            path = asset.name
            if digests.setdefault(path, content.digest) != content.digest:  # one name in two storages
                path = f"{asset.name} ({asset.source} {asset.object_id})"
                digests[path] = content.digest
            ids[content.pk] = content.digest
            if any(content.declaration):
                declarations[content.digest] = Declaration.from_json(content.declaration)
            described = content.digest, content.format, content.creator, content.notice, asset.first_seen_at
            files.append(File(asset.pk, asset.source, asset.object_id, path, visible.title, *described))
    verdicts = (
        Verdict(ids[a], ids[b], derivative, same_scene)
        for a, b, derivative, same_scene in matches.values_list("a", "b", "derivative", "same_scene")
        if a in ids and b in ids
    )
    return Collection(as_json(Analysis(digests, placements, verdicts, skipped, declarations)), files)


def _visible(assets: QuerySet[Asset], visibility: AssetVisibility) -> Iterator[Visible]:
    for chunk in in_chunks(assets.select_related("content").defer("content__lineage")):
        yield from visibility.among(list(chunk)).values()
