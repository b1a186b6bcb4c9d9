"""Decodes one tree from a method's scores, what its files declare, and what people have decided."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core.records import Caveat, CorrectionKind, CorrectionRule, Digest, Picture, Placement, Verdict
from ..evidence.pair import directions_of
from ..networks.lineage import SCORE_LIMIT
from ..retrieval.candidates import LARGEST_SMALL_TREE
from .arborescence import best_parents, marginals
from .declared import with_declarations
from .edits import describe_edits
from .facts import steps_of, with_facts
from .methods.base import Edge, Method, TreeScores
from .odds import head_start

_WORTH_NAMING = 0.01  # the least probability of a runner-up
_COULD_BE_REVERSED = 0.2
_UNMEASURED = -SCORE_LIMIT  # the score of an edge with no evidence: the least that the network gives
_LAST_RESORT = 3.0  # in log-odds; enough to lose every tie
_SIZE_PRIOR = 0.5  # in log-odds, each way; too little for a confident edge


def measured_edges(tree: Sequence[Picture], verdicts: Sequence[Verdict]) -> dict[Edge, np.ndarray]:
    """Each edge's evidence."""
    number = {picture.digest: index for index, picture in enumerate(tree)}
    evidence = {}
    for verdict in verdicts:
        a, b = number[verdict.a], number[verdict.b]
        if verdict.evidence:
            (evidence[a, b], _), (evidence[b, a], _) = directions_of(verdict)
    return evidence


def grow_tree(
    method: Method,
    family: Digest,
    tree: Sequence[Picture],
    verdicts: Sequence[Verdict],
    corrections: Sequence[CorrectionRule],
    declared: dict[Digest, list[Digest]],
) -> Iterator[Placement]:
    """A placement for each picture, in order. `verdicts` and `corrections` are those inside the tree."""
    steps = steps_of(tree, verdicts)
    unclear = {frozenset((v.a, v.b)) for v in verdicts if v.facts.capture_unclear}
    scores = _with_unmeasured_edges(method.score(tree, measured_edges(tree, verdicts)), tree, verdicts)
    if scores.calibrated:
        scores = with_facts(with_declarations(_with_prolific_parents(scores), tree, declared), steps)
    detected = np.isfinite(scores.edges)
    scores = _constrained(scores, tree, corrections)
    parents = best_parents(scores.edges, scores.roots)
    chances, root_chances = _chances(scores)
    root = tree[parents.index(None)].digest
    decided = {c.b for c in corrections if c.kind in (CorrectionKind.ORIGINAL, CorrectionKind.PARENT)}

    for child, (picture, parent) in enumerate(zip(tree, parents, strict=True)):
        place = Placement(family, root, has_children=child in parents, decided=picture.digest in decided)
        if parent is not None and not detected[parent, child]:
            yield replace(place, parent=tree[parent].digest, caveat=Caveat.JOINED_BY_HAND)
            continue
        confidence = root_chances[child]
        if parent is not None:
            edge = parent, child
            place = replace(place, parent=tree[parent].digest)
            if edge in steps:
                place = replace(place, edits=describe_edits(steps[edge], scores.edit_kinds.get(edge, ())))
            lineal = 1.0 if place.decided else scores.lineal.get(edge, 1.0)
            confidence = chances[edge] * lineal
            if frozenset((place.parent, picture.digest)) in unclear and not place.decided:
                place = replace(place, caveat=Caveat.SECOND_SHOT)
            elif scores.calibrated and lineal < 0.5:
                place = replace(place, caveat=Caveat.SIBLINGS)
            elif scores.calibrated and chances[child, parent] > _COULD_BE_REVERSED:
                place = replace(place, caveat=Caveat.DIRECTION)
        if scores.calibrated and detected[:, child].any():
            rivals = np.where(detected[:, child], chances[:, child], 0)
            rival = next(other for other in np.argsort(-rivals, kind="stable") if other != parent)
            runner_up = tree[rival].digest if rivals[rival] >= _WORTH_NAMING else None
            place = replace(place, confidence=float(confidence), runner_up=runner_up)
        yield place


def _with_unmeasured_edges(
    scores: TreeScores, tree: Sequence[Picture], verdicts: Sequence[Verdict]
) -> TreeScores:
    """Copies whose own pixels could not be compared, such as videos. The larger probably came first."""
    number = {picture.digest: index for index, picture in enumerate(tree)}
    edges = scores.edges.copy()
    for verdict in verdicts:
        if not verdict.evidence and verdict.derivative > 0.5:
            a, b = number[verdict.a], number[verdict.b]
            lean = _SIZE_PRIOR * np.tanh(_fullness(tree[a]) - _fullness(tree[b]))
            edges[a, b], edges[b, a] = _UNMEASURED + lean, _UNMEASURED - lean
    return replace(scores, edges=edges)


def _fullness(picture: Picture) -> float:
    """Mostly its pixels. Its bytes break a tie, so that a trimmed video hangs under the longer one."""
    return 0.3 * math.log(math.prod(picture.size)) + 0.03 * math.log(picture.file.length or 1)


def _with_prolific_parents(scores: TreeScores) -> TreeScores:
    """Among hundreds of files, some sibling always looks like a parent. It seldom has other children."""
    if len(scores.roots) <= LARGEST_SMALL_TREE:  # The network knows how those branch.
        return scores
    is_best = np.arange(len(scores.roots))[:, None] == scores.edges.argmax(0)
    return replace(scores, edges=scores.edges + head_start(is_best.sum(1, keepdims=True) - is_best))


def _chances(scores: TreeScores) -> tuple[np.ndarray, np.ndarray]:
    """Of each edge and root. They fall where the members disagree, as they do on unfamiliar material."""
    opinions = [(scores.edges + edges, scores.roots + roots) for edges, roots in [(0, 0), *scores.dissent]]
    of_edges, of_roots = (
        np.minimum(chances[0], chances[1:].mean(0)) if scores.dissent else chances[0]
        for chances in marginals(*map(np.stack, zip(*opinions, strict=True)))
    )
    return of_edges, of_roots


def _constrained(
    scores: TreeScores, tree: Sequence[Picture], corrections: Sequence[CorrectionRule]
) -> TreeScores:
    number = {picture.digest: index for index, picture in enumerate(tree)}
    rules = [(correction.kind, number[correction.a], number[correction.b]) for correction in corrections]
    edges, roots = scores.edges.copy(), scores.roots.copy()
    # A file that matches nothing in its tree must not become the root by chance.
    if (matched := np.isfinite(edges).any(0) | np.isfinite(edges).any(1)).any():
        roots[~matched] = roots[matched].max() - _LAST_RESORT
    # Opening every edge at a decided file guarantees that some tree meets all the corrections.
    for _, a, b in rules:
        for line in (edges[a], edges[b], edges[:, a], edges[:, b]):
            np.maximum(line, _UNMEASURED - _LAST_RESORT, out=line)
        edges[[a, b], [b, a]] = np.maximum(edges[[a, b], [b, a]], _UNMEASURED)
    np.fill_diagonal(edges, -np.inf)
    for kind, a, b in rules:
        others = np.arange(len(tree)) != a
        if kind == CorrectionKind.ORIGINAL:
            roots[others] = -np.inf
        elif kind == CorrectionKind.PARENT:
            roots[b] = edges[others, b] = -np.inf
    return replace(scores, edges=edges, roots=roots)
