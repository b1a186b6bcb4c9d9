"""Remembers which files have outlived an ancestor, since inference sees only what is held.

Whether a deleted file was an ancestor can depend on a correction. While that file is still stored, we ask
what the forest would be without each correction, so that an undo can restore what would have been.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..engine.core.kinship import Placements, ancestors_of, head_of
from ..engine.core.records import Digest
from ..models import Content, Correction

_MOST_ALTERNATIVES = 12  # Each costs a rebuild. The newest corrections are the likeliest to be undone.

Ids = tuple[int, ...]


@dataclass(frozen=True, order=True)
class Loss:
    """One deletion, as it bears on one file."""

    was_ancestor: bool  # with the corrections that were in force
    reversed_by: tuple[Ids, ...] = ()  # The opposite holds once all corrections in any of these are undone.

    def holds(self, undone: set[int]) -> bool:
        return self.was_ancestor != any(undone.issuperset(ids) for ids in self.reversed_by)


_CERTAIN = Loss(was_ancestor=True)


def new_losses(
    forests_without: Callable[[Ids], Placements], corrections: Sequence[Correction], surviving: set[Digest]
) -> dict[Digest, Loss]:
    """`forests_without` gives the forests as they would be with no file deleted, less some corrections."""
    actions: dict[int, Ids] = defaultdict(tuple)
    for correction in corrections:
        actions[correction.action_id] += (correction.pk,)
    all_of_them = tuple(correction.pk for correction in corrections)
    alternatives = sorted({*list(actions.values())[-_MOST_ALTERNATIVES:], all_of_them} - {()})
    bereft = {without: _bereft(forests_without(without), surviving) for without in [(), *alternatives]}
    actual = bereft.pop(())
    return {
        digest: Loss(
            digest in actual,
            tuple(without for without in bereft if (digest in bereft[without]) != (digest in actual)),
        )
        for digest in actual.union(*bereft.values())
    }


def _bereft(forests: Placements, surviving: set[Digest]) -> set[Digest]:
    """An ancestor lives on in any file with the same pixels."""
    heads = {head_of(digest, forests) for digest in surviving if digest in forests}
    return {digest for digest in forests if not heads.issuperset(ancestors_of(digest, forests))}


def all_losses(
    contents: Mapping[int, Content], placements: Placements, new: Mapping[Digest, Loss]
) -> dict[Digest, set[Loss]]:
    """For each placed file. Files with the same pixels share their losses, and a successor inherits them."""
    by_head: dict[Digest, set[Loss]] = defaultdict(set)
    for content in contents.values():
        losses = _stored(content) | ({new[content.digest]} if content.digest in new else set())
        for heir in (content, contents.get(content.successor_id or 0)):
            if heir and heir.digest in placements:
                by_head[head_of(heir.digest, placements)] |= losses
    return {digest: by_head[head_of(digest, placements)] for digest in placements}


def with_lost_ancestor(losses: Mapping[Digest, set[Loss]]) -> set[Digest]:
    named = {key for each in losses.values() for loss in each for ids in loss.reversed_by for key in ids}
    undone = set(Correction.objects.filter(pk__in=named).exclude(undone_at=None).values_list("pk", flat=True))
    return {digest for digest, each in losses.items() if any(loss.holds(undone) for loss in each)}


def as_json(losses: Collection[Loss]) -> list[Any]:
    """A loss that no undo can reverse needs no record but `Placement.lost_ancestor`."""
    if _CERTAIN in losses:
        return []
    return [[loss.was_ancestor, [list(ids) for ids in loss.reversed_by]] for loss in sorted(losses)]


def _stored(content: Content) -> set[Loss]:
    losses = {Loss(was, tuple(map(tuple, reversed_by))) for was, reversed_by in content.losses}
    return losses or ({_CERTAIN} if content.placement().lost_ancestor else set())
