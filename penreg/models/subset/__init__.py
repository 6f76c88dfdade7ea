"""The best subset of the columns at each size."""

from penreg.models.subset.model import BestSubset, best_subset
from penreg.models.subset.results import SubsetResults

__all__ = ["BestSubset", "SubsetResults", "best_subset"]
