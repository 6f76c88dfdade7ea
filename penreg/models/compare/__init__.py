"""The held-out error of several methods, on the same folds."""

from penreg.models.compare.nested import compare
from penreg.models.compare.results import Comparison

__all__ = ["Comparison", "compare"]
