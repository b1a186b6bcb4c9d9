"""Ways to score a tree's edges. They share one decoder, so people's corrections bind them all."""

from ...core.records import MethodName
from ...networks.weights import Weights
from .base import Method


def load_method(name: MethodName, weights: Weights) -> Method:
    """The imports wait until now, as torch-geometric takes seconds."""
    if name == MethodName.DEFAULT:
        from .default import DefaultMethod

        return DefaultMethod(weights)
    if name == MethodName.ORIENTED_KRUSKAL:
        from .kruskal import OrientedKruskal

        return OrientedKruskal()
    from .paper import PaperMethod

    return PaperMethod(name, weights)
