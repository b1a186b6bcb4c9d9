"""People's decisions about lineage. Permissions are the caller's to check."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from .access import Sight, Visible
from .engine.errors import Contradiction, NotAnalysed
from .engine.records import ConstraintKind, Digest
from .models import Asset, Content, Decision, exclusively, name_of
from .waking import wake_workers
from .wording import DELETED

_SENTENCES = {
    ConstraintKind.ORIGINAL: "{a} is the original of its tree",
    ConstraintKind.PARENT: "{b} was made from {a}",
    ConstraintKind.TOGETHER: "{a} and {b} come from one capture",
    ConstraintKind.SEPARATE_SHOTS: "{a} and {b} are separate shots",
    ConstraintKind.UNRELATED: "{a} and {b} are unrelated",
}


def correct(
    kind: ConstraintKind, anchor: Asset, others: Sequence[Asset], by: Any, reason: str
) -> list[Decision]:
    """Decide how each of `others` stands to `anchor`: all of them or, on a `Contradiction`, none.

    For ORIGINAL, any `others` are put in its tree.
    """
    from .engine.constraints import check_consistent  # networkx is slow to import

    with exclusively():
        first, *rest = _contents([anchor, *others])
        stack = first.placement().stand_in or first.digest
        distinct = {
            content.digest for content in rest if (content.placement().stand_in or content.digest) != stack
        }
        if kind == ConstraintKind.ORIGINAL:
            wanted = [
                (kind, first.digest),
                *((ConstraintKind.TOGETHER, digest) for digest in sorted(distinct)),
            ]
        elif not distinct:
            raise Contradiction("The files are identical." if rest else "This takes two files or more.")
        else:
            wanted = [(kind, digest) for digest in sorted(distinct)]

        earlier = {decision.constraint(): decision for decision in _bearing_on({first.digest, *distinct})}
        asked = [
            Decision(kind=one, a=first.digest, b=digest, by=name_of(by), reason=reason)
            for one, digest in wanted
        ]
        decisions = [earlier.get(decision.constraint(), decision) for decision in asked]
        new = [decision for decision in decisions if decision.pk is None]
        check_consistent([*earlier, *(decision.constraint() for decision in new)])
        Decision.objects.bulk_create(new)
        _rebuild({first.digest, *distinct})
    return decisions


def undo(decision: Decision, *, by: Any = None) -> None:
    """The decision stays on record, as undone."""
    with exclusively():
        if Decision.objects.filter(pk=decision.pk, undone_at=None).update(
            undone_at=timezone.now(), undone_by=name_of(by)
        ):
            _rebuild({decision.a, decision.b})
    decision.refresh_from_db()


def _contents(assets: Sequence[Asset]) -> list[Content]:
    """Those that the caller saw, which a replaced file no longer has."""
    contents = Content.objects.in_bulk([asset.content_id for asset in assets if asset.content_id])
    if not all(asset.content_id in contents for asset in assets):
        raise NotAnalysed("A file has not been analysed: it is pending or skipped.")
    return [contents[asset.content_id] for asset in assets]


def _bearing_on(digests: set[Digest]) -> list[Decision]:
    """The decisions that reach any of these files, directly or through other decisions."""
    while True:
        found = list(Decision.objects.in_force_on(digests))
        reached = digests | {digest for other in found for digest in (other.a, other.b)}
        if reached == digests:
            return found
        digests = reached


def _rebuild(digests: Collection[Digest]) -> None:
    touched = Content.objects.filter(digest__in=digests)
    touched.place_again(urgent=True)
    transaction.on_commit(wake_workers, touched.db)


@dataclass(frozen=True)
class VisibleDecision:
    decision: Decision
    a: Visible | None  # None if the library no longer holds it
    b: Visible | None

    @property
    def sentence(self) -> str:
        a, b = (f"“{end.title}”" if end else DELETED.lower() for end in (self.a, self.b))
        return _SENTENCES[ConstraintKind(self.decision.kind)].format(a=a, b=b)


def visible_decisions(decisions: Sequence[Decision], sight: Sight) -> dict[int, VisibleDecision]:
    """A reason can name either file, so the viewer must see each one that is still held, and at least one."""
    digests = {digest for decision in decisions for digest in (decision.a, decision.b)}
    seen = {digest: holders[0] for digest, holders in sight.holders(digests).items()}
    hidden = set(Content.objects.filter(digest__in=digests).values_list("digest", flat=True)) - seen.keys()
    return {
        decision.pk: VisibleDecision(decision, seen.get(decision.a), seen.get(decision.b))
        for decision in decisions
        if {decision.a, decision.b} & seen.keys() and not {decision.a, decision.b} & hidden
    }
