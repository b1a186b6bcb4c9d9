"""The unit in which verdicts are added up."""

import math

MOST_FOR = 7.0  # a probability of 0.999: no single verdict is trusted further


def log_odds(probability: float) -> float:
    # Rounded, so that the last bits of one machine's arithmetic do not break a tie.
    return round(min(math.log(max(probability, 1e-9) / max(1 - probability, 1e-9)), MOST_FOR), 2)
