"""Finds the files whose credit was stripped, or differs from an ancestor's or a twin's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..records import Digest
from .records import Advice, Ground, Holding, Worklist
from .versions import Tree

_FIELDS = {
    "creator": (Ground.CREATOR_LOST, Ground.CREATOR_CONFLICTS),
    "notice": (Ground.COPYRIGHT_LOST, Ground.COPYRIGHT_CONFLICTS),
    "credit_line": (Ground.CREDIT_LINE_LOST, Ground.CREDIT_LINE_CONFLICTS),
}
_COPYRIGHT_SIGN = re.compile(r"\(c\)|\bcopyright\b")


def words_of(text: str) -> frozenset[str]:
    """The same for "Doe, Jane" and "JANE DOE", and however the copyright sign is spelt."""
    return frozenset(re.findall(r"\w+", _COPYRIGHT_SIGN.sub(" ", text.casefold())))


def credit_advice(tree: Tree) -> Iterator[Advice]:
    faults: dict[Holding, dict[Ground, Holding]] = defaultdict(dict)
    for field, (lost, conflicts) in _FIELDS.items():
        for holding, source in _disagreements(tree, field):
            faults[holding][conflicts if _words(holding, field) else lost] = source
    for holding, sources in faults.items():
        yield Advice(Worklist.CREDITS, holding, tuple(sources), next(iter(sources.values())))


def _disagreements(tree: Tree, field: str) -> Iterator[tuple[Holding, Holding]]:
    """Each file with the one that it disagrees with: the earliest ancestor to name anyone, or else a twin."""
    earliest: dict[Digest, Sequence[Holding]] = {}
    for head in tree.qualities:
        stack = tree.stacks.get(head, [])
        twins = list({_words(twin, field): twin for twin in reversed(stack) if _words(twin, field)}.values())
        inherited = earliest.get(tree.placements[head].parent or "", ())
        earliest[head] = inherited or twins
        for holding in stack:
            # A credit that was added to a later twin is none that this file lost.
            rivals = [twin for twin in twins if not _follows(tree, twin, holding)]
            if inherited and not any(_agrees(holding, source, field) for source in inherited):
                yield holding, inherited[-1]
            elif not inherited and (rivals := [t for t in rivals if not _agrees(holding, t, field)]):
                yield holding, rivals[-1]


def _words(holding: Holding, field: str) -> frozenset[str]:
    return words_of(getattr(holding.file.credit, field))


def _agrees(holding: Holding, source: Holding, field: str) -> bool:
    """A credit that only adds to the other, such as a year or an agency, is no conflict."""
    own, theirs = _words(holding, field), _words(source, field)
    return bool(own) and (own <= theirs or theirs <= own)


def _follows(tree: Tree, twin: Holding, holding: Holding) -> bool:
    place = tree.placements[twin.file.digest]
    return place.follows_stand_in and place.stand_in == holding.file.digest
