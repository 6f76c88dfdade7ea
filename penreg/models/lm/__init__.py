"""Least squares, with R's inference."""

from penreg.models.lm.fitting import fit_linear, lm
from penreg.models.lm.results import LinearResults

__all__ = ["LinearResults", "fit_linear", "lm"]
