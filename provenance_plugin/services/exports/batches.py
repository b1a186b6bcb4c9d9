"""Turns stored forests into the files and links of an export, by way of the JSON form."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...engine.core.kinship import Placements, head_of
from ...engine.core.records import Caveat, CorrectionKind, Declaration, Digest, Picture, Relation, Verdict
from ...engine.result import Analysis, as_json
from ...models import Correction, Standing
from ..corrections import State, visible_corrections
from ..visibility import AssetVisibility, Visible
from .records import Batch, File, Link

_LINKING = (CorrectionKind.PARENT, CorrectionKind.TOGETHER)
Entry = dict[str, Any]  # of one of the JSON form's lists


@dataclass(frozen=True)
class Batcher:
    visibility: AssetVisibility
    first_of_shared_names: Mapping[str, int]
    tree_numbers: Iterator[int]

    def batch(
        self,
        seen: Sequence[Visible],
        own: Collection[int],
        placements: Placements,
        verdicts: Sequence[Verdict],
    ) -> Batch:
        """Of the assets whose ids are in `own`. The rest of `seen` is there to be referred to."""
        analysed = [visible for visible in seen if visible.asset.content]
        # Rows that share a stored file are one path, which the first of them stands for.
        by_path = {self._path(visible): visible for visible in reversed(analysed)}
        contents = {visible.content.digest: visible.content for visible in analysed}
        result = as_json(
            Analysis(
                digests={path: visible.content.digest for path, visible in by_path.items()},
                placements=placements,
                verdicts=verdicts,
                skipped={
                    visible.asset.name: visible.asset.reason
                    for visible in seen
                    if not visible.asset.content and visible.asset.standing == Standing.SKIPPED
                },
                declarations={
                    digest: Declaration.from_json(content.declaration) for digest, content in contents.items()
                },
                pictures={
                    digest: Picture(content.file_info(), (content.width, content.height), b"", b"")
                    for digest, content in contents.items()
                },
                sidecars={path: visible.asset.sidecar_credit for path, visible in by_path.items()},
            )
        )
        images = {image["path"]: image for image in result["images"]}
        paths = {path for path, visible in by_path.items() if visible.asset.pk in own}
        for name, key in (("images", "path"), ("matches", "b"), ("rejected", "b")):
            result[name] = [entry for entry in result[name] if entry[key] in paths]
        self._renumber(result["images"], by_path)
        self._attribute(result["images"], by_path, placements)

        files = [
            _file(visible, images[self._path(visible)]) for visible in analysed if visible.asset.pk in own
        ]
        by_asset = {file.asset: file for file in files}
        links = [link for file in files if (link := _descent(file, images[file.path], by_path))]
        links += [
            _use(by_asset[by_path[match["b"]].asset.pk], match, by_path[match["a"]])
            for match in result["matches"]
            if match["relation"] == Relation.COMPONENT
        ]
        return Batch(files, links, result)

    def _path(self, visible: Visible) -> str:
        asset = visible.asset
        if self.first_of_shared_names.get(asset.name, asset.content_id) == asset.content_id:
            return asset.name
        return f"{asset.name} ({asset.source} {asset.object_id})"

    def _renumber(self, images: Sequence[Entry], by_path: Mapping[str, Visible]) -> None:
        """The JSON form counts families and trees from 1 in every batch."""
        families: dict[int, int] = {}
        trees: dict[int, int] = {}
        for image in images:
            visible = by_path[image["path"]]
            image["family"] = families.setdefault(
                image["family"], visible.content.family_id or -visible.asset.pk
            )
            if image["tree"] not in trees:
                trees[image["tree"]] = next(self.tree_numbers)
            image["tree"] = trees[image["tree"]]

    def _attribute(
        self, images: Sequence[Entry], by_path: Mapping[str, Visible], placements: Placements
    ) -> None:
        """Says who asserted each link to a parent."""

        def heads(*digests: Digest) -> frozenset[Digest]:
            return frozenset(head_of(digest, placements) for digest in digests if digest in placements)

        made = list(Correction.objects.filter(b__in=placements, kind__in=_LINKING, undone_at=None))
        joined = {heads(correction.a, correction.b) for correction in made}
        users = {
            heads(shown.correction.a, shown.correction.b): shown.correction.by
            for shown in visible_corrections(made, self.visibility).values()
            if shown.state == State.IN_FORCE and shown.correction.by
        }
        for image in images:
            if not image["parent"] and not image.get("parent_unavailable"):
                continue
            digest = by_path[image["path"]].content.digest
            place = placements[head_of(digest, placements)]
            ends = heads(digest, place.parent or "")
            by_person = place.decided or place.caveat == Caveat.JOINED_BY_HAND or ends in joined
            image["asserted_by"] = "person" if by_person and "identical" not in image else "provenance"
            if image["asserted_by"] == "person" and ends in users:
                image["asserted_by_user"] = users[ends]


def _file(visible: Visible, image: Entry) -> File:
    asset, content, credit = visible.asset, visible.content, visible.credit
    return File(
        asset=asset.pk,
        source=asset.source,
        object_id=asset.object_id,
        path=image["path"],
        title=visible.title,
        sha256=content.digest,
        family=image["family"],
        tree=image["tree"],
        bytes=content.length,
        width=content.width,
        height=content.height,
        format=content.format,
        bit_depth=content.bit_depth,
        creator=credit.creator,
        copyright=credit.notice,
        credit_line=credit.credit_line,
        usage_terms=credit.usage_terms,
        first_seen_at=asset.first_seen_at,
    )


def _descent(file: File, image: Entry, by_path: Mapping[str, Visible]) -> Link | None:
    if (first := by_path[file.path].asset.pk) != file.asset:
        return Link(file, first, file.path, Relation.IDENTICAL, 1.0, identical="bytes")
    if "asserted_by" not in image:
        return None
    by_person = image["asserted_by"] == "person"
    return Link(
        file,
        by_path[image["parent"]].asset.pk if image["parent"] else None,
        image["parent"],
        Relation.IDENTICAL if "identical" in image else Relation.DERIVATIVE,
        confidence=None if by_person else image.get("confidence"),
        edits=image.get("explanation", ""),
        caveat=image.get("caveat"),
        identical=image.get("identical"),
        by_person=by_person,
        user=image.get("asserted_by_user", ""),
    )


def _use(file: File, match: Entry, donor: Visible) -> Link:
    place: Entry = {name: match.get(name) for name in ("page", "seconds", "region")}
    return Link(file, donor.asset.pk, match["a"], Relation.COMPONENT, match["score"], **place)
