"""Puts flags, and the history of flags and cases, into words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ..engine.core.kinship import Kinship
from ..models import Case, CaseEvent, Flag, FlagEvent
from .wording import place_in_words

Facts = Mapping[str, Any]

RELATIONS: dict[str, Any] = {
    Kinship.IDENTICAL: gettext_lazy("Identical"),
    Kinship.DERIVATIVE: gettext_lazy("Derivative"),
    Kinship.ANCESTOR: gettext_lazy("Ancestor"),
    Kinship.SIBLING: gettext_lazy("Sibling"),
    Kinship.COMPOSITE: gettext_lazy("Composite"),
}
_WHY = {
    FlagEvent.Why.FILE_GONE: gettext_lazy("one of the two files is gone"),
    FlagEvent.Why.FILE_REPLACED: gettext_lazy("the flagged file was replaced"),
    FlagEvent.Why.FILE_PROTECTED: gettext_lazy("the file is now protected as the work itself"),
    FlagEvent.Why.UNSUPPORTED: gettext_lazy("the lineage no longer supports it"),
    FlagEvent.Why.CASE_CLOSED: gettext_lazy("its case was closed"),
    FlagEvent.Why.OTHER_WORK: gettext_lazy("it is now against another work"),
    FlagEvent.Why.OTHER_RELATION: gettext_lazy("the relation between the two files has changed"),
    FlagEvent.Why.LICENCE_ENDED: gettext_lazy("the licence has ended"),
}
_CASE_EVENTS: dict[str, Any] = {
    CaseEvent.Kind.EDITED: gettext_lazy("Edited"),
    CaseEvent.Kind.PROTECTED_AGAIN: gettext_lazy("Protected again"),
    CaseEvent.Kind.FILE_REPLACED: gettext_lazy("A protected file was replaced; both pictures are protected"),
    CaseEvent.Kind.FILE_DELETED: gettext_lazy("A protected file is gone; its picture stays protected"),
    CaseEvent.Kind.WORK_DROPPED: gettext_lazy("Stopped protecting one of its pictures"),
    CaseEvent.Kind.MERGED: gettext_lazy("Merged into case %(into)d, which protects the same picture"),
    CaseEvent.Kind.LICENCE_ENDED: gettext_lazy("The licence ended, and the flags under it were reopened"),
    CaseEvent.Kind.CLOSED: gettext_lazy("Closed"),
    CaseEvent.Kind.REOPENED: gettext_lazy("Reopened"),
}


# Reports that format version 1 froze hold labels in place of values, and these are shown as they are.
def outcome_in_words(outcome: str) -> str:
    return str(dict(Flag.Outcome.choices).get(outcome, outcome))


def kind_in_words(kind: str) -> str:
    return str(dict(Case.Kind.choices).get(kind, kind))


def relation_in_words(relation: str, second_shot: bool = False, places: Sequence[Facts] = ()) -> str:
    if any(place["page"] is not None or place["seconds"] is not None for place in places):
        return _("Use of a copy or second shot") if second_shot else _("Use")
    if second_shot:
        is_use = relation == Kinship.COMPOSITE
        return _("Composite with a copy or second shot") if is_use else _("Copy or second shot")
    return str(RELATIONS.get(relation, relation))


def use_in_words(place: Facts) -> str:
    """The page or the moment, and the region."""
    words = place_in_words(place["page"], place["seconds"])
    if not place["region"]:
        return capfirst(words)
    edges = (f"{share:.0%}" for share in place["region"])
    region = _("%(left)s to %(right)s across, %(top)s to %(bottom)s down") % dict(
        zip(("left", "top", "right", "bottom"), edges, strict=True)
    )
    return capfirst(f"{words}: {region}" if words else region)


def licence_in_words(licensee: str, ends: object) -> str:
    terms = {"licensee": licensee, "ends": str(ends)}
    if licensee and ends:
        return _("to %(licensee)s, until %(ends)s") % terms
    if ends:
        return _("until %(ends)s") % terms
    return _("to %(licensee)s") % terms if licensee else ""


def flag_event_in_words(kind: str, facts: Facts, by: str) -> str:
    return with_author(_flag_event(kind, facts), by)


def _flag_event(kind: str, facts: Facts) -> str:
    details = {
        **facts,
        "outcome": outcome_in_words(facts.get("outcome", "")).lower(),
        "why": _WHY.get(facts.get("why", "")),
    }
    match kind:
        case FlagEvent.Kind.DECIDED:
            licence = licence_in_words(facts.get("licensee", ""), facts.get("licence_ends"))
            return (_("Decided: %(outcome)s") % details + f" {licence}").strip()
        case FlagEvent.Kind.REOPENED if details["why"] and details["outcome"]:
            return _("Reopened: %(why)s (it was marked %(outcome)s)") % details
        case FlagEvent.Kind.REOPENED:
            return _("Reopened: %(why)s") % details if details["why"] else _("Reopened")
        case FlagEvent.Kind.ASSIGNED:
            return _("Assigned to %(to)s") % details if facts["to"] else _("Assigned to nobody")
        case FlagEvent.Kind.PURGED:
            return _("Purged report %(report)d") % details
        case FlagEvent.Kind.WITHDRAWN:
            return _("Withdrawn: %(why)s") % details
        case FlagEvent.Kind.RAISED_AGAIN:
            return _("Raised again: the lineage supports it once more")
    return _("Note")


def case_event_in_words(event: CaseEvent) -> Iterator[str]:
    """A heading, and then a line for each field."""
    yield with_author(_CASE_EVENTS[event.kind] % event.facts, event.by)
    for name, (before, after) in event.facts.get("changes", {}).items():
        change = {"field": _field_name(name), "before": before, "after": after}
        if before and after:
            yield _("%(field)s: “%(after)s”, was “%(before)s”") % change
        else:
            yield (
                _("%(field)s: “%(after)s”") if after else _("%(field)s: cleared, was “%(before)s”")
            ) % change
    for name, value in event.facts.get("declined", {}).items():
        yield _("%(field)s: “%(value)s” was given, and not applied") % {
            "field": _field_name(name),
            "value": value,
        }


def _field_name(name: str) -> str:
    return capfirst(str(getattr(Case, name).field.verbose_name))


def with_author(what: str, by: str) -> str:
    return _("%(what)s, by %(by)s") % {"what": what, "by": by} if by else what
