"""From stored verdicts and corrections to forests. The order of the verdicts never matters."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import networkx as nx

from ..core.kinship import ancestors_of
from ..core.records import Component, CorrectionRule, Digest, Picture, Placement, Verdict
from .composites import find_components
from .corrections import consistent_subset
from .declared import declared_parents
from .groups import (
    Group,
    by_group,
    families_and_trees,
    regroup,
    tree_bonds,
)
from .methods.base import Method
from .separations import apply_separations
from .tree import grow_tree


def rebuild_forests(
    method: Callable[[], Method],
    members: Sequence[Picture],
    verdicts: Sequence[Verdict],
    corrections: Sequence[CorrectionRule],
) -> dict[Digest, Placement]:
    """`method` is called only if there is a family to work on. `corrections` are oldest first."""
    pictures = {picture.digest: picture for picture in members}
    stand_ins = _stand_ins(pictures, verdicts)
    verdicts = _between_stand_ins(verdicts, stand_ins)
    corrections = consistent_subset([replace(c, a=stand_ins[c.a], b=stand_ins[c.b]) for c in corrections])
    verdicts = apply_separations(verdicts, corrections, partial(rebuild_forests, method, members))
    components = find_components(pictures, verdicts)
    families, trees = families_and_trees(sorted(set(stand_ins.values())), verdicts, corrections, components)
    if clusters := _own_clusters(method, families, pictures):
        trees = regroup(clusters, tree_bonds(corrections, components))

    family_of = {digest: family[0] for family in families for digest in family}
    declared: dict[Digest, list[Digest]] = {}
    for family in families:
        declared |= declared_parents([pictures[digest] for digest in family])
    measured, decided = by_group(trees, verdicts), by_group(trees, corrections)
    placements = {}
    for tree in trees:
        first, files = tree[0], [pictures[digest] for digest in tree]
        if len(tree) == 1:
            placements[first] = Placement(family_of[first], root=first, decided=bool(decided[first]))
        else:
            grown = grow_tree(method(), family_of[first], files, measured[first], decided[first], declared)
            placements.update(zip(tree, grown, strict=True))

    _note_declarations(placements, declared)
    _note_components(placements, components, corrections)
    for digest, stand_in in stand_ins.items():
        if digest != stand_in:
            placements[digest] = Placement(family_of[stand_in], placements[stand_in].root, stand_in=stand_in)
    return placements


def _note_declarations(placements: dict[Digest, Placement], declared: Mapping[Digest, list[Digest]]) -> None:
    for child, candidates in declared.items():
        agreeing = [ancestor for ancestor in ancestors_of(child, placements) if ancestor in candidates]
        placements[child] = replace(
            placements[child], declared_parent=(agreeing or candidates)[0], declaration_conflicts=not agreeing
        )


def _note_components(
    placements: dict[Digest, Placement],
    components: Mapping[Digest, Sequence[Component]],
    corrections: Sequence[CorrectionRule],
) -> None:
    dismissed = {frozenset((correction.a, correction.b)) for correction in corrections}
    for composite, parts in components.items():
        apart = (part for part in parts if placements[part.donor].family != placements[composite].family)
        kept = tuple(part for part in apart if frozenset((part.donor, composite)) not in dismissed)
        placements[composite] = replace(placements[composite], components=kept)


def _own_clusters(
    method: Callable[[], Method], families: Sequence[Group], pictures: Mapping[Digest, Picture]
) -> list[Group]:
    """Empty unless the method splits families itself."""
    clusters: dict[tuple[Digest, int], Group] = defaultdict(tuple)
    for family in families:
        if len(family) > 1 and (labels := method().split([pictures[digest] for digest in family])):
            for digest, label in zip(family, labels, strict=True):
                clusters[family[0], label] += (digest,)
    alone = [family for family in families if len(family) == 1]
    return [*clusters.values(), *alone] if clusters else []


def _stand_ins(pictures: Mapping[Digest, Picture], verdicts: Sequence[Verdict]) -> dict[Digest, Digest]:
    """One file speaks for all that have its pixels: a JPEG if there is one, as its tables are evidence."""
    twins = nx.Graph((verdict.a, verdict.b) for verdict in verdicts if verdict.identical)
    stand_ins = {digest: digest for digest in pictures}
    for stack in nx.connected_components(twins):
        chosen = min(stack, key=lambda digest: (not pictures[digest].file.encoding.jpeg_quality, digest))
        stand_ins.update(dict.fromkeys(stack, chosen))
    return stand_ins


def _between_stand_ins(verdicts: Sequence[Verdict], stand_ins: Mapping[Digest, Digest]) -> list[Verdict]:
    """One verdict for each pair of stand-ins: their own where they have one, or else a twin's."""
    chosen: dict[frozenset[Digest], Verdict] = {}
    for verdict in sorted(verdicts, key=lambda v: ((stand_ins[v.a], stand_ins[v.b]) != (v.a, v.b), v.a, v.b)):
        a, b = stand_ins[verdict.a], stand_ins[verdict.b]
        if a != b:
            chosen.setdefault(frozenset((a, b)), replace(verdict, a=a, b=b))
    return list(chosen.values())
