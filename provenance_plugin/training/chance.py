from collections.abc import Sequence

import numpy as np
from numpy.random import Generator


def pick[T](rng: Generator, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
    """`Generator.choice` for options that must not be turned into an array."""
    chances = None if weights is None else np.array(weights) / sum(weights)
    return options[rng.choice(len(options), p=chances)]
