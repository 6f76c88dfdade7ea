"""Cp, AIC, BIC and adjusted R², for every model."""

from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Criteria:
    """The criteria of L models fitted to the same rows.

    Attributes
    ----------
    rss : (L,)
    df : (L,)
        Degrees of freedom without the intercept.
    tss : The null model's residual sum of squares.
    n : Rows of positive weight.
    intercept : How many free intercepts there are: True or False, except with several classes.
    log_weights : The sum of the logarithms of those weights, which is part of the likelihood.
    """

    rss: Floats
    df: Floats
    tss: float
    n: int
    intercept: int
    log_weights: float = 0.0

    @property
    def parameters(self) -> Floats:
        """Degrees of freedom with the intercept."""
        return self.df + self.intercept

    @property
    def rsquared(self) -> Floats:
        """1 - RSS / TSS."""
        return 1 - self.rss / self.tss

    @property
    def adjr2(self) -> Floats:
        """R² with each sum of squares divided by its degrees of freedom; NaN with none left."""
        left = self.n - self.parameters
        inflation = (self.n - self.intercept) / np.where(left > 0, left, np.nan)
        return 1 - self.rss / self.tss * inflation

    def cp(self, noise: float) -> Floats:
        """Mallows' Cp, given the error variance of the full model."""
        return self.rss / (noise or np.nan) - self.n + 2 * self.parameters

    def penalized(self, k: float) -> Floats:
        """R's ``extractAIC``: n log(RSS / n), plus `k` for each parameter."""
        with np.errstate(divide="ignore"):
            return self.n * np.log(self.rss / self.n) + k * self.parameters

    def step_score(self, scale: float, k: float) -> Floats:
        """What R's ``step`` minimises: `penalized` or, given the error variance, Cp with `k`."""
        return self.cp(scale) + (k - 2) * self.parameters if scale else self.penalized(k)

    @property
    def relative_bic(self) -> Floats:
        """The BIC of R's leaps package, which is measured from the null model's fit."""
        return self.penalized(np.log(self.n)) - self.n * np.log(self.tss / self.n)

    def information(self, k: float) -> Floats:
        """R's ``AIC(k=k)``: -2 log-likelihood, plus `k` for each parameter and the variance."""
        return self.penalized(k) + k + self.n * (1 + np.log(2 * np.pi)) - self.log_weights

    @property
    def aic(self) -> Floats:
        """R's ``AIC``."""
        return self.information(2)

    @property
    def bic(self) -> Floats:
        """R's ``BIC``."""
        return self.information(np.log(self.n))


@dataclass(frozen=True, eq=False)
class DevianceCriteria(Criteria):
    """The same for a family without a variance to estimate, where `rss` and `tss` are deviances.

    Attributes
    ----------
    saturated : The log-likelihood of a perfect fit.
    """

    saturated: float = 0.0

    def information(self, k: float) -> Floats:
        """R's ``AIC(k=k)`` for a ``glm``."""
        return self.rss - 2 * self.saturated + k * self.parameters
