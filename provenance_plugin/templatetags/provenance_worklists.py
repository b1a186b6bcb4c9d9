"""Filters that word the worklists in the viewer's language."""

from collections.abc import Iterable

from django import template
from django.utils.formats import number_format
from django.utils.translation import gettext

from ..display.wording import encoding_in_words, reason_in_words, size_in_words
from ..engine.core.worklists import Holding, wording
from ..engine.core.worklists.records import Ground, Risk
from ..services.worklists.totals import Total

register = template.Library()
register.filter("reason", reason_in_words)


@register.filter
def grounds(values: Iterable[Ground]) -> str:
    return wording.grounds_in_words(values, gettext)


@register.filter
def risks(values: Iterable[Risk]) -> list[str]:
    return wording.risks_in_words(values, gettext)


@register.filter
def facts(holding: Holding) -> str:
    return f"{encoding_in_words(holding.file.encoding)}, {size_in_words(holding.size)}"


@register.filter
def grouped(number: int) -> str:
    return number_format(number, force_grouping=True)


@register.filter
def files(total: Total) -> str:
    return grouped(total.files) + ("" if total.is_complete else "+")
