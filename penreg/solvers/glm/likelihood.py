"""A penalised likelihood on standardised columns, as its solvers share it."""

from dataclasses import dataclass

import numpy as np

from penreg.core import families
from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.errors import DataError
from penreg.core.families import Family
from penreg.core.rows import Rows
from penreg.solvers.active_set import CEILING, FLOOR, L1, L2, SLACK
from penreg.solvers.glm import kernels
from penreg.solvers.glm.block import Block
from penreg.solvers.glm.kernels import Point, Response
from penreg.solvers.penalty import Penalty, Scaling

_CODES = {
    families.GAUSSIAN: kernels.GAUSSIAN,
    families.BINOMIAL: kernels.BINOMIAL,
    families.POISSON: kernels.POISSON,
    families.MULTINOMIAL: kernels.MULTINOMIAL,
}


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The problem, for K linear predictors that each have an intercept and then p slopes.

    Attributes
    ----------
    terms : (6, 1 + p)
        The penalty, limits and slack of one predictor, in the rows of an `ActiveSet` table.
    start : (K,)
        Intercepts near those of the null model.
    level : The mean of a gaussian response, which is taken off it so that it costs no digits.
    size : The typical size of the response, which sets the rounding error of a gradient.
    """

    family: Family
    scaling: Scaling
    z: Block
    response: Response
    terms: Floats
    start: Floats
    level: float
    size: float

    @staticmethod
    def of(rows: Rows, family: Family, penalty: Penalty) -> "Likelihood":
        """Standardise, without copying the columns."""
        scaling, n = Scaling.of(rows, penalty), len(rows.y)
        w = rows.w / rows.w.sum()
        y = np.array(rows.y.reshape(n, -1).T, dtype=float, order="C")
        offset = np.zeros_like(y)
        if rows.offset is not None:
            offset += rows.offset.T
        level = 0.0
        if family == families.GAUSSIAN:
            y, offset = y - offset, np.zeros_like(y)
            if penalty.intercept:
                level = y[0, w.argmax()] + w @ (y[0] - y[0, w.argmax()])
            y -= level
        with np.errstate(over="ignore", invalid="ignore"):
            size = float(np.sqrt((y**2 @ w).sum())) or 1.0
        if not np.isfinite(size):
            raise DataError("The response is too large to square. Divide it by a constant.")
        response = Response(_CODES[family], y, offset, w, _logs(family, y))
        terms = _terms(scaling, penalty.intercept, size if family == families.GAUSSIAN else 1.0)
        start = _start(family, response) if penalty.intercept else np.zeros(len(y))
        if family == families.POISSON and not penalty.intercept:
            size = max(size, float(w @ np.exp(np.minimum(offset[0], 300))))
        z = Block.of(rows.x, scaling)
        return Likelihood(family, scaling, z, response, terms, start, level, size)

    @property
    def classes(self) -> int:
        """K."""
        return len(self.start)

    def variables(self, columns: Ints) -> Ints:
        """Where the intercepts and these columns' slopes are among all K (1 + p) variables."""
        firsts = np.arange(self.classes)[:, None] * self.terms.shape[1]
        return (firsts + np.concatenate([[0], columns + 1])).ravel()

    def point(self, coefs: Floats) -> Point:
        """A point to evaluate, for any set of columns."""
        eta, residuals = np.empty((2, *self.response.y.shape))
        scratch = np.empty((2, max(eta.shape[1], len(coefs))))
        return Point(coefs, np.empty_like(coefs), eta, residuals, np.zeros(2), scratch)

    def means(self, eta: Floats) -> Floats:
        """The fitted means for `eta` (K, n), and 0 in the rows without weight."""
        return np.where(self.response.w > 0, self.family.mean(np.minimum(eta, 1e300).T).T, 0)


def thresholds(terms: Floats, gradients: Floats, aim: float | Floats = 0.0) -> Floats:
    """The lambda below which each zero variable's violation would pass `aim`."""
    if terms[FLOOR, 1:].all() and terms[CEILING, 1:].all():
        pulls = np.abs(gradients)
    else:
        pulls = np.maximum(gradients * (terms[CEILING] > 0), -gradients * (terms[FLOOR] < 0))
    pulls -= aim * terms[SLACK]
    with np.errstate(over="ignore"):
        pulls /= np.maximum(terms[L1], 1e-300)
    return pulls


def cautioned(caution: float | Floats, overshot: Bools | np.bool_, slope: float | Floats) -> Floats:
    """The share of the mean working weight to add to every row's, after another Newton step.

    Rows that are fitted almost perfectly have no weight, so a step can throw them far to the wrong
    side. As in Levenberg and Marquardt's method, the remedy grows when that happens and then fades.
    It starts from the steepest `slope` over the total working weight, which is small near the end.
    """
    return np.where(overshot, np.clip(caution * 30, np.minimum(slope, 1e-4), 1), caution / 10)


def _terms(scaling: Scaling, intercept: bool, y_scale: float) -> Floats:
    """Until a path sets it, the slack is each column's norm."""
    terms = np.zeros((SLACK + 1, len(scaling.scale) + 1))
    terms[L1, 1:] = scaling.mix * scaling.factors
    terms[L2, 1:] = (1 - scaling.mix) * scaling.factors / y_scale
    terms[FLOOR, 1:] = np.where(scaling.usable, scaling.lower, 0)
    terms[CEILING, 1:] = np.where(scaling.usable, scaling.upper, 0)
    terms[SLACK] = np.append(1, np.sqrt(np.where(scaling.usable, scaling.square, 1)))
    if intercept:
        terms[FLOOR, 0], terms[CEILING, 0] = -np.inf, np.inf
    return terms


def _logs(family: Family, y: Floats) -> Floats:
    if family == families.GAUSSIAN:
        return y[0]
    if family == families.BINOMIAL:
        y = np.vstack([y, 1 - y])
    logs = families.log_or_zero(y)
    return logs[0] if family == families.POISSON else (y * logs).sum(axis=0)


def _start(family: Family, response: Response) -> Floats:
    _, y, offset, w, _ = response
    with np.errstate(divide="ignore"):
        start = family.link(y @ w)
    if not np.isfinite(start).all():
        lack = "positive count" if family == families.POISSON else "row of one class"
        raise DataError(f"The training rows hold no {lack}, so no finite fit exists.")
    if family == families.POISSON:
        top = offset[0, w > 0].max()
        return start - top - np.log(np.exp(np.minimum(offset - top, 0)) @ w)
    return start - offset @ w
