"""The overlapping windows through which a panorama or a long strip is compared.

Its preview is only a few pixels across, and its descriptor resembles that of no cut from it.
"""

import math

from .records import Box, Size

_STRIP = 3.0  # times its width, at least; a shorter picture matches its cuts as it is
_WINDOW = 1.6  # times the strip's width, between the shapes of the usual cuts
_NARROWEST = 48  # pixels
_MOST_WINDOWS = 128


def windows_of(size: Size) -> list[Box]:
    """From one end to the other, each overlapping the next by half. Empty for any other shape."""
    short, long = sorted(size)
    if long < _STRIP * short or short < _NARROWEST:
        return []
    # Rounded, so that a reduced copy gets the same windows.
    count = min(math.ceil(round(2 * long / (_WINDOW * short), 1)) - 1, _MOST_WINDOWS)
    spans = [(round(step / (count + 1), 4), round((step + 2) / (count + 1), 4)) for step in range(count)]
    return [(start, 0.0, stop, 1.0) if size[0] == long else (0.0, start, 1.0, stop) for start, stop in spans]
