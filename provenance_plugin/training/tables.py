"""Reads the CSV files that users hand to `train` and `evaluate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from ..engine.core.errors import ProvenanceError
from ..engine.core.tables import TableError, read_table


class Label(IntEnum):
    """The first three are the verifier's classes, in order. Each of the others allows two of them."""

    UNRELATED = 0
    SAME_SCENE = 1
    DERIVATIVE = 2
    NOT_DERIVATIVE = 3
    NEAR_DUPLICATE = 4


_LABELS = {
    "unrelated": Label.UNRELATED,
    "same-scene": Label.SAME_SCENE,
    "derivative": Label.DERIVATIVE,
    "0": Label.UNRELATED,
    "1": Label.NEAR_DUPLICATE,
}


@dataclass(frozen=True)
class LabelledPair:
    a: Path
    b: Path
    label: Label


def read_pairs(table: Path) -> list[LabelledPair]:
    pairs = []
    for where, (a, b, label) in _rows(table, ("a", "b", "label")):
        if label.lower() not in _LABELS:
            raise ProvenanceError(f"{where}: the label {label!r} is none of {', '.join(_LABELS)}.")
        pairs.append(LabelledPair(_file(table, a, where), _file(table, b, where), _LABELS[label.lower()]))
    return pairs


def read_groups(table: Path) -> dict[Path, str]:
    return {_file(table, photo, where): group for where, (photo, group) in _rows(table, ("photo", "group"))}


def _file(table: Path, name: str, where: str) -> Path:
    path = (table.parent / name.replace("\\", "/")).resolve()
    if not path.is_file():
        raise ProvenanceError(f"{where}: there is no file {name!r}. Paths start from the table's own folder.")
    return path


def _rows(table: Path, columns: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each row's place, for messages, and its values in the order of `columns`."""
    try:
        rows = read_table(table.read_bytes(), columns)
    except TableError as error:
        raise ProvenanceError(f"{table}: {error}.") from None
    for number, cells in rows:
        if missing := [column for column in columns if not cells[column]]:
            raise ProvenanceError(f"{table}, row {number}: the column {missing[0]} is empty.")
        yield f"{table}, row {number}", [cells[column] for column in columns]
