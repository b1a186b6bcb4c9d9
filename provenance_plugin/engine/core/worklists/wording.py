"""Puts advice into words, and into the rows of CSV and JSON. Pages pass Django's `gettext`."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..wording import Translate, gettext_noop
from .records import Advice, Ground, Risk

_GROUNDS = {
    Ground.SAME_BYTES: gettext_noop("the same bytes"),
    Ground.SAME_PIXELS: gettext_noop("the same pixels"),
    Ground.LESSER: gettext_noop("a lesser version"),
    Ground.CROPPED: gettext_noop("cropped"),
    Ground.LESS_DETAIL: gettext_noop("less detail"),
    Ground.FEWER_BITS: gettext_noop("fewer bits a sample"),
    Ground.MARKED: gettext_noop("text, a mark or a border added"),
    Ground.ALTERED: gettext_noop("altered"),
    Ground.MORE_COMPRESSED: gettext_noop("more compressed"),
    Ground.ENLARGED: gettext_noop("enlarged with no gain in detail"),
    Ground.FULLEST: gettext_noop("the fullest frame"),
    Ground.SHARPEST: gettext_noop("the most detail"),
    Ground.DEEPEST: gettext_noop("the most bits a sample"),
    Ground.UNMARKED: gettext_noop("the fewest added marks"),
    Ground.LEAST_ALTERED: gettext_noop("the least altered"),
    Ground.LEAST_COMPRESSED: gettext_noop("the least compressed"),
    Ground.OTHERS_ENLARGED: gettext_noop("a larger copy is only an enlargement"),
    Ground.NONE_BETTER: gettext_noop("no other version is measurably better"),
    Ground.WEB_SIZED: gettext_noop("sized and compressed for the web, with no camera record"),
    Ground.ANCESTOR_DELETED: gettext_noop("an earlier version has left the library"),
    Ground.SIBLINGS: gettext_noop("it and another copy seem to come from a file that is not held"),
    Ground.CREATOR_LOST: gettext_noop("creator stripped"),
    Ground.CREATOR_CONFLICTS: gettext_noop("another creator named"),
    Ground.COPYRIGHT_LOST: gettext_noop("copyright stripped"),
    Ground.COPYRIGHT_CONFLICTS: gettext_noop("another copyright claimed"),
    Ground.CREDIT_LINE_LOST: gettext_noop("credit line stripped"),
    Ground.CREDIT_LINE_CONFLICTS: gettext_noop("another credit line given"),
}
_RISKS = {
    Risk.ONLY_CREDIT: gettext_noop("It holds a credit that no file which stays has."),
    Risk.ONLY_CAPTION: gettext_noop("It holds a caption that no file which stays has."),
    Risk.ONLY_LINK: gettext_noop("It is the only link to the files that were made from it."),
    Risk.OWN_EDITS: gettext_noop("It differs by more than size and format, so someone's edit would be lost."),
    Risk.SECOND_SHOT: gettext_noop("It may be a second shot, and not a copy."),
    Risk.DOUBTFUL: gettext_noop("Its lineage is doubtful, so it could be the earlier of the two."),
    Risk.SHARED_FILE: gettext_noop("Another entry uses the same stored file, so no space is freed."),
}
_FACTS = "bytes width height format bit_depth creator copyright credit_line"
_ADVICE = "grounds explanation warnings bytes_reclaimed other_creator other_copyright other_credit_line"
COLUMNS = (*_FACTS.split(), *_ADVICE.split())


def grounds_in_words(grounds: Iterable[Ground], translate: Translate = str) -> str:
    return ", ".join(translate(_GROUNDS[ground]) for ground in grounds)


def risks_in_words(risks: Iterable[Risk], translate: Translate = str) -> list[str]:
    return [translate(_RISKS[risk]) for risk in risks]


def as_row(advice: Advice) -> dict[str, Any]:
    """By `COLUMNS`. The caller adds whatever names the two files."""
    file, theirs = advice.holding.file, advice.other and advice.other.file.credit
    cells = (
        file.length,
        *advice.holding.size,
        file.encoding.format,
        file.encoding.bit_depth,
        file.credit.creator,
        file.credit.notice,
        file.credit.credit_line,
        list(advice.grounds),
        grounds_in_words(advice.grounds),
        list(advice.risks),
        advice.reclaimed,
        *((theirs.creator, theirs.notice, theirs.credit_line) if theirs else (None, None, None)),
    )
    return dict(zip(COLUMNS, cells, strict=True))


def as_cells(row: Mapping[str, Any], columns: Iterable[str]) -> list[object]:
    return [" ".join(row[name]) if isinstance(row[name], list) else row[name] for name in columns]
