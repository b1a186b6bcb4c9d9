"""Filters for the pages of cases and flags. Each takes a live row, or what a report has frozen of one."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import template
from django.utils.text import capfirst

from ..display import cases
from ..display.corrections import correction_in_words
from ..models import Flag, FlagEvent

register = template.Library()
register.filter("outcome", cases.outcome_in_words)
register.filter("case_kind", cases.kind_in_words)
register.filter("use", cases.use_in_words)

register.filter("case_event", cases.case_event_in_words)


@register.filter
def relation(flag: Flag | Mapping[str, Any]) -> str:
    facts = vars(flag) if isinstance(flag, Flag) else flag
    return cases.relation_in_words(
        facts["relation"], facts.get("second_shot", False), facts.get("places", ())
    )


@register.simple_tag
def licence(licensee: str, ends: object) -> str:
    return capfirst(cases.licence_in_words(licensee, ends))


@register.filter
def flag_event(event: FlagEvent | Mapping[str, Any]) -> str:
    entry = vars(event) if isinstance(event, FlagEvent) else event
    if "correction" in entry:
        return cases.with_author(capfirst(correction_in_words(**entry["correction"])), entry["by"])
    if "what" in entry:  # format version 1 froze sentences
        return cases.with_author(capfirst(entry["what"]), entry["by"])
    return cases.flag_event_in_words(entry["kind"], entry["facts"], entry["by"])


@register.filter
def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)
