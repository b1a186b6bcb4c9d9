"""Puts corrections into words."""

from collections.abc import Sequence

from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ..engine.core.records import CorrectionKind

_MOST_NAMED = 5


def correction_in_words(kind: str, a: str | None, others: Sequence[str | None]) -> str:
    """`a` and `others` are titles, or None for a file that was deleted."""
    count, unnamed = len(others), len(others[_MOST_NAMED:])
    names = [_quoted(title) for title in others[:_MOST_NAMED]]
    if unnamed:
        names.append(ngettext("%(count)d more", "%(count)d more", unnamed) % {"count": unnamed})
    is_alone = list(others) in ([], [a])
    sentences = {
        CorrectionKind.ORIGINAL: _("%(a)s is the original of its tree")
        if is_alone
        else _("%(a)s is the original of %(others)s"),
        CorrectionKind.PARENT: ngettext(
            "%(others)s was made from %(a)s", "%(others)s were made from %(a)s", count
        ),
        CorrectionKind.TOGETHER: _("%(a)s comes from the same capture as %(others)s"),
        CorrectionKind.SEPARATE_SHOTS: _("%(a)s is a separate shot from %(others)s"),
        CorrectionKind.UNRELATED: _("%(a)s is unrelated to %(others)s"),
    }
    return sentences[CorrectionKind(kind)] % {"a": _quoted(a), "others": get_text_list(list(names), _("and"))}


def _quoted(title: str | None) -> str:
    return _("a deleted file") if title is None else _("“%(title)s”") % {"title": title}
