"""The exact path for classes, for counts, and for sparse columns in any family.

A few lambdas at a time are solved on a working set of columns. One matrix product then checks them
on all the others, and shows which columns the next few will need.
"""

from dataclasses import dataclass, replace

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints, is_sparse
from penreg.core.families import MULTINOMIAL, Family
from penreg.core.moments import shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import checkpoint
from penreg.solvers.active_set import CEILING, FLOOR, L1, L2, SLACK
from penreg.solvers.factored import Factored
from penreg.solvers.grid import Grid
from penreg.solvers.likelihood import Likelihood, thresholds
from penreg.solvers.newton_kernels import HISTORY, Trail
from penreg.solvers.penalty import Penalty
from penreg.solvers.separation import SeparationError, recedes, refuse_separation

#: Violations of the optimality conditions, as shares of the steepest gradient at the null model:
#: the most that counts as solved, the aim where steps are dear, and the aim where they are cheap.
PROMISE, _AIM, _CLOSE_AIM = 1e-6, 7e-7, 1e-9
#: The aim at a lambda that is only a step on the way, as a share of that lambda.
_PASSING_AIM = 1e-2
#: What rounding leaves of a gradient, as a share of the response's size.
_ROUNDING = 1e-13
_MOST_FACTORED = 5000
TUNE = dict(sp=300, stride=0.68, cap=100, near=0.9)


@dataclass(frozen=True, eq=False)
class _Batch:
    """Solutions at L lambdas, with `coefs` (L, K, 1 + m) for the m `columns`."""

    columns: Ints
    coefs: Floats
    losses: Floats
    errors: Floats


class _Walk:
    """The last few solutions over all the variables, and the working set that leads on."""

    def __init__(self, problem: Likelihood) -> None:
        self.problem, self.factored = problem, Factored(problem)
        width = problem.terms.shape[1]
        self.lambdas = np.full(HISTORY, np.inf)
        self.coefs, self.gradients = np.zeros((2, HISTORY, problem.classes, width))
        self.coefs[-1, :, 0] = problem.start
        self.columns, self.z = np.arange(width - 1), problem.z
        self.failed = np.arange(0)
        self.attempt: tuple[Ints, Floats] | None = None
        self.most_factored = _most_factored(problem)
        self.large = False

    def unpenalised(self, columns: Ints, aim: float) -> _Batch:
        """Fit just these columns at lambda 0, and go on from there as from an infinite one."""
        self._work_on(columns)
        self.large = len(columns) * self.problem.classes > self.most_factored
        trail = self._solved(np.zeros(1), np.array([aim]))
        return self._accepted(trail._replace(lambdas=trail.lambdas + np.inf), self._checked(trail))

    def advance(self, lambdas: Floats, aims: Floats) -> _Batch:
        """The solutions at the first few lambdas."""
        while True:
            count = self._plan(lambdas)
            trail = self._solved(lambdas[:count], aims[:count])
            gradients = self._checked(trail)
            self.failed, self.attempt = np.arange(0), None
            if self.z is not self.problem.z:
                urge = thresholds(self.problem.terms, gradients, aims[:count].min()).max(axis=1)
                urge[:, 0] = urge[:, self.columns + 1] = 0
                wrong = urge.max(axis=1) > lambdas[:count]
                if wrong.any():
                    count = int(wrong.argmax())
                    with np.errstate(all="ignore"):
                        worst = (urge[count:, 1:] / lambdas[count : len(urge), None]).max(axis=0)
                    self.failed = _largest(worst, 1.0, 100 + len(self.columns))
                    if self.large:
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
            self.large = np.count_nonzero(urge > lambdas[0]) > self.most_factored
        if self.large:
            count = min(np.count_nonzero(lambdas > 0.2 * lambdas[0]), len(lambdas) % 16 or 16)
        else:
            count = min(np.count_nonzero(lambdas > TUNE["stride"] * lambdas[0]), 16)
        if self.z is problem.z and len(self.columns):
            return count if self.large else min(len(lambdas), 8)
        urge = urge.max(axis=0)
        held = np.count_nonzero(urge > 1e100)
        chosen = np.zeros(p, dtype=bool)
        cap = p // 4 if self.large else min(TUNE["cap"], p // 8)
        chosen[_largest(urge, TUNE["near"] * lambdas[count - 1], 2 * held + cap)] = True
        members = self.factored.variables % (p + 1)
        chosen[members[members > 0] - 1] = chosen[self.failed] = True
        if len(self.failed):
            chosen[self.columns] = True
        self._work_on(chosen.nonzero()[0] if 2 * chosen.sum() < p else np.arange(p))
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
        if not (self.large and self._by_conjugate(variables, terms, trail)):
            self.factored.solve(self.z, variables, terms, trail)
        return Trail(*(field[HISTORY:] for field in trail))

    def _by_conjugate(self, variables: Ints, terms: Floats, trail: Trail) -> bool:
        """Solve without a Hessian, unless that proves slower than factoring one."""
        from penreg.solvers.conjugate import Conjugate, TUNE

        starts, last = trail.coefs[HISTORY:], trail.coefs[HISTORY - 1]
        starts[:] = last
        if self.attempt:
            starts[:, variables.searchsorted(self.attempt[0])] = self.attempt[1]
        elif TUNE["ext"] and trail.lambdas[-1] > 0 and trail.lambdas[1] < np.inf:
            before, now = trail.lambdas[1:3]
            ahead = (
                (now - trail.lambdas[3:]) / (before - now)
                if TUNE["ext"] == 1
                else np.log(now / trail.lambdas[3:]) / np.log(before / now)
            )
            starts += ahead[:, None] * (last - trail.coefs[1])
            starts *= starts * last > 0
            starts.clip(terms[FLOOR], terms[CEILING], out=starts)
        size = max(np.count_nonzero(last), self.most_factored)
        factorable = size <= _MOST_FACTORED and len(variables) <= 4 * _MOST_FACTORED
        budget = 500 + size**2 * (20 + size / 50) * len(starts) / (self.z.entries + 1e5)
        done = Conjugate(self.problem, self.z, terms, trail).solve(
            int(budget) if factorable else 50_000
        )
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

    def _accepted(self, trail: Trail, gradients: Floats) -> _Batch:
        """Take as many solutions into the history as there are `gradients`."""
        count, new = len(gradients), min(len(gradients), HISTORY)
        coefs = trail.coefs[:count].reshape(count, self.problem.classes, -1)
        self.lambdas = np.concatenate([self.lambdas, trail.lambdas[:count]])[-HISTORY:]
        for past in (self.coefs, self.gradients):
            past[: HISTORY - new] = past[new:]
        self.gradients[-new:], self.coefs[-new:] = gradients[-new:], 0
        self.coefs[-new:, :, np.append(0, self.columns + 1)] = coefs[-new:]
        return _Batch(self.columns, coefs, trail.losses[:count], trail.errors[:count])


