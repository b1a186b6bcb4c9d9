"""Puts edits and encodings into words. Pages pass Django's `gettext`; the JSON form stays in English."""

from collections.abc import Callable, Iterable

from .records import Edit, Encoding

Translate = Callable[[str], str]


def gettext_noop(message: str) -> str:
    """`makemessages` finds strings by this name, and the engine may not import Django's."""
    return message


_EDITS = {
    "crop": gettext_noop("cropped to %(percent)s"),
    "mirror": gettext_noop("mirrored"),
    "turn": gettext_noop("turned %(amount).0f°"),
    "rotate": gettext_noop("rotated %(amount).1f°"),
    "perspective": gettext_noop("perspective changed"),
    "lens": gettext_noop("lens distortion changed"),
    "stretch": gettext_noop("stretched"),
    "downscale": gettext_noop("reduced to %(percent)s"),
    "upscale": gettext_noop("enlarged to %(percent)s"),
    "border": gettext_noop("border or backdrop added"),
    "tone": gettext_noop("brightness or contrast changed"),
    "colour": gettext_noop("colours changed"),
    "greyscale": gettext_noop("made greyscale"),
    "negative": gettext_noop("made negative"),
    "blur": gettext_noop("blurred"),
    "sharpen": gettext_noop("sharpened"),
    "overlay": gettext_noop("text or a mark added"),
    "retouch": gettext_noop("retouched"),
    "depth": gettext_noop("reduced to 8 bits"),
    "resave": gettext_noop("saved as %(encoding)s"),
}
_AT_QUALITY = gettext_noop("%(format)s at quality %(quality)d")


def encoding_in_words(encoding: Encoding, translate: Translate = str) -> str:
    if encoding.jpeg_quality is None:
        return encoding.format
    return translate(_AT_QUALITY) % {"format": encoding.format, "quality": encoding.jpeg_quality}


def edits_in_words(edits: Iterable[Edit], translate: Translate = str) -> str:
    return ", ".join(_edit_in_words(edit, translate) for edit in edits)


def _edit_in_words(edit: Edit, translate: Translate) -> str:
    saved_as = Encoding(edit.format, None if edit.amount is None else round(edit.amount))
    return translate(_EDITS[edit.kind]) % {
        "amount": edit.amount,
        "percent": f"{edit.amount or 0:.0%}",
        "encoding": encoding_in_words(saved_as, translate),
    }
