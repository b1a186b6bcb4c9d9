"""The unit in which verdicts are added up."""

import math

import numpy as np

MOST_FOR = 7.0  # a probability of 0.999: no single verdict is trusted further
_WEIGHT_OF_CHILDREN = 0.7


def log_odds(probability: float) -> float:
    # Rounded, so that the last bits of one machine's arithmetic do not break a tie.
    return round(min(math.log(max(probability, 1e-9) / max(1 - probability, 1e-9)), MOST_FOR), 2)


def head_start(children: np.ndarray) -> np.ndarray:
    """The log-odds that favour a file as a parent, by its other children. What was copied is copied again."""
    return np.asarray(_WEIGHT_OF_CHILDREN * np.log(children + 0.5))
