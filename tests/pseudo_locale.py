"""A catalogue that turns every marked string into Greek letters, so that Latin ones show what is unmarked.

It is built as a translator's would be: from the strings that can be extracted from the source.
"""

import io
import re
import string
from html.parser import HTMLParser
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from django.contrib import admin
from django.utils.translation.template import templatize

import django_app
import provenance_plugin

LANGUAGE = "el"  # Django's own strings and dates are then in Greek too

_KEYWORDS = DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}
_GREEK = str.maketrans(string.ascii_letters, "αβςδεφγηιξκλμνοπθρστυϐωχψζΑΒϚΔΕΦΓΗΙΞΚΛΜΝΟΠΘΡΣΤΥϜΩΧΨΖ")
_NOT_WORDS = re.compile(r"(%(?:\(\w+\))?[\d.]*[a-z%]|\{\w*\}|<[^>]+>|&\w+;)")


def in_greek(text):
    parts = _NOT_WORDS.split(text)
    return "".join(part if index % 2 else part.translate(_GREEK) for index, part in enumerate(parts))


def write_catalogue(folder):
    catalogue = Catalog(LANGUAGE, fuzzy=False)
    for package in (provenance_plugin, django_app, admin):  # the admin's own Greek has gaps
        for path in Path(package.__file__).parent.rglob("*"):
            if path.suffix in (".py", ".html", ".txt") and "vendor" not in path.parts:
                for _, message, _, context in extract("python", _as_python(path), _KEYWORDS):
                    words = in_greek(message) if isinstance(message, str) else tuple(map(in_greek, message))
                    catalogue.add(message, words, context=context)
    path = folder / LANGUAGE / "LC_MESSAGES" / "django.mo"
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        write_mo(file, catalogue)


def _as_python(path):
    source = path.read_text()
    if path.suffix != ".py":
        source = re.sub(r"(?m)^\s+", "", templatize(source))
    return io.BytesIO(source.encode())


class _Reader(HTMLParser):
    """Collects what a person reads or hears on a page."""

    SILENT = ("script", "style", "code", "kbd", "pre")
    SPOKEN = ("alt", "title", "placeholder", "aria-label")

    def __init__(self):
        super().__init__()
        self.texts, self._silenced = [], 0

    def handle_starttag(self, tag, attributes):
        self._silenced += tag in self.SILENT
        is_button = tag == "input" and dict(attributes).get("type") == "submit"
        for name, value in attributes:
            is_for_a_script = name.startswith("data-") and " " in (value or "") and '{"' not in value
            if name.startswith("data-csv"):  # Exports are in English.
                continue
            if name in self.SPOKEN or is_for_a_script or (is_button and name == "value"):
                self.texts.append(re.sub(r"\{\w+\}", "", value or ""))

    def handle_endtag(self, tag):
        self._silenced -= tag in self.SILENT

    def handle_data(self, data):
        if not self._silenced:
            self.texts.append(data)


def unmarked(page, names):
    """The texts of a page that hold a Latin word, other than those that the pattern `names` matches."""
    reader = _Reader()
    reader.feed(page)
    return {
        " ".join(text.split()) for text in reader.texts if re.search("[A-Za-z]{2}", re.sub(names, "", text))
    }
