"""Reads CSV tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from .errors import ProvenanceError

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\r?$', re.IGNORECASE)


class Row(NamedTuple):
    number: int  # from 1, as a spreadsheet counts them
    cells: dict[str, str]  # by column, for those asked for


class TableError(ProvenanceError):
    """Each cause has a class, so that a caller can word it in another language."""


class NotUtf8(TableError):
    pass


class NoHeader(TableError):
    pass


class BadRow(TableError):
    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number


def read_table(data: bytes, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The header is the first row that names each of `columns` once. Titles above it are passed over.

    So are empty rows, repeats of the header and other columns. Case, spaces and order do not matter.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise NotUtf8("it is not UTF-8 text. Save it as CSV UTF-8") from None
    hint = _EXCEL_HINT.match(text.partition("\n")[0])
    for delimiter in hint[1] if hint else _DELIMITERS:
        rows = _filled_rows(text, delimiter)
        with suppress(csv.Error):
            for _, cells in rows:
                header = [_column_name(cell) for cell in cells]
                if all(header.count(column) == 1 for column in columns):
                    return _body(rows, header, [*columns, *optional])
    raise NoHeader(f"its header must name the columns {', '.join(columns)}, each once")


def _filled_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(reader, 1):
        if any(cells := [cell.strip() for cell in row]):
            yield number, cells


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", " ", cell).casefold()


def _body(rows: Iterator[tuple[int, list[str]]], header: list[str], wanted: Sequence[str]) -> list[Row]:
    body = []
    for number, cells in rows:
        if any(cells[len(header) :]):  # a delimiter without quotes around it would shift the values
            raise BadRow(f"row {number} has more cells than the header. Check its quotes", number)
        if [_column_name(cell) for cell in cells] != header:
            values = dict(zip(header, cells, strict=False))
            body.append(Row(number, {column: values.get(column, "") for column in wanted}))
    return body
