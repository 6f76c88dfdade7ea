"""penreg's models as scikit-learn estimators, and R's formulas as a transformer."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "penreg.sklearn needs scikit-learn. Install it with: pip install scikit-learn",
        name="sklearn",
    )

from penreg.sklearn.least_squares import BestSubsetRegressor, PCRegressor, PLSRegressor
from penreg.sklearn.penalized import (
    ElasticNetClassifier,
    ElasticNetRegressor,
    LassoRegressor,
    RidgeRegressor,
)
from penreg.sklearn.transformer import FormulaTransformer

__all__ = [
    "BestSubsetRegressor",
    "ElasticNetClassifier",
    "ElasticNetRegressor",
    "FormulaTransformer",
    "LassoRegressor",
    "PCRegressor",
    "PLSRegressor",
    "RidgeRegressor",
]
