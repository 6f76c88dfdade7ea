"""Newton's method on the dual, for a ridge or elastic net that uses more columns than it has rows.

With a ridge part, the residuals determine the coefficients. The unknown is then the linear
predictor, which must reproduce itself: from it come residuals, from them coefficients, and from
those a linear predictor again. The equations are semismooth (Li, Sun and Toh 2018), and their
Jacobian has a row for each row of the data, however many columns are active.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from penreg.core.arrays import Bools, Floats, Ints, is_sparse
from penreg.core.work import checkpoint
from penreg.solvers.active_set import CEILING, FLOOR, L1, L2, SLACK
from penreg.solvers.glm.block import Block
from penreg.solvers.glm.kernels import HISTORY, LOSS, Trail, extrapolation, score_rows
from penreg.solvers.glm.likelihood import Likelihood

_MOST_UNKNOWNS = 4000
_MOST_STEPS = 100


@dataclass(frozen=True, eq=False)
class _Guess:
    """A linear predictor `eta` (K, n), and what follows from it at one lambda.

    Attributes
    ----------
    fitted : The part of the next linear predictor that comes from the penalised columns.
    value : The dual objective, but for the term in the unpenalised coefficients.
    pulls : (K, u), the gradients of those coefficients.
    active : (K, 1 + m), which penalised coefficients are off zero and their limits; None for ridge.
    """

    eta: Floats
    residuals: Floats
    fitted: Floats
    value: float
    pulls: Floats
    active: Bools | None


def suits(problem: Likelihood) -> bool:
    """Whether each coefficient has a ridge part or else is wholly free, and the rows are few."""
    terms = problem.terms[:, _free(problem.terms)]
    plain = not terms[L1].any() and np.isinf(terms[[FLOOR, CEILING]]).all()
    unknowns = problem.response.y.size + terms.shape[1] * problem.classes
    return bool(plain and unknowns <= _MOST_UNKNOWNS and not is_sparse(problem.z.x))


def _free(terms: Floats) -> Bools:
    return (terms[L2] == 0) & (terms[FLOOR] < terms[CEILING])


class ByRows:
    """The solver, which keeps its Jacobian's factors for as long as they pay."""

    def __init__(self, problem: Likelihood) -> None:
        self.problem, terms = problem, problem.terms
        (classes, n), width = problem.response.y.shape, terms.shape[1]
        self.point = problem.point(np.empty(0))
        self.roots = np.sqrt(np.where(problem.response.w > 0, problem.response.w, 1))
        self.free = np.flatnonzero(_free(terms))
        self.norms, self.unpenalised = terms[SLACK, self.free], problem.z.formed(self.free)
        penalised = (terms[L2] > 0) & (terms[FLOOR] < terms[CEILING])
        self.ridge = not terms[L1].any() and np.isinf(terms[[FLOOR, CEILING]][:, penalised]).all()
        #: For each class, the sum of z z' / l2 over the columns that `included` marks.
        self.grams = np.zeros((1 if self.ridge else classes, n, n))
        self.included = np.zeros((len(self.grams), width), dtype=bool)
        if self.ridge:
            self._include(penalised[None])
        self.factors: tuple[Floats, Ints] | None = None

    def solve(self, z: Block, variables: Ints, terms: Floats, trail: Trail) -> bool:
        """Fill in the trail after its history; False if that takes more digits than there are."""
        classes, width = self.problem.classes, len(z.centre) + 1
        self.z, self.columns, self.terms = z, variables[:width], terms[:, :width]
        self.give = 1 / np.where(self.terms[L2] > 0, self.terms[L2], np.inf)
        coefs, free = trail.coefs.reshape(-1, classes, width), self.columns.searchsorted(self.free)
        etas = np.empty((len(coefs), *self.point.eta.shape))
        etas[:HISTORY] = z.times(coefs[:HISTORY].reshape(-1, width)).reshape(etas[:HISTORY].shape)
        etas[:HISTORY] += self.problem.response.offset
        levels, residuals = coefs[:, :, free], np.empty_like(etas[HISTORY:])
        for at in range(HISTORY, len(coefs)):
            near, far = extrapolation(trail.lambdas, at)
            for past in (etas, levels):
                oldest, before, last = past[at - HISTORY : at]
                past[at] = last + near * (last - before) + far * (before - oldest)
            with np.errstate(over="ignore", invalid="ignore"):
                guess = self._solved(etas[at], levels[at], trail, at)
            if guess is None:
                return False
            etas[at], residuals[at - HISTORY] = guess.eta, guess.residuals
        gradients = trail.gradients[HISTORY:].reshape(-1, classes, width)
        gradients[:] = z.products(residuals.reshape(-1, len(self.roots))).reshape(gradients.shape)
        for at in range(HISTORY, len(coefs)):
            coefs[at] = self._coefs(gradients[at - HISTORY], trail.lambdas[at])
        coefs[:, :, free] = levels
        return True

    def _solved(self, eta: Floats, levels: Floats, trail: Trail, at: int) -> _Guess | None:
        """The solution at one lambda, with the unpenalised coefficients left in `levels`."""
        lam, guess, before = trail.lambdas[at], self._guess(eta, trail.lambdas[at]), np.inf
        # Large factors are kept even when a step with them gains little.
        slowest = min(eta.size / 4000, 0.3)
        for _ in range(_MOST_STEPS):
            checkpoint()
            reached = self.problem.response.offset + guess.fitted + levels @ self.unpenalised
            residuals, trail.losses[at] = self._scored(reached)
            # By the Cauchy-Schwarz inequality, this bounds the violation of every column.
            error = np.linalg.norm((residuals - guess.residuals) / self.roots, axis=1).max()
            error += np.abs(guess.pulls / self.norms).max(initial=0)
            if error <= trail.aims[at]:
                trail.errors[at] = error
                trail.residuals[at] = residuals.ravel()[: trail.residuals.shape[1]]
                return guess
            fresh = self.factors is None or not error < slowest * before
            if fresh:
                self._factor(guess, lam)
            moved = self._stepped(guess, reached, levels, lam, 40 if fresh else 1)
            if moved is None and fresh:
                return None
            guess, before = moved or guess, error if moved else 0.0
        return None

    def _stepped(
        self, guess: _Guess, reached: Floats, levels: Floats, lam: float, tries: int
    ) -> _Guess | None:
        """Take a Newton step, shortened until it does not lower the dual objective."""
        assert self.factors
        wrong = np.append(reached - guess.eta, guess.pulls)
        step = lapack.dgetrs(*self.factors, wrong)[0]
        ahead = levels + step[reached.size :].reshape(levels.shape)
        value = guess.value - np.vdot(ahead, guess.pulls)
        blur = 1e-13 * (abs(value) + self.problem.size)
        for length in 0.4 ** np.arange(tries):
            eta = guess.eta + length * step[: reached.size].reshape(reached.shape)
            moved = self._guess(eta, lam)
            if moved.value - np.vdot(ahead, moved.pulls) >= value - blur:
                levels[:] = ahead
                return moved
        return None

    def _scored(self, eta: Floats) -> tuple[Floats, float]:
        point = self.point._replace(eta=eta, residuals=np.empty_like(eta), totals=np.zeros(2))
        score_rows(self.problem.response, point, 0, eta.shape[1])
        return point.residuals, point.totals[LOSS]

    def _coefs(self, gradients: Floats, lam: float) -> Floats:
        """The penalised coefficients at which these gradients would be optimal."""
        if self.ridge:
            return gradients * (self.give / lam)
        coefs, terms = gradients / lam, self.terms
        coefs -= np.maximum(np.minimum(coefs, terms[L1]), -terms[L1])
        return np.maximum(np.minimum(coefs * self.give, terms[CEILING]), terms[FLOOR])

    def _guess(self, eta: Floats, lam: float) -> _Guess:
        residuals, loss = self._scored(eta)
        if self.ridge:
            fitted, active = residuals @ self.grams[0] / lam, None
            penalty = np.vdot(residuals, fitted) / 2
        else:
            coefs, terms = self._coefs(self.z.products(residuals), lam), self.terms
            fitted = self.z.times(coefs)
            penalty = lam * (np.abs(coefs) @ terms[L1] + coefs**2 @ terms[L2] / 2).sum()
            active = (coefs != 0) & (terms[FLOOR] < coefs) & (coefs < terms[CEILING])
        value = loss + penalty + np.vdot(residuals, eta - self.problem.response.offset - fitted)
        return _Guess(eta, residuals, fitted, value, residuals @ self.unpenalised.T, active)

    def _include(self, wanted: Bools) -> None:
        for gram, now, then in zip(self.grams, self.included, wanted, strict=True):
            for changed, update in ((then & ~now, np.add), (now & ~then, np.subtract)):
                columns = np.flatnonzero(changed)
                for first in range(0, len(columns), 512):
                    checkpoint()
                    some = columns[first : first + 512]
                    z = self.problem.z.formed(some)
                    z /= np.sqrt(self.problem.terms[L2, some, None])
                    update(gram, z.T @ z, out=gram)
        self.included = wanted

    def _factor(self, guess: _Guess, lam: float) -> None:
        """Factor the Jacobian, whose unknowns are `eta` and then the unpenalised coefficients."""
        if guess.active is not None:
            wanted = np.zeros_like(self.included)
            wanted[:, self.columns] = guess.active
            self._include(wanted)
        problem, u = self.problem, self.unpenalised
        (classes, n), size = guess.eta.shape, guess.eta.size
        means = problem.means(guess.eta)
        weights = -means[:, None] * means if classes > 1 else np.empty((1, 1, n))
        weights[np.diag_indices(classes)] = problem.family.variance(means)
        weights *= problem.response.w
        self.factors = None
        jacobian = np.zeros((size + guess.pulls.size,) * 2, order="F")
        for k, gram in enumerate(np.broadcast_to(self.grams, (classes, n, n))):
            rows, own = np.s_[k * n : (k + 1) * n], np.s_[size + k * len(u) :]
            jacobian[rows, own][:, : len(u)] = -u.T
            for other in range(classes):
                columns = np.s_[other * n : (other + 1) * n]
                np.multiply(gram.T, weights[k, other] / lam, out=jacobian[rows, columns])
                jacobian[own, columns][: len(u)] = u * weights[k, other]
        # The damping settles the intercepts of classes, to which any one number may be added.
        damping = 1e-10 * weights.trace().sum() * np.tile(self.norms**2, classes) + 1e-200
        jacobian[np.diag_indices(len(jacobian))] += np.append(np.ones(size), damping)
        self.factors = lapack.dgetrf(jacobian, overwrite_a=True)[:2]
