"""Ways to score a tree's edges. They share one decoder, so people's corrections bind them all."""

from ...core.records import MethodName
from ...networks.weights import Weights
from .base import Method
from .default import DefaultMethod
from .kruskal import OrientedKruskal


def load_method(name: MethodName, weights: Weights) -> Method:
    if name == MethodName.DEFAULT:
        return DefaultMethod(weights)
    if name == MethodName.ORIENTED_KRUSKAL:
        return OrientedKruskal()
    from .paper import PaperMethod  # It needs scipy's clustering, which is slow to import.

    return PaperMethod(name, weights)
