"""Regularized regression and model selection, with R's formulas and statsmodels' manners.

>>> from penreg import datasets, lasso
>>> lasso("wage ~ age*educ*sex", datasets.load("CPS85"))
<lasso wage ~ age * educ * sex: lambda=1.179 (1se), 3 of 7 nonzero, R²=0.164>

For R's function names and the digits that R prints, see `penreg.r`.
"""

from importlib import import_module
from types import ModuleType

from penreg import datasets
from penreg.core.errors import DataError, FormulaError, PenregError, PenregWarning
from penreg.formula import model_matrix
from penreg.models.anova import anova
from penreg.models.compare import compare
from penreg.models.components import PCR, PLSR, pcr, plsr
from penreg.models.lm import lm
from penreg.models.pca import pca
from penreg.models.penalized import ElasticNet, Lasso, Ridge, elastic_net, lasso, ridge
from penreg.models.saved import load
from penreg.models.step import step
from penreg.models.subset import BestSubset, best_subset
from penreg.models.vif import vif

__version__ = "0.1.0"

__all__ = [
    "PCR",
    "PLSR",
    "BestSubset",
    "DataError",
    "ElasticNet",
    "FormulaError",
    "Lasso",
    "PenregError",
    "PenregWarning",
    "Ridge",
    "anova",
    "best_subset",
    "compare",
    "datasets",
    "elastic_net",
    "lasso",
    "lm",
    "load",
    "model_matrix",
    "pca",
    "pcr",
    "plsr",
    "ridge",
    "step",
    "vif",
]


def __getattr__(name: str) -> ModuleType:
    # Most programs never use R's door, so it is imported when it is first named.
    if name == "r":
        return import_module("penreg.r")
    raise AttributeError(f"module 'penreg' has no attribute {name!r}")
