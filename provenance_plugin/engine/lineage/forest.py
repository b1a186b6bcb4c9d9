"""From stored verdicts and corrections to forests. The order of the verdicts never matters."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..core.kinship import ancestors_of
from ..core.records import JOINS_A_TREE, Component, CorrectionRule, Digest, Picture, Placement, Verdict
from .composites import find_components
from .corrections import consistent_subset
from .cut_outs import uses_of_cut_outs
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
from .twins import came_first, choose_stand_ins
from .uses import findings_from_parts


def rebuild_forests(
    method: Callable[[], Method],
    members: Sequence[Picture],
    verdicts: Sequence[Verdict],
    corrections: Sequence[CorrectionRule],
) -> dict[Digest, Placement]:
    """`method` is called only if there is a family to work on. `corrections` are oldest first."""
    everything = {picture.digest: picture for picture in members}
    pictures = {digest: picture for digest, picture in everything.items() if not picture.is_part}
    on_wholes = [verdict for verdict in verdicts if verdict.a in pictures and verdict.b in pictures]
    findings = findings_from_parts(everything, verdicts if len(on_wholes) < len(verdicts) else ())
    by_parts = {frozenset((verdict.a, verdict.b)): verdict for verdict in findings.copies}
    for verdict in on_wholes:
        if verdict.derivative >= JOINS_A_TREE:
            by_parts.pop(frozenset((verdict.a, verdict.b)), None)
    on_wholes = [verdict for verdict in on_wholes if frozenset((verdict.a, verdict.b)) not in by_parts]

    uses = uses_of_cut_outs(everything, on_wholes)
    for host, shown in findings.uses.items():
        uses[host] = [*uses.get(host, ()), *shown]
    on_wholes = [verdict for verdict in on_wholes if not verdict.facts.cut_out]

    placements = _place(method, pictures, uses, [*on_wholes, *by_parts.values()], corrections)
    for digest, place in placements.items():
        if copy := by_parts.get(frozenset((digest, place.parent or digest))):
            placements[digest] = replace(place, score_of_parts=copy.derivative)
    return placements


def _place(
    method: Callable[[], Method],
    pictures: Mapping[Digest, Picture],
    uses: Mapping[Digest, Sequence[Component]],
    verdicts: Sequence[Verdict],
    corrections: Sequence[CorrectionRule],
) -> dict[Digest, Placement]:
    """`verdicts` are on whole pictures."""
    stand_ins = choose_stand_ins(pictures, verdicts)
    verdicts = _between_stand_ins(verdicts, stand_ins)
    corrections = consistent_subset([replace(c, a=stand_ins[c.a], b=stand_ins[c.b]) for c in corrections])
    verdicts = apply_separations(verdicts, corrections, partial(_place, method, pictures, uses))
    components = _with_uses(find_components(pictures, [v for v in verdicts if v.alignment]), uses, stand_ins)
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
            follows = came_first(pictures[stand_in], pictures[digest])
            root = placements[stand_in].root
            placements[digest] = Placement(
                family_of[stand_in], root, stand_in=stand_in, follows_stand_in=follows
            )
    return placements


def _with_uses(
    components: Mapping[Digest, Sequence[Component]],
    uses: Mapping[Digest, Sequence[Component]],
    stand_ins: Mapping[Digest, Digest],
) -> dict[Digest, list[Component]]:
    """One for each donor and place, between stand-ins. A part's view of a donor replaces the whole's."""
    merged: dict[Digest, dict[object, Component]] = defaultdict(dict)
    for host, found in [*components.items(), *sorted(uses.items())]:
        for use in found:
            if (donor := stand_ins[use.donor]) != stand_ins[host]:
                merged[stand_ins[host]][donor, use.page, use.seconds] = replace(use, donor=donor)
    return {host: list(found.values()) for host, found in merged.items()}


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
    """A correction dismisses the use of every version in a tree, or it would come back through a sibling."""

    def trees_of(*digests: Digest) -> frozenset[Digest]:
        return frozenset(placements[digest].root for digest in digests)

    dismissed = {trees_of(correction.a, correction.b) for correction in corrections}
    for composite, parts in components.items():
        apart = (part for part in parts if placements[part.donor].family != placements[composite].family)
        kept = tuple(part for part in apart if trees_of(part.donor, composite) not in dismissed)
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


def _between_stand_ins(verdicts: Sequence[Verdict], stand_ins: Mapping[Digest, Digest]) -> list[Verdict]:
    """One verdict for each pair of stand-ins: their own where they have one, or else a twin's."""
    chosen: dict[frozenset[Digest], Verdict] = {}
    for verdict in sorted(verdicts, key=lambda v: ((stand_ins[v.a], stand_ins[v.b]) != (v.a, v.b), v.a, v.b)):
        a, b = stand_ins[verdict.a], stand_ins[verdict.b]
        if a != b:
            chosen.setdefault(frozenset((a, b)), replace(verdict, a=a, b=b))
    return list(chosen.values())
