"""Regularized regression and model selection, with R's formulas and statsmodels' manners."""

from importlib import import_module
from typing import Any

from penreg.core.errors import DataError, FormulaError, PenregError, PenregWarning

_HOMES = {
    "models.penalized": "lasso ridge elastic_net Lasso Ridge ElasticNet",
    "models.lm": "lm",
    "models.anova": "anova",
    "models.vif": "vif",
    "models.subset": "best_subset BestSubset",
    "models.step": "step",
    "models.components": "pcr plsr PCR PLSR",
    "models.pca": "pca",
    "models.compare": "compare",
    "models.saved": "load",
    "formula": "model_matrix",
}
__all__ = ["DataError", "FormulaError", "PenregError", "PenregWarning"]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"penreg.{home}"), name)
    raise AttributeError(name)
