"""The elastic-net penalty, and the standardised columns on which it acts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.errors import DataError
from penreg.core.moments import Data, Moments
from penreg.core.path import Path
from penreg.solvers.columns import column_moments


@dataclass(frozen=True, eq=False)
class Penalty:
    """The penalty as the caller gave it, already checked.

    Attributes
    ----------
    mix : 1 for the lasso, 0 for ridge.
    factors : (p,) or None
        0 leaves a column unpenalised, and infinity leaves it out.
    lower, upper : (p,) or None
        Limits on the data's own scale, with 0 between them.
    """

    mix: float = 1.0
    factors: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    standardize: bool = True
    intercept: bool = True


@dataclass(frozen=True, eq=False)
class Scaling:
    """The columns z = (x - centre) / scale, and the penalty on their coefficients. All are (p,).

    Attributes
    ----------
    usable : False for a constant column and one that is left out. Its coefficient stays 0.
    square : The weighted mean of z².
    factors : Rescaled to sum to p.
    deviations : The columns' standard deviations, whether or not they are the `scale`.
    """

    mix: float
    centre: Floats
    scale: Floats
    usable: Bools
    square: Floats
    factors: Floats
    lower: Floats
    upper: Floats
    deviations: Floats

    @staticmethod
    def of(data: Data, penalty: Penalty) -> "Scaling":
        """As in glmnet, a model without an intercept is still scaled by the centred deviation."""
        if isinstance(data, Moments):
            mean, variance = data.mean[:-1], data.cross.diagonal()[:-1] / data.weight
        else:
            mean, variance = column_moments(data.x, data.w)
        if not np.isfinite(variance).all():
            raise DataError("A column's values are too large to square. Divide it by a constant.")
        p = len(mean)
        usable = variance > 0
        factors = np.ones(p)
        if penalty.factors is not None:
            finite = np.isfinite(penalty.factors)
            usable &= finite
            factors = np.where(finite, penalty.factors, 1.0)
            factors *= p / (factors.sum() or p)
        deviations = np.sqrt(np.maximum(variance, 0))
        scale = np.where(usable, deviations, 1.0) if penalty.standardize else np.ones(p)
        centre = mean if penalty.intercept else np.zeros(p)
        square = (variance + (mean - centre) ** 2) / scale**2
        lower = np.full(p, -np.inf) if penalty.lower is None else penalty.lower * scale
        upper = np.full(p, np.inf) if penalty.upper is None else penalty.upper * scale
        limits = lower, upper
        return Scaling(penalty.mix, centre, scale, usable, square, factors, *limits, deviations)

    def largest_lambda(self, gradient: Floats) -> float:
        """Where a default grid starts, from the gradient at the fit of the unpenalised columns."""
        penalized = self.usable & (self.factors > 0)
        steepest = (np.abs(gradient[penalized]) / self.factors[penalized]).max(initial=0)
        return float(steepest) / max(self.mix, 1e-3)

    def path(
        self, lambdas: Floats, intercepts: Floats, columns: Ints, coefs: Floats, **rest: Any
    ) -> Path:
        """The `Path` for coefficients of z, with `columns` in any order. `coefs` is used up."""
        if (columns[1:] < columns[:-1]).any():
            order = np.argsort(columns)
            columns, coefs = columns[order], coefs[order]
        coefs /= self.scale[columns].reshape(-1, *[1] * (coefs.ndim - 1))
        shift = self.centre[columns] @ coefs.reshape(len(columns), intercepts.size)
        intercepts = intercepts - shift.reshape(intercepts.shape)
        width, deviations = len(self.scale), self.deviations
        return Path(lambdas, intercepts, columns, coefs, width, deviations=deviations, **rest)
