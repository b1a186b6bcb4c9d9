"""How pages and reports put a placement into words, in the viewer's language."""

from collections.abc import Iterable

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ..engine.core import reasons, wording
from ..engine.core.records import Caveat, Credit, Edit, Encoding, Placement, Size

UNAVAILABLE = gettext_lazy("A file that is not available to you")
DELETED = gettext_lazy("A deleted file")
_CONFIDENT = 0.9  # below this, a link is drawn dotted and its runner-up is named
_CAVEATS = {
    Caveat.DIRECTION: gettext_lazy("The pixels cannot tell which of the two came first."),
    Caveat.SECOND_SHOT: gettext_lazy("Copy or second shot: the files hold too little detail to tell."),
    Caveat.SIBLINGS: gettext_lazy("The two look like siblings whose original is missing."),
    Caveat.JOINED_BY_HAND: gettext_lazy(
        "A person joined the two. They cannot be lined up as copies, so no edits were measured."
    ),
}


def edits_in_words(edits: Iterable[Edit]) -> str:
    return wording.edits_in_words(edits, _)


def encoding_in_words(encoding: Encoding) -> str:
    return wording.encoding_in_words(encoding, _)


def reason_in_words(reason: str | Exception) -> str:
    """Why a file was not analysed."""
    return reasons.in_words(str(reason), _)


def size_in_words(size: Size) -> str:
    return _("%(width)d × %(height)d px") % {"width": size[0], "height": size[1]}  # noqa: RUF001


def is_doubtful(place: Placement) -> bool:
    return place.confidence is not None and place.confidence < _CONFIDENT


def percent(probability: float) -> str:
    """Never "100%": it is an estimate."""
    return f"{min(probability, 0.99):.0%}"


def confidence_in_words(place: Placement) -> str:
    if place.decided:
        return _("Set by a person")
    if place.confidence is None:
        return ""
    words = _("Doubtful: %(percent)s sure") if is_doubtful(place) else _("%(percent)s sure")
    return words % {"percent": percent(place.confidence)}


def caveat_in_words(place: Placement) -> str:
    return str(_CAVEATS[place.caveat]) if place.caveat else ""


def credit_changes(before: Credit, after: Credit) -> str:
    fields = (
        (before.creator, after.creator, _("creator added"), _("creator changed"), _("creator removed")),
        (before.notice, after.notice, _("copyright added"), _("copyright changed"), _("copyright removed")),
    )
    return ", ".join(
        removed if not new else changed if old else added
        for old, new, added, changed, removed in fields
        if old != new
    )


def place_in_words(page: int | None, seconds: float | None) -> str:
    """Where in a document or video a picture is shown. Empty for a still."""
    if page is not None:
        return _("page %(page)d") % {"page": page}
    if seconds is None:
        return ""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return _("at %(time)s") % {"time": f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"}
