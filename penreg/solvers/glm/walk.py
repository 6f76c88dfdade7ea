"""The way along a path: working sets of columns, and the choice of a solver for each.

A few lambdas at a time are solved on a working set. One matrix product then checks them on all the
other columns, and shows which of those the next few will need.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penreg.core.arrays import Floats, Ints, is_sparse
from penreg.solvers.active_set import CEILING, FLOOR
from penreg.solvers.glm import by_rows
from penreg.solvers.glm.block import Block
from penreg.solvers.glm.factored import Factored
from penreg.solvers.glm.kernels import HISTORY, Trail
from penreg.solvers.glm.likelihood import Likelihood, thresholds

_MOST_FACTORED = 5000
_MOST_CONJUGATE_STEPS = 50_000


@dataclass(frozen=True, eq=False)
class Batch:
    """Solutions at L lambdas, with `coefs` (L, K, 1 + m) for the m `columns`."""

    columns: Ints
    coefs: Floats
    losses: Floats
    errors: Floats


class Walk:
    """The last few solutions over all the variables, and the working set that leads on."""

    def __init__(self, problem: Likelihood) -> None:
        self.problem, self.factored = problem, Factored(problem)
        width = problem.terms.shape[1]
        self.lambdas = np.full(HISTORY, np.inf)
        self.coefs, self.gradients = np.zeros((2, HISTORY, problem.classes, width))
        self.coefs[-1, :, 0] = problem.start
        self.columns, self.z = np.arange(width - 1), problem.z
        #: The columns that failed the last check, and any solutions that were refused for it.
        self.failed = np.arange(0)
        self.attempt: tuple[Ints, Floats] | None = None
        self.most_factored = _most_factored(problem)
        #: Whether the active set is too large to factor, and whether the dual can then serve.
        self.large = False
        self.dual = problem.terms.shape[1] > len(problem.response.w) and by_rows.suits(problem)

    @cached_property
    def _by_rows(self) -> by_rows.ByRows:
        return by_rows.ByRows(self.problem)

    def unpenalised(self, columns: Ints, aim: float) -> Batch:
        """Fit just these columns at lambda 0, and go on from there as from an infinite one."""
        self._work_on(columns)
        self.large = len(columns) * self.problem.classes > self.most_factored
        trail = self._solved(np.zeros(1), np.array([aim]))
        return self._accepted(trail._replace(lambdas=trail.lambdas + np.inf), self._checked(trail))

    def advance(self, lambdas: Floats, aims: Floats) -> Batch:
        """The solutions at the first few lambdas."""
        while True:
            count = self._plan(lambdas)
            trail = self._solved(lambdas[:count], aims[:count])
            gradients = self._checked(trail)
            self.failed, self.attempt = np.arange(0), None
            if self.z is not self.problem.z:
                urge = thresholds(self.problem.terms, gradients, aims[:count].min())
                urge = urge.max(axis=1) if self.problem.classes > 1 else urge[:, 0]
                urge[:, 0] = urge[:, self.columns + 1] = 0
                wrong = urge.max(axis=1) > lambdas[:count]
                if wrong.any():
                    count = int(wrong.argmax())
                    with np.errstate(all="ignore"):
                        worst = (urge[count:, 1:] / lambdas[count : len(urge), None]).max(axis=0)
                    self.failed = _largest(worst, 1.0, 100 + len(self.columns))
                    # Conjugate gradients cost as much for a few lambdas as for a full batch.
                    if self.large and not self.dual:
                        count, self.attempt = 0, (self.problem.variables(self.columns), trail.coefs)
            if count:
                return self._accepted(trail, gradients[:count])

    def _plan(self, lambdas: Floats) -> int:
        """Choose the working set, and return how many of the lambdas it should serve."""
        problem, p = self.problem, len(self.problem.z.centre)
        if problem.z.entries < 2**15 and p * problem.classes <= self.most_factored:
            self._work_on(np.arange(p))
            return len(lambdas)
        urge = thresholds(problem.terms, self.gradients[-1])[:, 1:]
        urge[self.coefs[-1, :, 1:] != 0] = np.inf
        if self.attempt is None:
            self.large = int(np.count_nonzero(urge > lambdas[0])) > self.most_factored
        conjugate = self.large and not self.dual
        if conjugate:
            # The last batches, which are the dearest, are the full ones.
            count = min(int((lambdas > 0.2 * lambdas[0]).sum()), len(lambdas) % 16 or 16)
        else:
            # The check multiplies vectors by eights, and on very wide data it is the main cost.
            most = 16 if p > 20 * len(problem.response.w) else 8
            count = min(int((lambdas > 0.49 * lambdas[0]).sum()), most)
        if self.z is problem.z and len(self.columns):
            return count if conjugate else min(len(lambdas), 16 if self.large else 8)
        urge = urge.max(axis=0)
        held = int((urge > 1e100).sum())
        chosen = np.zeros(p, dtype=bool)
        cap = p // 4 if conjugate else min(100, p // 8)
        chosen[_largest(urge, 0.9 * lambdas[count - 1], 2 * held + cap)] = True
        members = self.factored.variables % (p + 1)
        chosen[members[members > 0] - 1] = chosen[self.failed] = True
        if len(self.failed):
            chosen[self.columns] = True
        # With few columns, the residuals kept for the check would outweigh the data.
        saves = 2 * chosen.sum() < p and p > 16 * problem.classes
        self._work_on(chosen.nonzero()[0] if saves else np.arange(p))
        return count

    def _work_on(self, columns: Ints) -> None:
        if not np.array_equal(columns, self.columns):
            z = self.z = self.problem.z
            self.columns, self.z = columns, z if len(columns) == len(z.centre) else z.take(columns)

    def _solved(self, lambdas: Floats, aims: Floats) -> Trail:
        problem, length = self.problem, HISTORY + len(lambdas)
        variables = problem.variables(self.columns)
        coefs, gradients = np.empty((2, length, len(variables)))
        coefs[:HISTORY] = self.coefs.reshape(HISTORY, -1)[:, variables]
        gradients[:HISTORY] = self.gradients.reshape(HISTORY, -1)[:, variables]
        trail = Trail(
            np.concatenate([self.lambdas, lambdas]),
            np.concatenate([np.zeros(HISTORY), aims]),
            np.empty(length),
            np.empty(length),
            coefs,
            gradients,
            np.empty((length, 0 if self.z is problem.z else problem.response.y.size)),
        )
        terms = problem.terms.take(variables % problem.terms.shape[1], axis=1)
        done = False
        if self.large and self.dual and lambdas[-1]:
            done = self.dual = self._by_rows.solve(self.z, variables, terms, trail)
        if not (done or (self.large and self._by_conjugate(variables, terms, trail))):
            self.factored.solve(self.z, variables, terms, trail)
        return Trail(*(field[HISTORY:] for field in trail))

    def _by_conjugate(self, variables: Ints, terms: Floats, trail: Trail) -> bool:
        """Solve without a Hessian, unless that proves slower than factoring one."""
        from penreg.solvers.glm.conjugate import Conjugate

        starts, last = trail.coefs[HISTORY:], trail.coefs[HISTORY - 1]
        starts[:] = last
        if self.attempt:
            starts[:, variables.searchsorted(self.attempt[0])] = self.attempt[1]
        elif trail.lambdas[-1] > 0 and trail.lambdas[1] < np.inf:
            before, now = trail.lambdas[1:HISTORY]
            ahead = np.log(now / trail.lambdas[HISTORY:]) / (np.log(before / now) or np.inf)
            starts += np.minimum(ahead, 20)[:, None] * (last - trail.coefs[1])
            starts.clip(terms[FLOOR], terms[CEILING], out=starts)
        size = max(int(np.count_nonzero(last)), self.most_factored)
        factorable = size <= _MOST_FACTORED and len(variables) <= 4 * _MOST_FACTORED
        budget = _break_even(self.z, size) * max(len(starts), 8)
        solver = Conjugate(self.problem, self.z, terms, trail)
        done = solver.solve(int(budget) if factorable else _MOST_CONJUGATE_STEPS)
        if done or not factorable:
            return True
        self.most_factored, self.large = min(2 * size, _MOST_FACTORED), False
        return False

    def _checked(self, trail: Trail) -> Floats:
        """The gradients of all the variables, (L, K, 1 + p)."""
        gradients, z = trail.gradients, self.problem.z
        if self.z is not z:
            gradients = z.products(trail.residuals.reshape(-1, z.x.shape[0]))
        return gradients.reshape(len(trail.lambdas), *self.coefs.shape[1:])

    def _accepted(self, trail: Trail, gradients: Floats) -> Batch:
        """Take as many solutions into the history as there are `gradients`."""
        count, new = len(gradients), min(len(gradients), HISTORY)
        coefs = trail.coefs[:count].reshape(count, self.problem.classes, -1)
        self.lambdas = np.concatenate([self.lambdas, trail.lambdas[:count]])[-HISTORY:]
        for past in (self.coefs, self.gradients):
            past[: HISTORY - new] = past[new:]
        self.gradients[-new:], self.coefs[-new:] = gradients[-new:], 0
        self.coefs[-new:, :, np.append(0, self.columns + 1)] = coefs[-new:]
        return Batch(self.columns, coefs, trail.losses[:count], trail.errors[:count])


def _most_factored(problem: Likelihood) -> int:
    """The size of active set past which conjugate gradients are usually the quicker."""
    if is_sparse(problem.z.x):
        return 300
    return min(max(2 * len(problem.z.x) * problem.classes, 300), 1200)


def _break_even(z: Block, size: int) -> float:
    """Roughly how many conjugate steps take as long as one lambda with a factored Hessian."""
    if is_sparse(z.x):
        return 50 + size**2 * (20 + size / 50) / (z.entries + 1e5)
    return 3 + size**2 * (10 + size / 150 + len(z.x) / 300) / (z.entries + 1e5)


def _largest(values: Floats, least: float, most: int) -> Ints:
    """The positions of the values above `least`; of the `most` largest if there are more."""
    found = (values > least).nonzero()[0]
    return found if len(found) <= most else found[np.argpartition(-values[found], most)[:most]]
