"""The path for more columns than rows: solve on a few of them, then check them all.

A check reads all of X, so one matrix product checks many lambdas. With them it takes two scouts:
rough solutions further down the path, whose gradients say which columns the next batch will need.
"""

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.work import parallel
from penreg.solvers.active_set import (
    CEILING,
    COEF,
    FLOOR,
    L1,
    LINEAR,
    SLACK,
    ActiveSet,
    Solutions,
)
from penreg.solvers.squares import Squares

#: A scout goes down to this share of the last lambda.
STRIDE = 0.6
#: A column joins when its gradient is above this share of its threshold.
NEAR = 0.85
LOG = []


class WorkingSet:
    """The columns in play, their Gram matrix, and the solver on them."""

    def __init__(self, problem: Squares) -> None:
        self.z, self.all = problem.z, problem.table()
        self.free = (problem.scaling.usable & (problem.scaling.factors == 0)).nonzero()[0]
        self.columns = np.arange(0)
        self.values = np.empty((0, len(self.z.y)))
        self.solver = ActiveSet(np.empty((0, 0)), self.all[:, :0].copy())
        self.horizon = np.inf
        self.last = np.inf
        self.gradient = problem.linear
        self._add(self.free)

    def null_gradient(self) -> Floats:
        """The gradient at the fit of the unpenalised columns."""
        self.gradient = self.z.products(self._residuals(self.solver.solve(np.zeros(1)).coefs))[:, 0]
        return self.gradient

    def advance(self, lambdas: Floats) -> tuple[Ints, Solutions]:
        """The columns in play, and the solutions at the first few lambdas."""
        if self.horizon == np.inf:
            self._grow(self._scores(self.gradient[:, None], lambdas[:1] * 0.5)[:, 0], 0.0)
            self.horizon = lambdas[0] * STRIDE
        while True:
            count = min(max(int((lambdas >= self.horizon).sum()), 1), 32)
            found = self.solver.solve(lambdas[:count])
            later = lambdas[count:]
            further = max(int((later >= lambdas[count - 1] * STRIDE).sum()), 1)
            scouts = later[sorted({(further - 1) // 2, further - 1})] if len(later) else later
            tried, coefs = np.concatenate([lambdas[:count], scouts]), found.coefs
            if len(scouts):
                coefs = np.vstack([coefs, self.solver.copy().solve(scouts).coefs])
            scores = self._scores(self.z.products(self._residuals(coefs)), tried)
            failed = (scores[:, :count] > 1).any(axis=0)
            good = int(failed.argmax()) if failed.any() else count
            LOG.append((count, good, len(self.columns), self.solver.size))
            columns = self.columns
            if good < count:
                self.solver.restart(coefs[good])
            if good > count // 2:
                self.horizon = tried[-1]
            if good < len(lambdas):
                self._grow(scores[:, good:].max(axis=1), NEAR)
            if good:
                return columns, Solutions(coefs[:good], found.gains[:good], found.errors[:good])

    def _residuals(self, coefs: Floats) -> Floats:
        return self.z.y - coefs @ self.values[: len(self.columns)]

    def _scores(self, gradients: Floats, lambdas: Floats) -> Floats:
        """Each gradient (p, L) over the largest that keeps its column at zero; 0 if in play."""
        table = self.all
        pulls = np.maximum(
            gradients * (table[CEILING] > 0)[:, None], -gradients * (table[FLOOR] < 0)[:, None]
        )
        pulls /= table[L1, :, None] * lambdas + 2 * table[SLACK, :, None]
        pulls[self.columns] = 0
        return pulls

    def _grow(self, scores: Floats, least: float) -> None:
        wanted = (scores > least).nonzero()[0]
        most = 100 + self.solver.size
        if len(wanted) > most:
            wanted = np.sort(wanted[np.argpartition(-scores[wanted], most)[:most]])
        self._add(wanted)

    def _add(self, new: Ints) -> None:
        solver, m = self.solver, len(self.columns)
        end = m + len(new)
        if end > len(self.values):
            room = end * 3 // 2 // 16 * 16 + 24
            values, gram = np.empty((room, len(self.z.y))), np.empty((room, room))
            values[:m], gram[:m, :m] = self.values[:m], solver.gram[:m, :m]
            self.values, solver.gram = values, gram
        self.values[m:end] = self.z.columns(new)
        np.matmul(self.values[m:end], self.values[:end].T, out=solver.gram[m:end, :end])
        solver.gram[:m, m:end] = solver.gram[m:end, :m].T
        table = self.all[:, new]
        table[LINEAR] = self.values[m:end] @ self.z.y
        solver.table = np.ascontiguousarray(np.hstack([solver.table, table]))
        self.columns = np.concatenate([self.columns, new])
