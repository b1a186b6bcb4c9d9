"""Corrections as one viewer may see them.

A reason can name any file of its action, so the viewer must be allowed each of them. Deleting or replacing a
file never changes that: the host is then asked about the row that the person chose.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.db.models import Q

from ...display.corrections import correction_in_words
from ...engine.core.records import CorrectionKind, Digest
from ...models import Asset, Correction
from ..deletions import shown_after_deletion
from ..visibility import AssetVisibility, Visible
from .rules import Rules, heads_of

_MOST_LISTED = 50


class State(StrEnum):
    IN_FORCE = "in-force"
    LAPSED = "lapsed"  # the library no longer holds one of its pictures
    OVERRULED = "overruled"  # it has come to clash with a later one, or its two files have proved identical
    UNDONE = "undone"


@dataclass(frozen=True)
class VisibleCorrection:
    correction: Correction
    a: Visible | None  # None if it was deleted
    b: Visible | None
    state: State

    def facts(self) -> dict[str, Any]:
        """The arguments of `correction_in_words`, in a form that can be stored."""
        a, b = (end.title if end else None for end in (self.a, self.b))
        return {"kind": self.correction.kind, "a": a, "others": [b]}

    @property
    def sentence(self) -> str:
        return correction_in_words(**self.facts())

    @property
    def replaced(self) -> list[Visible]:
        """Those of its assets that hold another picture now."""
        ends = {self.correction.a: self.a, self.correction.b: self.b}
        return [end for digest, end in ends.items() if end and not _holds(end, digest)]


@dataclass(frozen=True)
class VisibleAction:
    """All that a person said at once."""

    parts: Sequence[VisibleCorrection]

    @property
    def correction(self) -> Correction:
        return self.parts[0].correction

    @property
    def sentence(self) -> str:
        first, *rest = (part.facts() for part in self.parts)
        named = rest if first["kind"] == CorrectionKind.ORIGINAL else [first, *rest]
        return correction_in_words(first["kind"], first["a"], [facts["others"][0] for facts in named])

    @property
    def files(self) -> list[Visible]:
        """Those that still exist."""
        return list({end.asset.pk: end for part in self.parts for end in (part.a, part.b) if end}.values())

    @property
    def idle(self) -> list[VisibleCorrection]:
        """The parts that no longer act, although nobody undid them."""
        return [part for part in self.parts if part.state in (State.LAPSED, State.OVERRULED)]


def visible_corrections(
    made: Sequence[Correction], visibility: AssetVisibility
) -> dict[int, VisibleCorrection]:
    """By id, in the order given."""
    shown = {
        part.correction.pk: part
        for action in visible_actions(made, visibility).values()
        for part in action.parts
    }
    return {correction.pk: shown[correction.pk] for correction in made if correction.pk in shown}


def visible_actions(made: Sequence[Correction], visibility: AssetVisibility) -> dict[int, VisibleAction]:
    """The actions that these are part of, by the id of their first row, in the order given."""
    if not made:
        return {}
    action_ids = dict.fromkeys(correction.action_id for correction in made)
    rows = list(Correction.objects.of_actions(list(action_ids)))
    ends = _visible_ends({end for row in rows for end in _ends_of(row)}, visibility)
    rules = Rules.around({digest for digest, _ in ends})
    hidden = {row.action_id for row in rows if not all(end in ends for end in _ends_of(row))}
    parts = defaultdict(list)
    for row in rows:
        if row.action_id not in hidden:
            a, b = (ends[end] for end in _ends_of(row))
            parts[row.action_id].append(VisibleCorrection(row, a, b, _state(row, rules)))
    return {key: VisibleAction(parts[key]) for key in action_ids if key in parts}


def actions_on(assets: Sequence[Asset], visibility: AssetVisibility) -> list[VisibleAction]:
    """The newest that are not undone and name these assets' pictures, or pictures that they held before."""
    ids = [asset.pk for asset in assets]
    digests = list(heads_of([asset.content.digest for asset in assets if asset.content]))
    named = Q(a__in=digests) | Q(b__in=digests) | Q(a_asset__in=ids) | Q(b_asset__in=ids)
    made = Correction.objects.filter(named, undone_at=None).order_by("-pk")[:_MOST_LISTED]
    return list(visible_actions(list(made), visibility).values())


_End = tuple[Digest, int | None]  # a picture, and the id of the asset that the person chose for it


def _ends_of(row: Correction) -> tuple[_End, _End]:
    return (row.a, row.a_asset), (row.b, row.b_asset)


def _visible_ends(ends: Collection[_End], visibility: AssetVisibility) -> dict[_End, Visible | None]:
    """Leaves out those that the viewer may not be told of, and gives None for one that was deleted."""
    ids = {key for _, key in ends if key}
    chosen = visibility.by_id(ids)
    deleted = shown_after_deletion(ids - chosen.keys(), visibility)
    elsewhere = [digest for digest, key in ends if key not in chosen or not _holds(chosen[key], digest)]
    holders = visibility.holders(elsewhere)
    shown: dict[_End, Visible | None] = {}
    for digest, key in ends:
        if key in chosen and _holds(chosen[key], digest):
            shown[digest, key] = chosen[key]
        elif digest in holders:
            shown[digest, key] = holders[digest][0]
        elif key in chosen or key in deleted or (key is None and _sees_everything(visibility)):
            shown[digest, key] = chosen.get(key or 0)
    return shown


def _sees_everything(visibility: AssetVisibility) -> bool:
    """Only they are told of a file that was gone before corrections recorded their assets."""
    return visibility.request is None or visibility.request.user.is_superuser


def _holds(visible: Visible, digest: Digest) -> bool:
    return visible.asset.content is not None and visible.content.digest == digest


def _state(row: Correction, rules: Rules) -> State:
    if row.undone_at:
        return State.UNDONE
    if row.a not in rules.heads or row.b not in rules.heads:
        return State.LAPSED
    return State.IN_FORCE if row in rules.binding else State.OVERRULED
