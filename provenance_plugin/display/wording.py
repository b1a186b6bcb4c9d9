"""How pages and reports put a placement into words."""

from ..engine.core.records import Caveat, Credit, Placement

UNAVAILABLE = "A file that is not available to you"
DELETED = "A deleted file"
_CONFIDENT = 0.9
_CAVEATS = {
    None: "",
    Caveat.DIRECTION: "The pixels cannot tell which of the two came first.",
    Caveat.SECOND_SHOT: "Copy or second shot: the files hold too little detail to tell.",
    Caveat.SIBLINGS: "The two look like siblings whose original is missing.",
}


def is_doubtful(place: Placement) -> bool:
    return place.confidence is not None and place.confidence < _CONFIDENT


def percent(probability: float) -> str:
    """Never "100%": it is an estimate."""
    return f"{min(probability, 0.99):.0%}"


def confidence_in_words(place: Placement) -> str:
    if place.decided:
        return "Set by a person"
    if place.confidence is None:
        return ""
    return f"{'Doubtful: ' * is_doubtful(place)}{percent(place.confidence)} sure"


def caveat_in_words(place: Placement) -> str:
    return _CAVEATS[place.caveat]


def credit_changes(before: Credit, after: Credit) -> str:
    fields = {"creator": (before.creator, after.creator), "copyright": (before.notice, after.notice)}
    return ", ".join(
        f"{name} {'removed' if not new else 'changed' if old else 'added'}"
        for name, (old, new) in fields.items()
        if old != new
    )
