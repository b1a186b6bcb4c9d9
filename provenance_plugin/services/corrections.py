"""People's corrections of lineage."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from ..display.wording import DELETED
from ..engine.core.errors import Contradiction, NotAnalysed
from ..engine.core.records import CorrectionKind, Digest
from ..models import Asset, Content, Correction, exclusively, name_of
from ..queue.dispatch import wake_workers
from .visibility import AssetVisibility, Visible

_SENTENCES = {
    CorrectionKind.ORIGINAL: "{a} is the original of its tree",
    CorrectionKind.PARENT: "{b} was made from {a}",
    CorrectionKind.TOGETHER: "{a} and {b} come from one capture",
    CorrectionKind.SEPARATE_SHOTS: "{a} and {b} are separate shots",
    CorrectionKind.UNRELATED: "{a} and {b} are unrelated",
}


def correct(
    kind: CorrectionKind, anchor: Asset, others: Sequence[Asset], by: Any, reason: str
) -> list[Correction]:
    """Decide how each of `others` stands to `anchor`: all of them or, on a `Contradiction`, none.

    For ORIGINAL, any `others` are put in its tree.
    """
    from ..engine.lineage.corrections import check_consistent  # networkx is slow to import

    with exclusively():
        first, *rest = _contents([anchor, *others])
        stack = first.placement().stand_in or first.digest
        distinct = {
            content.digest for content in rest if (content.placement().stand_in or content.digest) != stack
        }
        if kind == CorrectionKind.ORIGINAL:
            wanted = [
                (kind, first.digest),
                *((CorrectionKind.TOGETHER, digest) for digest in sorted(distinct)),
            ]
        elif not distinct:
            raise Contradiction("The files are identical." if rest else "This takes two files or more.")
        else:
            wanted = [(kind, digest) for digest in sorted(distinct)]

        earlier = {correction.rule(): correction for correction in _bearing_on({first.digest, *distinct})}
        asked = [
            Correction(kind=one, a=first.digest, b=digest, by=name_of(by), reason=reason)
            for one, digest in wanted
        ]
        made = [earlier.get(correction.rule(), correction) for correction in asked]
        new = [correction for correction in made if correction.pk is None]
        check_consistent([*earlier, *(correction.rule() for correction in new)])
        Correction.objects.bulk_create(new)
        _rebuild({first.digest, *distinct})
    return made


def undo(correction: Correction, *, by: Any = None) -> None:
    """The correction stays on record, as undone."""
    with exclusively():
        if Correction.objects.filter(pk=correction.pk, undone_at=None).update(
            undone_at=timezone.now(), undone_by=name_of(by)
        ):
            _rebuild({correction.a, correction.b})
    correction.refresh_from_db()


def _contents(assets: Sequence[Asset]) -> list[Content]:
    """Those that the caller saw, which a replaced file no longer has."""
    contents = Content.objects.in_bulk([asset.content_id for asset in assets if asset.content_id])
    if not all(asset.content_id in contents for asset in assets):
        raise NotAnalysed("A file has not been analysed: it is pending or skipped.")
    return [contents[asset.content_id] for asset in assets]


def _bearing_on(digests: set[Digest]) -> list[Correction]:
    """The corrections that reach any of these files, directly or through other corrections."""
    while True:
        found = list(Correction.objects.in_force_on(digests))
        reached = digests | {digest for other in found for digest in (other.a, other.b)}
        if reached == digests:
            return found
        digests = reached


def _rebuild(digests: Collection[Digest]) -> None:
    touched = Content.objects.filter(digest__in=digests)
    touched.place_again(urgent=True)
    transaction.on_commit(wake_workers, touched.db)


@dataclass(frozen=True)
class VisibleCorrection:
    correction: Correction
    a: Visible | None  # None if the library no longer holds it
    b: Visible | None

    @property
    def sentence(self) -> str:
        a, b = (f"“{end.title}”" if end else DELETED.lower() for end in (self.a, self.b))
        return _SENTENCES[CorrectionKind(self.correction.kind)].format(a=a, b=b)


def visible_corrections(
    made: Sequence[Correction], visibility: AssetVisibility
) -> dict[int, VisibleCorrection]:
    """A reason can name either file, so the viewer must see each one that is still held, and at least one."""
    digests = {digest for correction in made for digest in (correction.a, correction.b)}
    seen = {digest: holders[0] for digest, holders in visibility.holders(digests).items()}
    hidden = set(Content.objects.filter(digest__in=digests).values_list("digest", flat=True)) - seen.keys()
    return {
        correction.pk: VisibleCorrection(correction, seen.get(correction.a), seen.get(correction.b))
        for correction in made
        if {correction.a, correction.b} & seen.keys() and not {correction.a, correction.b} & hidden
    }
