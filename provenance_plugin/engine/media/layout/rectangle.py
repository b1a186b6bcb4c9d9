from typing import NamedTuple

import numpy as np


class Rectangle(NamedTuple):
    """In whole pixels; `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, pixels: np.ndarray) -> Rectangle:
        return cls(0, 0, pixels.shape[1], pixels.shape[0])

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    def cut_from(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[self.top : self.bottom, self.left : self.right]

    def placed_in(self, outer: Rectangle) -> Rectangle:
        """From the coordinates of `outer` to those that `outer` is given in."""
        return Rectangle(
            self.left + outer.left, self.top + outer.top, self.right + outer.left, self.bottom + outer.top
        )

    def common_area(self, other: Rectangle) -> int:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(width, 0) * max(height, 0)
