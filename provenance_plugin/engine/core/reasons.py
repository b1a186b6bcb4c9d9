"""Why a file was not analysed.

Rows, JSON and REST hold a reason in English, as programs expect. Pages translate it with `in_words`.
"""

import re
from enum import StrEnum

from .wording import Translate, gettext_noop


class Reason(StrEnum):
    """Each is a template for `str.format`."""

    EMPTY = gettext_noop("not an image: the file is empty")
    ONLY_SOUND = gettext_noop("not an image: the file holds only sound")
    NOT_A_STILL = gettext_noop("not an image: this is a {format} file")
    UNKNOWN_FORMAT = gettext_noop("not an image, PDF or video in a supported format ({formats})")
    DAMAGED = gettext_noop(
        "damaged or truncated {format} file, or a kind of {format} that is not supported: {detail}"
    )
    TOO_MANY_BYTES = gettext_noop("too large: the file is over {limit} GiB")
    TOO_MANY_PIXELS = gettext_noop("too large: {width} by {height} pixels is over {limit} megapixels")
    AVIF_TOO_LARGE = gettext_noop(
        "too large: {width} by {height} pixels is over the limit for AVIF, "
        "{limit} megapixels and {side} pixels a side"
    )
    FRAMES_TOO_LARGE = gettext_noop(
        "too large: frames of {width} by {height} pixels are over {limit} megapixels"
    )
    DECOMPRESSION_BOMB = gettext_noop(
        "too large: {width} by {height} pixels in only {length} bytes is a decompression bomb, or a blank"
    )
    TOO_MANY_PAGES = gettext_noop("too long: the document has over {limit} pages")
    TOO_MANY_HOURS = gettext_noop("too long: the video runs for over {limit} hours")
    NEEDS_EXTRA = gettext_noop("not supported: {format} needs Provenance's [{extra}] extra on the workers")
    TIFF_SAMPLES = gettext_noop("not supported: a TIFF with {samples}")
    UNKNOWN_RAW = gettext_noop(
        "not supported: camera RAW that LibRaw cannot read, or a TIFF that holds only a thumbnail"
    )
    UNKNOWN_CODEC = gettext_noop("not supported: the codec of this {format} video")
    ONLY_LAYERS = gettext_noop('not supported: a Photoshop file saved without "Maximize Compatibility"')
    VIDEO_KEY = gettext_noop("encrypted: the video needs a key")
    PDF_PASSWORD = gettext_noop("encrypted: the PDF needs a password")
    PDF_SCHEME = gettext_noop("encrypted: the PDF is locked by a scheme that is not supported")
    DAMAGED_SIDECAR = gettext_noop("damaged sidecar: it is not well-formed XMP")
    SIDECAR_TOO_LARGE = gettext_noop("too large: the sidecar is over {limit} MiB")
    NOT_CHECKED = gettext_noop("not checked: it was left out after a failure")
    CHANGED = gettext_noop("a file was replaced or removed while it was being analysed")
    MISSING = gettext_noop("the file is missing from its storage")
    NOT_READ = gettext_noop("could not be read: {detail}")
    NOT_ANALYSED = gettext_noop("could not be analysed: {detail}")


def in_words(reason: str, translate: Translate) -> str:
    """A reason that fits no template, such as one that an earlier version stored, is left as it is."""
    for template in Reason:
        parts = re.split(r"\{(\w+)\}", template)
        texts, names = parts[::2], parts[1::2]
        if found := re.fullmatch("(.*?)".join(map(re.escape, texts)), reason, re.DOTALL):
            return translate(template.value).format_map(dict(zip(names, found.groups(), strict=True)))
    return reason
