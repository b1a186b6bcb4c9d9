"""Puts the facts of a comparison into words, whether they are live or were frozen in a report."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ..engine.core.kinship import Kinship
from ..engine.core.records import Caveat, Credit, Edit, Encoding, Placement
from .wording import (
    caveat_in_words,
    confidence_in_words,
    credit_changes,
    edits_in_words,
    encoding_in_words,
    percent,
    place_in_words,
    size_in_words,
)

Facts = Mapping[str, Any]  # a record of `services.compare.facts`, as JSON

_SUMMARIES = {
    Kinship.DERIVATIVE: gettext_lazy("The second was made from the first."),
    Kinship.ANCESTOR: gettext_lazy("The first was made from the second."),
    Kinship.SIBLING: gettext_lazy("Both come from one capture, but neither was made from the other."),
    Kinship.SAME_SCENE: gettext_lazy("They are separate shots of one scene, not copies."),
}
_IF_A_COPY = {
    Kinship.DERIVATIVE: gettext_lazy("If it is a copy, the second was made from the first."),
    Kinship.ANCESTOR: gettext_lazy("If it is a copy, the first was made from the second."),
}


def comparison_in_words(facts: Facts) -> Facts:
    if "findings" in facts:  # format version 1 froze the words, in the shape that this function gives
        return {**facts, "first": _described(facts["first"]), "second": _described(facts["second"])}
    return {
        **facts,
        "first": _file(facts["first"]),
        "second": _file(facts["second"]),
        "findings": [*_findings(facts), *_credit_findings(facts)],
        "chain": [_step(step, facts["chain"]) for step in facts["chain"]],
        "uses": [_use(use) for use in facts["uses"]],
    }


def _findings(facts: Facts) -> Iterator[str]:
    relation = facts["relation"] and Kinship(facts["relation"])
    if relation == Kinship.IDENTICAL:
        if facts["first"]["sha256"] == facts["second"]["sha256"]:
            yield _("The two files have the very same bytes.")
        else:
            yield _("The two files have the very same pixels, but not the same bytes.")
            yield _("The pixels cannot tell which of the two came first.")
        return
    if any(not use["in_first"] for use in facts["uses"]):
        yield _("The second shows a version of the first, or a part of one.")
    if any(use["in_first"] for use in facts["uses"]):
        yield _("The first shows a version of the second, or a part of one.")
    if facts["capture_unclear"]:
        yield _("Copy or second shot: the files hold too little detail to tell.")
        if relation in _IF_A_COPY:
            yield str(_IF_A_COPY[relation])
    elif facts["order_unknown"]:
        yield _("Both come from one capture, but nothing tells which came first.")
    elif relation:
        yield str(_SUMMARIES[relation])
    elif not facts["uses"]:
        yield _("They are in different families.")
    if facts["order_doubtful"]:
        yield _("A link in the chain between them is doubtful, so their order may be otherwise.")
    if not facts["uses"]:
        yield from _grounds(facts)


def _grounds(facts: Facts) -> Iterator[str]:
    if facts["joined_by_hand"]:
        yield _("A person joined them; detection did not.")
    if facts["derivative"] is not None:
        yield _(
            "Judged on their own, they are %(copy)s likely to come from one capture, "
            "and %(shot)s likely to be separate shots of one scene."
        ) % {"copy": percent(facts["derivative"]), "shot": percent(facts["same_scene"])}
    elif len(facts["chain"]) > 2 and not facts["joined_by_hand"]:
        yield _("They were not compared directly; this follows from the files between them.")
    if not facts["alignment"]:
        yield _("The two cannot be lined up.")


def _credit_findings(facts: Facts) -> Iterator[str]:
    """A credit is said to have changed only where it is known which file came first."""
    first, second = _credit(facts["first"]), _credit(facts["second"])
    relation = None if facts["capture_unclear"] or facts["order_unknown"] else facts["relation"]
    if relation == Kinship.DERIVATIVE and (changes := credit_changes(first, second)):
        yield _("Embedded credit, from the first to the second: %(changes)s.") % {"changes": changes}
    elif relation == Kinship.ANCESTOR and (changes := credit_changes(second, first)):
        yield _("Embedded credit, from the second to the first: %(changes)s.") % {"changes": changes}
    elif first != second:
        yield _("Their embedded credits differ.")


def _credit(file: Facts) -> Credit:
    return Credit(**{field.name: file.get(field.name, "") for field in fields(Credit)})


def _file(file: Facts) -> Facts:
    encoding = Encoding(**file["encoding"])
    return {**_described(file), "encoding": encoding_in_words(encoding), "bit_depth": encoding.bit_depth}


def _described(file: Facts) -> Facts:
    first_seen_at = file["first_seen_at"].replace("+00:00", " UTC")
    return {**file, "size": size_in_words((file["width"], file["height"])), "first_seen_at": first_seen_at}


def _step(step: Facts, chain: list[Facts]) -> Facts:
    if not step["file"] or not step["made_from"]:
        return {"file": step["file"], "made_from": step["made_from"]}
    caveat, parent = step["caveat"] and Caveat(step["caveat"]), chain[step["made_from"] - 1]["file"]
    link = Placement("", "", confidence=step["confidence"], decided=step["decided"], caveat=caveat)
    return {
        **step,
        "edits": edits_in_words(Edit(**edit) for edit in step["edits"]),
        "confidence": confidence_in_words(link),
        "caveat": caveat_in_words(link),
        "credit_changes": credit_changes(_credit(parent), _credit(step["file"])) if parent else "",
    }


def _use(use: Facts) -> Facts:
    return {
        **use,
        "place": place_in_words(use["page"], use["seconds"]),
        "confidence": confidence_in_words(Placement("", "", confidence=use["score"])),
    }
