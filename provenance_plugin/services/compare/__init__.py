"""All that is stored about two files: how they line up, and the chain between them."""

from .comparison import compare, previews
from .facts import Comparison

__all__ = ["Comparison", "compare", "previews"]
