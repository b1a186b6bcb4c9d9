"""What host code may call. See docs/decisions.md."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.db.models.fields.files import FieldFile

from .engine.errors import Contradiction, NotAnalysed
from .engine.records import ConstraintKind
from .models import Asset, Content, Decision, exclusively
from .sources import sources
from .waking import wake_workers

__all__ = ["Contradiction", "Decision", "NotAnalysed", "decide", "undo"]


def decide(
    kind: str, a: FieldFile, b: FieldFile | None = None, *, by: Any = None, reason: str = ""
) -> Decision:
    """Record a person's decision about one file (`original`) or two, and rebuild their families.

    Raises `Contradiction` if it cannot hold together with earlier decisions. Permissions are the caller's
    to check.
    """
    from .engine.constraints import check_consistent

    if (ConstraintKind(kind) == ConstraintKind.ORIGINAL) != (b is None):
        raise TypeError(f"{kind!r} takes {'one file' if b else 'two files'}.")
    with exclusively():
        first, second = _content_of(a), _content_of(a if b is None else b)
        stacks = {content.placement().stand_in or content.digest for content in (first, second)}
        if b is not None and len(stacks) == 1:
            raise Contradiction("The two files are identical.")
        decision = Decision(kind=kind, a=first.digest, b=second.digest, by=by, reason=reason)
        check_consistent([earlier.constraint() for earlier in [*_bearing_on(decision), decision]])
        decision.save()
        _rebuild(decision)
    return decision


def undo(decision: Decision) -> None:
    with exclusively():
        decision.delete()
        _rebuild(decision)


def _content_of(file: FieldFile) -> Content:
    for source in sources().values():
        if isinstance(file.instance, source.model) and source.field.name == file.field.name:
            holder = Asset.objects.filter(
                source=source.label, object_id=source.object_id(file.instance), name=file.name
            )
            if content := Content.objects.filter(assets__in=holder).first():
                return content
    raise NotAnalysed(f"{file.name!r} has not been analysed: it is pending, skipped, or in no source.")


def _bearing_on(decision: Decision) -> list[Decision]:
    """The decisions that reach either of its files, directly or through other decisions."""
    digests = {decision.a, decision.b}
    while True:
        found = list(Decision.objects.filter(Q(a__in=digests) | Q(b__in=digests)))
        reached = digests | {digest for other in found for digest in (other.a, other.b)}
        if reached == digests:
            return found
        digests = reached


def _rebuild(decision: Decision) -> None:
    touched = Content.objects.filter(digest__in=[decision.a, decision.b])
    touched.place_again(urgent=True)
    transaction.on_commit(wake_workers, touched.db)
