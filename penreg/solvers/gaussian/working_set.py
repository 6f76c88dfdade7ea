"""The path for more columns than rows: solve on a few of them, then check them all.

A check reads all of X, so one matrix product checks a batch of lambdas. With them it takes two
scouts: rough solutions further down the path, whose gradients say which columns the next batch
will need. A batch therefore seldom fails, and the Gram matrix stays small.
"""

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.work import parallel
from penreg.solvers.active_set import L1, LINEAR, SLACK, ActiveSet, Solutions
from penreg.solvers.gaussian.dual_newton import DualNewton
from penreg.solvers.gaussian.screening import Screen
from penreg.solvers.gaussian.squares import Squares

#: The scouts go down to this share of a batch's last lambda.
_STRIDE = 0.6
#: A column joins when a scout finds its gradient above this share of its threshold.
_NEAR = 0.93


class WorkingSet:
    """The columns in play, and the solver on them."""

    def __init__(self, problem: Squares) -> None:
        self.z, self.all = problem.z, problem.table()
        self.most_active = max(len(self.z.y), 60) if problem.scaling.mix < 1 else np.inf
        self.screen = Screen(self.z, self.all)
        self.columns = np.arange(0)
        self.values = np.empty((0, len(self.z.y)))
        self.solver: ActiveSet | DualNewton = ActiveSet(np.empty((0, 0)), self.all[:, :0].copy())
        #: The smallest lambda that has been scouted.
        self.horizon = np.inf
        self.gradient = problem.linear
        self._add((problem.scaling.usable & (problem.scaling.factors == 0)).nonzero()[0])

    def null_gradient(self) -> Floats:
        """The gradient at the fit of the unpenalised columns."""
        self.gradient = self.z.products(self._residuals(self.solver.solve(np.zeros(1)).coefs))[:, 0]
        return self.gradient

    def advance(self, lambdas: Floats) -> tuple[Ints, Solutions]:
        """The columns in play, and the solutions at the first few lambdas."""
        if self.horizon == np.inf:
            scores = np.abs(self.gradient) / (self.all[L1] * lambdas[0] + self.all[SLACK])
            scores[self.columns] = 0
            self._grow(scores, _STRIDE * _NEAR)
            self.horizon = lambdas[0] * _STRIDE
        while True:
            count = min(max(int((lambdas >= self.horizon).sum()), 1), 30)
            scouts = _scouts(lambdas[count - 1], lambdas[count:])
            found = self._solve(lambdas[:count])
            tried, coefs = np.concatenate([lambdas[:count], scouts]), found.coefs
            if len(scouts):
                coefs = np.vstack([coefs, self.solver.copy().solve(scouts, rough=True).coefs])
            scores, worst = self.screen.scores(self._residuals(coefs), tried, count)
            failed = worst[:count] > 1
            good, columns = int(failed.argmax()) if failed.any() else count, self.columns
            if good < count:
                self.solver.restart(coefs[good])
            if good > count // 2:
                self.horizon = tried[-1]
            if good < len(lambdas):
                self._grow(scores, _NEAR)
            if good:
                return columns, Solutions(coefs[:good], found.gains[:good], found.errors[:good])

    def _solve(self, lambdas: Floats) -> Solutions:
        """Work on the residuals once the active columns outnumber the rows, unless that fails."""
        if isinstance(self.solver, ActiveSet) and self.solver.size > self.most_active:
            self.solver = DualNewton(self.values, self.z.y, self.solver.table)
        if isinstance(self.solver, DualNewton):
            table = self.solver.table.copy()
            if lambdas[-1] > 0 and (found := self.solver.solve(lambdas)).errors.max() <= 1:
                return found
            values = self.values[: len(self.columns)]
            self.solver, self.most_active = ActiveSet(values @ values.T, table), np.inf
        return self.solver.solve(lambdas)

    def _residuals(self, coefs: Floats) -> Floats:
        used = np.flatnonzero(coefs.any(axis=0)).max(initial=-1) + 1
        return self.z.y - coefs[:, :used] @ self.values[:used]

    def _grow(self, scores: Floats, least: float) -> None:
        wanted = (scores > least).nonzero()[0]
        most = 100 + self.solver.size * (1 if isinstance(self.solver, ActiveSet) else 10)
        if len(wanted) > most:
            wanted = np.sort(wanted[np.argpartition(-scores[wanted], most)[:most]])
        self._add(wanted)

    def _add(self, new: Ints) -> None:
        solver, n = self.solver, len(self.z.y)
        m, end = len(self.columns), len(self.columns) + len(new)
        if end > len(self.values):
            room = min(max(end * 3 // 2, 512), self.all.shape[1]) // 16 * 16 + 24
            self.values = _enlarged(self.values[:m], (room, n))
        self.values[m:end] = self.z.columns(new)
        if isinstance(solver, DualNewton):
            solver.values = self.values
        else:
            self._extend_gram(solver, m, end)
        table = self.all.take(new, axis=1)
        table[LINEAR] = self.values[m:end] @ self.z.y
        solver.table = np.hstack([solver.table, table])
        self.columns = np.concatenate([self.columns, new])
        self.screen.omit(new)

    def _extend_gram(self, solver: ActiveSet, m: int, end: int) -> None:
        if end > len(solver.gram):
            solver.gram = _enlarged(solver.gram[:m, :m], (len(self.values),) * 2)
        gram, values = solver.gram, self.values

        def fill(part: slice) -> None:
            np.matmul(values[part], values[m:end].T, out=gram[part, m:end])
            if part.start < m:
                gram[m:end, part] = gram[part, m:end].T

        parts = [slice(0, m // 2), slice(m // 2, m), slice(m, end)]
        parallel(fill, parts, 2e-11 * (end - m) * end * values.shape[1], sure=True)


def _scouts(last: float, later: Floats) -> Floats:
    later = later[later > 0]
    far = max(int((later >= last * _STRIDE).sum()), 1) - 1
    return later[sorted({far // 2, far})] if len(later) else later


def _enlarged(old: Floats, shape: tuple[int, ...]) -> Floats:
    new = np.empty(shape)
    new[: old.shape[0], : old.shape[1]] = old
    return new