def _most_factored(problem: Likelihood) -> int:
    """The size of active set past which conjugate gradients are usually the quicker."""
    if is_sparse(problem.z.x):
        return TUNE["sp"]
    return min(max(2 * len(problem.z.x) * problem.classes, 300), 1200)


def _largest(values: Floats, least: float, most: int) -> Ints:
    """The positions of the values above `least`; of the `most` largest if there are more."""
    found = (values > least).nonzero()[0]
    return found if len(found) <= most else found[np.argpartition(-values[found], most)[:most]]


def newton_path(rows: Rows, family: Family, penalty: Penalty, grid: Grid) -> Path:
    """The optimum at each lambda of the grid."""
    problem = Likelihood.of(rows, family, penalty)
    scaling, walk = problem.scaling, _Walk(problem)
    rounding = _ROUNDING * problem.size
    null_loss = walk.unpenalised(np.arange(0), rounding).losses[0]
    free = (scaling.usable & (scaling.factors == 0)).nonzero()[0]
    if len(free):
        _limit(walk, free, 1e-7 * problem.size, max(1e-11 * problem.size, rounding), True)
    gradient = np.abs(walk.gradients[-1, :, 1:]).max(axis=0)
    norms = problem.terms[SLACK, 1:]
    gradient[gradient < 10 * rounding * norms] = 0
    largest = scaling.largest_lambda(gradient)
    lambdas = grid.lambdas(largest, *shape(rows))
    top = largest * max(scaling.mix, 1e-3)
    steepest = min(
        (gradient / norms).max(initial=0), top / norms[scaling.usable].max(initial=1e-300)
    )
    unit = max(steepest, rounding / _AIM)

    steps, wanted = _stepping_stones(lambdas, largest if scaling.mix else 0.0)
    cheap = problem.z.entries * problem.classes < 2**15
    shares = steps / (largest or 1)
    aims = np.minimum(_CLOSE_AIM if cheap else _AIM, np.maximum(1e-2 * shares, 1e-11))
    aims = np.maximum(unit * np.where(wanted, aims, _PASSING_AIM * shares), rounding)

    batches, done, end = [], 0, None
    losses, errors, sizes = np.empty((3, 0))
    while done < len(steps) and not end:
        if steps[done]:
            positive = slice(done, np.count_nonzero(steps))
            batch = walk.advance(steps[positive], aims[positive])
        else:
            everything = np.arange(len(norms))
            batch = _limit(walk, everything, 1e4 * aims[done], aims[done], False)
        kept = wanted[done : done + len(batch.losses)]
        done += len(kept)
        coefs = _identified(problem, batch.columns, batch.coefs[kept], steps[done - 1] > 0)
        used = coefs[:, :, 1:].any(axis=1)
        ever = used.any(axis=0)
        batches.append((batch.columns[ever], coefs[:, :, np.append(True, ever)]))
        losses, errors = (
            np.append(losses, batch.losses[kept]),
            np.append(errors, batch.errors[kept]),
        )
        sizes = np.append(sizes, used.sum(axis=1))
        end = grid.end(family, 1 - losses / (null_loss or np.inf), sizes)
        checkpoint(done / len(steps))
    count = end[0] if end else len(lambdas)
    columns, intercepts, coefs = _joined(batches, count, len(norms))
    if family != MULTINOMIAL:
        intercepts, coefs = intercepts[:, 0], coefs[:, :, 0]
    total = 2 * float(rows.w.sum())
    path = scaling.path(
        lambdas[:count],
        intercepts + problem.level,
        columns,
        coefs,
        deviance=total * np.maximum(losses[:count], 0),
        null_deviance=total * max(null_loss, 0),
        ended=end[1] if end and count < len(lambdas) else "",
        unsolved=tuple(lambdas[:count][~(errors[:count] <= PROMISE * unit)].tolist()),
    )
    if family == MULTINOMIAL and penalty.intercept:
        path.intercepts[:] -= path.intercepts.mean(axis=1, keepdims=True)
    return path


