"""Response distributions: what ties a linear predictor to the response.

A family's response `y` is (n,): numbers, counts, or each row's share of events. The multinomial's
is (n, K), each row's shares of the classes. A linear predictor `eta` is shaped like `y`, or has an
axis for L models after the first.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.errors import PenregError
from penreg.core.rows import Rows


@dataclass(frozen=True)
class Family:
    """The gaussian family, and the base of the others. All links are canonical."""

    name: ClassVar[str] = "gaussian"
    #: How the response is to be read: as ``"numeric"`` or as ``"classes"``.
    response: ClassVar[str] = "numeric"

    def link(self, mean: Floats) -> Floats:
        """The linear predictor that gives `mean`."""
        return mean

    def mean(self, eta: Floats) -> Floats:
        """The inverse link."""
        return eta

    def variance(self, mean: Floats) -> Floats:
        """The working weights: the derivative of the mean by the linear predictor."""
        return np.ones_like(mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        """Each row's deviance, before weights: (n,) or (n, L)."""
        return (beside(y, eta) - eta) ** 2

    def saturated(self, rows: Rows) -> float:
        """The log-likelihood of a perfect fit to a design's own rows.

        Less half a model's deviance, it is the log-likelihood in R's ``AIC``.
        """
        raise NotImplementedError("The gaussian likelihood depends on the fitted variance.")

    def classify(self, eta: Floats) -> Ints:
        """The position of the likeliest class; the earlier one in a tie."""
        raise PenregError(f"A fit of the {self.name} family has no classes to predict.")


@dataclass(frozen=True)
class Poisson(Family):
    """Counts, with the log link."""

    name: ClassVar[str] = "poisson"

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, eta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        # In terms of log(mean / y) nothing of the size of a huge count is subtracted.
        y = beside(y, eta)
        gap = eta - log_or_zero(y)
        with np.errstate(over="ignore"):
            return 2 * np.where(y > 0, np.where(y > 0, y, 1) * (np.expm1(gap) - gap), np.exp(gap))

    def saturated(self, rows: Rows) -> float:
        return float(rows.w @ _stirling_gap(rows.y))


@dataclass(frozen=True)
class Multinomial(Family):
    """Classes, with a linear predictor for each: the symmetric form, which has no base class."""

    name: ClassVar[str] = "multinomial"
    response: ClassVar[str] = "classes"

    def link(self, mean: Floats) -> Floats:
        logs = np.log(mean)
        return logs - logs.mean(axis=-1, keepdims=True)

    def mean(self, eta: Floats) -> Floats:
        odds = np.exp(eta - eta.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        y, eta = beside(y, eta), eta - eta.max(axis=-1, keepdims=True)
        return 2 * ((y * (log_or_zero(y) - eta)).sum(axis=-1) + np.log(np.exp(eta).sum(axis=-1)))

    def saturated(self, rows: Rows) -> float:
        if rows.y.ndim == 1:
            return 0.0
        each = _stirling_gap(rows.y).sum(axis=1) - _stirling_gap(rows.y.sum(axis=1))
        return float(rows.w @ each)

    def classify(self, eta: Floats) -> Ints:
        return eta.argmax(axis=-1)


@dataclass(frozen=True)
class Binomial(Multinomial):
    """Two classes, with the logit link. The event is the second, or the first column of counts."""

    name: ClassVar[str] = "binomial"

    def link(self, mean: Floats) -> Floats:
        return np.log(mean) - np.log1p(-mean)

    def mean(self, eta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-eta))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        y = beside(y, eta)
        loss = np.log1p(np.exp(-np.abs(eta))) + ((eta > 0) - y) * eta
        return 2 * (loss + (y * log_or_zero(y) + (1 - y) * log_or_zero(1 - y)))

    def classify(self, eta: Floats) -> Ints:
        return (eta > 0).astype(np.intp)


def beside(y: Floats, eta: Floats) -> Floats:
    """`y` with an axis for the models, if `eta` has one."""
    return y if y.ndim == eta.ndim else y[:, None]


def log_or_zero(y: Floats) -> Floats:
    """The logarithm, and 0 at 0, for use in y log y."""
    return np.log(np.where(y > 0, y, 1))


def _stirling_gap(y: Floats) -> Floats:
    """y log y - y - log y!, by Stirling's series where the terms would cancel."""
    from scipy.special import gammaln

    large = np.maximum(y, 1e4)
    series = -0.5 * np.log(2 * np.pi * large) - 1 / (12 * large)
    return np.where(y > 1e4, series, y * log_or_zero(y) - y - gammaln(y + 1))


GAUSSIAN, BINOMIAL, POISSON, MULTINOMIAL = Family(), Binomial(), Poisson(), Multinomial()
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON, MULTINOMIAL)}
