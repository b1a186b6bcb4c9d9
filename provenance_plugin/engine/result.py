"""The JSON form of an analysis, as docs/json.md describes it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .core.declarations import Declared, resolve
from .core.records import (
    Caveat,
    Component,
    Credit,
    Declaration,
    Digest,
    Picture,
    Placement,
    Relation,
    Verdict,
)
from .core.wording import edits_in_words

NEAR_MISS = 0.001


@dataclass(frozen=True)
class Analysis:
    digests: Mapping[str, Digest]  # by path
    placements: Mapping[Digest, Placement]
    verdicts: Iterable[Verdict]
    skipped: Mapping[str, str]  # reasons, by path
    declarations: Mapping[Digest, Declaration]
    pictures: Mapping[Digest, Picture] = field(
        default_factory=dict
    )  # the whole ones; previews are not needed
    sidecars: Mapping[str, Credit] = field(default_factory=dict)  # by path


def as_json(analysis: Analysis) -> dict[str, Any]:
    stacks = _stacks(analysis)
    heads = {digest: paths[0] for digest, paths in stacks.items()}
    paths_of = {
        digest: heads[analysis.placements[digest].stand_in or digest] for digest in analysis.digests.values()
    }
    declared = resolve(analysis.declarations)

    images, matches, rejected = [], [], []
    families: dict[Digest, int] = {}
    trees: dict[Digest, int] = {}
    for digest, (head, *twins) in stacks.items():
        place = analysis.placements[digest]
        ids = {
            "family": families.setdefault(place.family, len(families) + 1),
            "tree": trees.setdefault(place.root, len(trees) + 1),
        }
        lineage = _lineage(place, heads) | _declared(place, declared.get(digest), paths_of)
        images.append({"path": head, **ids, **lineage, **_facts(analysis, head)})
        matches += [_use(heads[use.donor], head, use) for use in place.components if use.donor in heads]
        first_paths = {analysis.digests[head]: head}
        for twin in twins:
            first = first_paths.setdefault(analysis.digests[twin], twin)
            link = _same_bytes(first) if first != twin else _same_pixels(analysis, head, twin)
            images.append({"path": twin, **ids, **link, **_facts(analysis, twin)})
            same = {"relation": Relation.IDENTICAL, "score": 1.0, "identical": link["identical"]}
            matches.append({"a": link["parent"], "b": twin, **same})

    for (first, second), verdict in _best_between_stacks(analysis).items():
        if first not in heads or second not in heads:
            continue
        pair = dict(zip("ab", sorted((heads[first], heads[second])), strict=True))
        ours, theirs = analysis.placements[first], analysis.placements[second]
        if {first, second} & {part.donor for part in ours.components + theirs.components}:
            continue
        if ours.root == theirs.root:
            # Other links can put a doubtful pair in one tree, as "copy or second shot".
            child = ours if ours.parent == second else theirs if theirs.parent == first else None
            if verdict.derivative > 0.5 or (child and child.caveat == Caveat.SECOND_SHOT):
                matches.append(
                    {**pair, "relation": Relation.DERIVATIVE, "score": round(verdict.derivative, 6)}
                )
        elif ours.family == theirs.family and verdict.related and verdict.same_scene >= verdict.derivative:
            score = round(verdict.derivative + verdict.same_scene, 6)
            matches.append({**pair, "relation": Relation.SAME_SCENE, "score": score})
        elif verdict.derivative >= NEAR_MISS:
            rejected.append({**pair, "score": round(verdict.derivative, 6)})

    return {
        "images": sorted(images, key=lambda image: image["path"]),
        "matches": sorted(matches, key=lambda match: (match["a"], match["b"])),
        "rejected": sorted(rejected, key=lambda match: (match["a"], match["b"])),
        "skipped": [{"path": path, "reason": reason} for path, reason in sorted(analysis.skipped.items())],
    }


def _stacks(analysis: Analysis) -> dict[Digest, list[str]]:
    """The paths of the files with the same pixels, by their stand-in, whose own paths come first."""
    stacks: dict[Digest, list[str]] = defaultdict(list)
    for path, digest in sorted(analysis.digests.items()):
        stacks[analysis.placements[digest].stand_in or digest].append(path)
    for stand_in, paths in stacks.items():
        paths.sort(key=lambda path: analysis.digests[path] != stand_in)
    return stacks


def _same_bytes(first: str) -> dict[str, Any]:
    return {"parent": first, "confidence": 1.0, "edits": [], "identical": "bytes"}


def _same_pixels(analysis: Analysis, head: str, twin: str) -> dict[str, Any]:
    place = analysis.placements[analysis.digests[twin]]
    is_ordered = place.follows_stand_in and place.stand_in == analysis.digests[head]
    order = {"confidence": 1.0} if is_ordered else {"confidence": 0.5, "caveat": Caveat.DIRECTION}
    return {"parent": head, **order, "edits": [], "identical": "pixels"}


def _facts(analysis: Analysis, path: str) -> dict[str, Any]:
    if not (picture := analysis.pictures.get(analysis.digests[path])):
        return {}
    file, (width, height) = picture.file.beside(analysis.sidecars.get(path)), picture.size
    return {
        "bytes": file.length,
        "width": width,
        "height": height,
        "format": file.encoding.format,
        "bit_depth": file.encoding.bit_depth,
        "credit": file.credit.stated(),
    }


def _use(donor: str, host: str, use: Component) -> dict[str, Any]:
    place = {
        name: value for name, value in (("page", use.page), ("seconds", use.seconds)) if value is not None
    }
    score = round(use.score, 6)
    return {
        "a": donor,
        "b": host,
        "relation": Relation.COMPONENT,
        "score": score,
        "region": list(use.region),
        **place,
    }


def _lineage(place: Placement, heads: Mapping[Digest, str]) -> dict[str, Any]:
    if place.lacks_original or (place.parent and place.parent not in heads):
        return {"parent": None, "parent_unavailable": True}
    if place.parent is None:
        return {"parent": None}
    return {
        "parent": heads[place.parent],
        **({} if place.confidence is None else {"confidence": round(place.confidence, 4)}),
        "runner_up": heads.get(place.runner_up or ""),
        "edits": [edit.kind for edit in place.edits],
        "explanation": edits_in_words(place.edits),
        "caveat": place.caveat,
        "decided": place.decided,
    }


def _declared(place: Placement, anywhere: Declared | None, paths: Mapping[Digest, str]) -> dict[str, Any]:
    """A parent that is declared outside the family is a conflict too, unless it is a donor."""
    fields: dict[str, Any] = {}
    parents = [place.declared_parent] if place.declared_parent else anywhere.parents if anywhere else []
    if named := sorted(paths[digest] for digest in parents if digest in paths):
        is_stranger = not place.declared_parent and not any(
            part.donor in parents for part in place.components
        )
        fields["declared"] = {"parent": named[0], "conflict": place.declaration_conflicts or is_stranger}
    if anywhere and (named := sorted({paths[digest] for digest in anywhere.parts if digest in paths})):
        fields["declared_components"] = named
    return fields


def _best_between_stacks(analysis: Analysis) -> dict[tuple[Digest, Digest], Verdict]:
    """Verdicts on parts are left out, but for what they showed of a file and its parent."""
    placements = analysis.placements
    by_parts = [
        Verdict(digest, place.parent, place.score_of_parts, same_scene=0)
        for digest, place in placements.items()
        if place.parent and place.score_of_parts
    ]
    best = {}
    for verdict in sorted([*analysis.verdicts, *by_parts], key=lambda verdict: verdict.derivative):
        if verdict.a in placements and verdict.b in placements:
            a, b = sorted(placements[side].stand_in or side for side in (verdict.a, verdict.b))
            if a != b:
                best[a, b] = verdict
    return best