def separates(rows: Rows, family: Family, path: Path) -> Bools:
    """For each model, whether the columns that the last one uses have no finite unpenalised fit."""
    columns = path.columns[
        path.coefs[:, -1].reshape(len(path.columns), path.intercepts[-1].size).any(axis=1)
    ]
    kept = rows.w > 0
    found = recedes(
        family,
        rows.y.reshape(len(kept), -1)[kept],
        path.select([-1]).link(rows.x).reshape(len(kept), -1)[kept],
    )
    if not found and 0 < len(columns) <= 300:
        try:
            newton_path(replace(rows, x=rows.x[:, columns]), family, Penalty(), Grid(np.zeros(1)))
        except SeparationError:
            found = True
    return np.full(len(path), found)


def _limit(walk: _Walk, columns: Ints, rough: float, close: float, factors: bool) -> _Batch:
    """The unpenalised fit of some columns; an error if it is still moving when nearly optimal."""
    before = walk.unpenalised(columns, rough)
    after = walk.unpenalised(columns, close)
    refuse_separation(walk.problem, walk.z, after.coefs[0] - before.coefs[0], factors)
    return after


def _stepping_stones(lambdas: Floats, largest: float) -> tuple[Floats, Bools]:
    """The lambdas with others put into their wide gaps, and which are the ones asked for."""
    stones = largest * 0.6 ** np.arange(1, 19)
    after = (-lambdas).searchsorted(-stones)
    above, below = np.append(largest, lambdas)[after], np.append(lambdas, 0)[after]
    needed = (below > 0) & (stones > 1.3 * below) & (above > 1.3 * stones)
    at = after[needed]
    return np.insert(lambdas, at, stones[needed]), np.insert(np.ones(len(lambdas), bool), at, False)


def _identified(problem: Likelihood, columns: Ints, coefs: Floats, penalised: bool) -> Floats:
    """Where adding a number to every class's slope changes nothing, pick it as glmnet does.

    That is the median for the lasso, whose optimum with an even number of classes is an interval.
    """
    if problem.classes == 1 or not len(coefs):
        return coefs
    terms, slopes = problem.terms[:, columns + 1], coefs[:, :, 1:]
    shift = np.where(penalised * terms[L1] > 0, np.median(slopes, axis=1), slopes.mean(axis=1))
    shift = shift.clip(slopes.max(axis=1) - terms[CEILING], slopes.min(axis=1) - terms[FLOOR])
    slopes -= (shift * (penalised * terms[L2] == 0))[:, None]
    return coefs


def _joined(batches: list[tuple[Ints, Floats]], count: int, p: int) -> tuple[Ints, Floats, Floats]:
    """The columns ever used, intercepts (L, K) and slopes (m, L, K) of the first `count` models."""
    used = np.zeros(p, dtype=bool)
    for columns, _ in batches:
        used[columns] = True
    place, classes = used.cumsum() - 1, batches[0][1].shape[1]
    intercepts, slopes = np.empty((count, classes)), np.zeros((used.sum(), count, classes))
    start = 0
    while start < count:
        columns, coefs = batches.pop(0)
        coefs = coefs[: count - start]
        span = slice(start, start + len(coefs))
        intercepts[span] = coefs[:, :, 0]
        slopes[place[columns], span] = coefs[:, :, 1:].transpose(2, 0, 1)
        start = span.stop
    return used.nonzero()[0], intercepts, slopes
