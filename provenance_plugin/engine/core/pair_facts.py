"""What verification establishes about a pair, besides its probabilities."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class PairFacts:
    """Libraries store these as JSON, so a new field needs a default."""

    capture_unclear: bool = False  # the files hold too little detail to tell a copy from a second shot
    shared_regions: tuple[tuple[float, ...], ...] = ()  # a box in `a` and one in `b`, if only those agree

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "PairFacts":
        """Undoes `dataclasses.asdict` and a trip through JSON."""
        return cls(**{name: _as_tuples(value) for name, value in fields.items()})


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
