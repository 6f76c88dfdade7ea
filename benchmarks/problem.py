"""A penalized problem, with its objective and optimality conditions written out in plain numpy.

Nothing here uses penreg, so these checks are independent of the solver that they judge.
Coefficients are shaped (lambdas, 1 + p, responses), intercept first, on the data's own scale.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special


@dataclass(frozen=True, eq=False)
class Problem:
    """`mix` is glmnet's alpha. A response of classes is coded 0, 1, ..."""

    x: Any
    y: np.ndarray
    family: str = "gaussian"
    mix: float = 1.0
    weights: np.ndarray | None = None
    penalty_factor: np.ndarray | None = None

    @property
    def is_sparse(self):
        return sparse.issparse(self.x)

    @property
    def nbytes(self):
        parts = (self.x.data, self.x.indices, self.x.indptr) if self.is_sparse else (self.x,)
        return sum(part.nbytes for part in parts)

    @property
    def w(self):
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return weights / weights.sum()

    @property
    def factors(self):
        given = np.ones(self.x.shape[1]) if self.penalty_factor is None else self.penalty_factor
        return given / given.mean()

    @property
    def y_scale(self):
        """glmnet scales a gaussian response to unit variance, which shows in the ridge part."""
        if self.family != "gaussian":
            return 1.0
        return np.sqrt(self.w @ (self.y - self.w @ self.y) ** 2)

    @cached_property
    def x_mean(self):
        return self.w @ self.x

    @cached_property
    def x_scale(self):
        squares = self.x.power(2) if self.is_sparse else np.square(self.x, dtype=float)
        return np.sqrt(np.maximum(self.w @ squares - self.x_mean**2, 0))

    def losses(self, coefs, rows=slice(None)):
        """Half the deviance of each row at each lambda, shaped (rows, lambdas)."""
        y, eta = self._observed[rows], self._link(coefs, rows)
        if self.family == "gaussian":
            return (y - eta)[..., 0] ** 2 / 2
        if self.family == "binomial":
            return (np.logaddexp(0, eta) - y * eta)[..., 0]
        if self.family == "poisson":
            return (special.xlogy(y, y) - y * eta - y + np.exp(eta))[..., 0]
        return special.logsumexp(eta, axis=2) - (y * eta).sum(axis=2)

    def objective(self, lambdas, coefs):
        b = coefs[:, 1:] * self.x_scale[:, None]
        penalty = self.mix * np.abs(b) + (1 - self.mix) * b**2 / (2 * self.y_scale)
        return self.w @ self.losses(coefs) + lambdas * (penalty.sum(axis=2) @ self.factors)

    def violation(self, lambdas, coefs):
        """The largest breach of the optimality conditions, on the standardised scale."""
        mean = {
            "gaussian": np.asarray,
            "binomial": special.expit,
            "poisson": np.exp,
            "multinomial": lambda eta: special.softmax(eta, axis=2),
        }[self.family](self._link(coefs))
        residual = ((self._observed - mean) * self.w[:, None, None]).reshape(len(self.y), -1)
        totals, scale = residual.sum(axis=0), self.x_scale[:, None]
        gradient = (self.x.T @ residual - np.outer(self.x_mean, totals)) / np.where(scale, scale, 1)
        b = scale * _by_column(coefs)[1:]
        strength = np.outer(self.factors, np.repeat(lambdas, coefs.shape[2]))
        gradient -= strength * (1 - self.mix) * b / self.y_scale
        bound = strength * self.mix
        breach = np.where(b, np.abs(gradient - bound * np.sign(b)), np.abs(gradient) - bound)
        return max(breach.max(), np.abs(totals).max())

    @property
    def _observed(self):
        if self.family == "multinomial":
            return np.eye(int(self.y.max()) + 1)[self.y.astype(int), None]
        return self.y[:, None, None]

    def _link(self, coefs, rows=slice(None)):
        flat = _by_column(coefs)
        return (flat[0] + self.x[rows] @ flat[1:]).reshape(-1, len(coefs), coefs.shape[2])


def _by_column(coefs):
    return coefs.transpose(1, 0, 2).reshape(coefs.shape[1], -1)
