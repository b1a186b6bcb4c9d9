"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable


def csv_header(columns: Iterable[str]) -> str:
    return "\N{BYTE ORDER MARK}" + csv_lines([columns])  # Without the mark, Excel does not read UTF-8.


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_never_a_formula, row) for row in rows)
    return text.getvalue()


def _never_a_formula(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
