"""Makes corrections, foresees their effect, and undoes them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from ...engine.core.errors import Contradiction, NotAnalysed
from ...engine.core.records import CorrectionKind, CorrectionRule, Digest, Placement, Verdict
from ...models import Asset, Content, Correction, Match, exclusively, name_of
from .rules import Rules, rebuild_around


@dataclass(frozen=True)
class _Proposal:
    rows: dict[CorrectionRule, Correction]  # not saved yet, by their rules between heads
    earlier: Rules

    @property
    def digests(self) -> set[Digest]:
        return {end for row in self.rows.values() for end in (row.a, row.b)}

    def repeats(self) -> list[Correction]:
        """The rows of an action in force that says just the same, if there is one."""
        actions: dict[int, dict[CorrectionRule, Correction]] = defaultdict(dict)
        for row, rule in self.earlier.binding.items():
            actions[row.action_id][rule] = row
        return next((list(rows.values()) for rows in actions.values() if rows.keys() == self.rows.keys()), [])


def correct(
    kind: CorrectionKind,
    anchor: Asset,
    others: Sequence[Asset],
    by: Any,
    reason: str,
    *,
    anchor_moves: bool = False,
) -> list[Correction]:
    """Says how each of `others` stands to `anchor`, as one action. Raises `Contradiction` or `NotAnalysed`.

    For ORIGINAL, any `others` are put in its tree. Where files are parted, `anchor_moves` makes the anchor
    leave; otherwise the rebuild finds the split that discards least evidence.
    """
    with exclusively():
        proposal = _propose(kind, anchor, others, anchor_moves)
        if repeated := proposal.repeats():
            return repeated
        first, *rest = rows = list(proposal.rows.values())
        for row in rows:
            row.by, row.reason = name_of(by), reason
        first.save()
        for row in rest:
            row.part_of = first
        Correction.objects.bulk_create(rest)
        rebuild_around(proposal.digests)
    return rows


def foresee(
    kind: CorrectionKind, anchor: Asset, others: Sequence[Asset], *, anchor_moves: bool = False
) -> dict[Digest, Placement]:
    """The families of these files as `correct` would leave them. It raises the same errors."""
    from ...engine.lineage.forecast import forecast  # networkx is slow to import

    proposal = _propose(kind, anchor, others, anchor_moves)
    families = Content.objects.filter(digest__in=proposal.digests).values_list("family", flat=True)
    members = Content.objects.filter(Q(digest__in=proposal.digests) | Q(family__in={*families} - {None}))
    stored = members.placements()
    heads = {digest: place.stand_in or digest for digest, place in stored.items()}
    matches = Match.objects.filter(a__in=members.values("pk"), related=True)
    verdicts = [
        Verdict(heads[a], heads[b], copy, shot)
        for a, b, copy, shot in matches.values_list("a__digest", "b__digest", "derivative", "same_scene")
        if a in heads and b in heads
    ]
    placements = forecast(
        {digest: stored[digest] for digest in heads.values()},
        verdicts,
        list(proposal.earlier.binding.values()),
        [replace(row.rule(), a=heads[row.a], b=heads[row.b]) for row in proposal.rows.values()],
    )
    return {
        digest: placements.get(digest)
        or Placement(placements[head].family, placements[head].root, stand_in=head)
        for digest, head in heads.items()
    }


def undo(correction: Correction, *, by: Any = None) -> None:
    """Undoes the whole action that it is part of. It stays on record, as undone."""
    with exclusively():
        rows = Correction.objects.of_actions([correction.action_id]).filter(undone_at=None)
        rebuild_around({end for pair in rows.values_list("a", "b") for end in pair})
        rows.update(undone_at=timezone.now(), undone_by=name_of(by))
        correction.refresh_from_db()


def _propose(kind: CorrectionKind, anchor: Asset, others: Sequence[Asset], anchor_moves: bool) -> _Proposal:
    from ...engine.lineage.corrections import SEPARATIONS, check_consistent  # networkx is slow to import

    # The contents that the caller saw. A file that has been replaced since no longer has its own.
    assets = [anchor, *others]
    contents = Content.objects.in_bulk([asset.content_id for asset in assets if asset.content_id])
    digests = {
        asset.pk: contents[asset.content_id].digest for asset in assets if asset.content_id in contents
    }
    earlier = Rules.around(digests.values())
    if not all(digests.get(asset.pk) in earlier.heads for asset in assets):
        raise NotAnalysed(_("A file has not been analysed: it is pending or skipped."))
    head = earlier.heads[digests[anchor.pk]]

    wanted = [(kind, other) for other in others if earlier.heads[digests[other.pk]] != head]
    if kind == CorrectionKind.ORIGINAL:
        wanted = [(kind, anchor), *((CorrectionKind.TOGETHER, other) for __, other in wanted)]
    elif not wanted:
        raise Contradiction(_("The files are identical.") if others else _("This takes two files or more."))

    rows: dict[CorrectionRule, Correction] = {}
    for one_kind, other in wanted:
        row = Correction(
            kind=one_kind,
            a=digests[anchor.pk],
            b=digests[other.pk],
            a_moves=anchor_moves and kind in SEPARATIONS,
            a_asset=anchor.pk,
            b_asset=other.pk,
        )
        rows.setdefault(replace(row.rule(), a=head, b=earlier.heads[row.b]), row)
    check_consistent([*earlier.binding.values(), *rows], _)
    return _Proposal(rows, earlier)
