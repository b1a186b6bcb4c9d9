"""Reads a table that says where and when each of a batch of pictures was found."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from dateutil import parser
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ...engine.core.tables import BadRow, NoHeader, NotUtf8, Row, read_table

COLUMNS = ("file", "where", "when")
LONGEST_PLACE = 2000  # as `Case.found_where`
_EARLIEST = date(1826, 1, 1)  # the first photograph
_MOST_ERRORS = 20
_YEAR_FIRST = re.compile(r"\d{4}")


class DateOrder(StrEnum):
    UNKNOWN = ""
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@dataclass(frozen=True)
class FoundPicture:
    file: str  # the name of one of the pictures
    where: str
    when: date


def check_found_date(day: date) -> None:
    if day > date.today() + timedelta(days=1):  # it is tomorrow already in some time zones
        raise ValidationError(_("%(date)s is in the future.") % {"date": day.isoformat()})
    if day < _EARLIEST:
        raise ValidationError(_("%(date)s is too long ago.") % {"date": day.isoformat()})


def read_found_table(table: bytes, names: Collection[str], order: DateOrder) -> list[FoundPicture]:
    """Each row must name one of the pictures, and each picture needs a row. Raises `ValidationError`."""
    found, errors, named = [], [], set()
    for row in _rows(table):
        try:
            named.add(file := _file(row.cells["file"], names))
            found.append(FoundPicture(file, _place(row.cells["where"]), _date(row.cells["when"], order)))
        except ValidationError as error:
            errors.append(_("Row %(number)d: %(error)s") % {"number": row.number, "error": error.messages[0]})
    errors += [
        _("No row names the picture “%(name)s”.") % {"name": name} for name in names if name not in named
    ]
    if errors:
        raise ValidationError(errors[:_MOST_ERRORS])
    return found


def _rows(table: bytes) -> list[Row]:
    try:
        return read_table(table, COLUMNS)
    except NotUtf8:
        message = _("The table is not UTF-8 text. Save it as CSV UTF-8.")
    except NoHeader:
        message = _("The table needs a header with the columns %(names)s.") % {"names": ", ".join(COLUMNS)}
    except BadRow as error:
        message = _("Row %(number)d has more cells than the header. Check its quotes.") % {
            "number": error.number
        }
    raise ValidationError(message)


def _file(cell: str, names: Collection[str]) -> str:
    """A browser sends no folders, and macOS spells accents in another way than spreadsheets do."""

    def plain(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold()

    wanted = re.split(r"[/\\]", cell)[-1]
    matching = [wanted] if wanted in names else [name for name in names if plain(name) == plain(wanted)]
    if len(matching) != 1:
        raise ValidationError(_("none of the pictures is named “%(name)s”.") % {"name": wanted})
    return matching[0]


def _place(cell: str) -> str:
    if not 0 < len(cell) <= LONGEST_PLACE or "\0" in cell:
        raise ValidationError(
            _("say where it was found, in up to %(most)d characters.") % {"most": LONGEST_PLACE}
        )
    return cell


def _date(cell: str, order: DateOrder) -> date:
    day_first = {DateOrder.DAY_FIRST: [True], DateOrder.MONTH_FIRST: [False]}.get(order, [True, False])
    try:
        # The parser takes what is left out from a default, which shows as a difference between two of them.
        readings = [
            {
                parser.parse(
                    cell, default=default, dayfirst=first and not _YEAR_FIRST.match(cell), ignoretz=True
                ).date()
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            }
            for first in day_first
        ]
    except ValueError, OverflowError:
        readings = [set()]
    if len(readings[0]) != 1 or re.fullmatch(r"\d{1,7}", cell):
        raise ValidationError(_("“%(text)s” is not a whole date. Write it as 2024-03-31.") % {"text": cell})
    first, *other = sorted(set().union(*readings))
    if other:
        raise ValidationError(
            _("“%(text)s” could be %(one)s or %(other)s. Choose how the dates are written.")
            % {"text": cell, "one": first.isoformat(), "other": other[0].isoformat()}
        )
    check_found_date(first)
    return first
