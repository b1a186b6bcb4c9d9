"""What verification establishes about a pair, besides its probabilities."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class PairFacts:
    """Libraries store these as JSON, so a new field needs a default."""

    capture_unclear: bool = False  # the files hold too little detail to tell a copy from a second shot
    different_ink: bool = False  # they are documents with one layout, and other things written on them
    bent: bool = False  # a lens correction lies between them
    deep: tuple[bool, bool] = (False, False)  # whether `a`, and `b`, really holds over eight bits a sample
    pixel_repeats: tuple[int, int] = (1, 1)  # by how much each was enlarged by repeating its pixels
    cut_out: float = 0  # the probability that a part of one was pasted into the other
    a_is_donor: bool = False
    shared_regions: tuple[tuple[float, ...], ...] = ()  # if they agree only in a part: its box in `a` and `b`

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> PairFacts:
        """Undoes `dataclasses.asdict` and a trip through JSON."""
        return cls(**{name: _as_tuples(value) for name, value in fields.items()})


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
