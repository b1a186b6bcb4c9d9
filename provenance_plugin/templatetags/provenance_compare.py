"""For the plugin's own templates."""

from dataclasses import asdict

from django import template

from ..display.comparison import Facts, comparison_in_words
from ..services.compare import Comparison

register = template.Library()


@register.filter
def in_words(comparison: Comparison | Facts) -> Facts:
    return comparison_in_words(asdict(comparison) if isinstance(comparison, Comparison) else comparison)
