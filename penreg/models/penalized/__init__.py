"""The lasso, ridge regression and the elastic net."""

from penreg.models.penalized.calls import elastic_net, lasso, ridge
from penreg.models.penalized.fitting import fit_design
from penreg.models.penalized.models import ElasticNet, Lasso, Ridge
from penreg.models.penalized.results import PenalizedResults

__all__ = [
    "ElasticNet",
    "Lasso",
    "PenalizedResults",
    "Ridge",
    "elastic_net",
    "fit_design",
    "lasso",
    "ridge",
]
