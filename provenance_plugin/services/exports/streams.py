"""Writes JSON and XML a piece at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from xml.etree.ElementTree import Element, indent, tostring

XML_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
_IN_MEMORY = 1 << 20  # characters; a longer section waits on disk
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@contextmanager
def later_section() -> Iterator[IO[str]]:
    """Holds what a format puts after all its files, although it is read along with them."""
    with SpooledTemporaryFile(_IN_MEMORY, "w+", encoding="utf-8", newline="") as section:
        yield section


def replay(section: IO[str]) -> Iterator[str]:
    section.seek(0)
    return iter(partial(section.read, _IN_MEMORY), "")


class JsonMembers:
    """The members of one JSON array or object, a line for each, with commas between them."""

    def __init__(self) -> None:
        self._separator = "\n"

    def items(self, values: Iterable[Any]) -> str:
        return self._joined(map(json.dumps, values))

    def pairs(self, pairs: Iterable[tuple[str, Any]]) -> str:
        return self._joined(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in pairs)

    def _joined(self, lines: Iterable[str]) -> str:
        pieces = []
        for line in lines:
            pieces += [self._separator, "  ", line]
            self._separator = ",\n"
        return "".join(pieces)


def xml_of(elements: Iterable[Element]) -> str:
    """XML has no way at all to write most control characters, so they are replaced."""
    lines = []
    for element in elements:
        indent(element, level=1)
        lines.append(f"  {tostring(element, 'unicode')}\n")
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", "".join(lines))
