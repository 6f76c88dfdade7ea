"""The exact path for classes, for counts, and for sparse columns in any family."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.families import MULTINOMIAL, Family
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import checkpoint
from penreg.solvers.active_set import CEILING, FLOOR, L1, L2, SLACK
from penreg.solvers.glm.likelihood import Likelihood
from penreg.solvers.glm.separation import (
    SeparationError,
    recedes,
    refuse_one_sided,
    refuse_separation,
)
from penreg.solvers.glm.walk import Batch, Walk
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty

#: Violations of the optimality conditions, as shares of the steepest gradient at the null model:
#: the most that counts as solved, the aim where steps are dear, and the aim where they are cheap.
_PROMISE, _AIM, _CLOSE_AIM = 1e-6, 9e-7, 1e-9
#: The aim at a lambda that is only a step on the way, as a share of that lambda.
_PASSING_AIM = 1e-2
#: What rounding leaves of a gradient, as a share of the response's size.
_ROUNDING = 1e-13
#: The most columns that are fitted without a penalty just to look for separation.
_MOST_TRIED = 300


@dataclass(frozen=True, eq=False)
class _Course:
    """The lambdas to visit, of which the `wanted` ones make the path.

    `aims` are the violations to get below, and `promise` is the most that counts as solved.
    """

    lambdas: Floats
    wanted: Bools
    aims: Floats
    promise: float


def newton_path(rows: Rows, family: Family, penalty: Penalty, grid: Grid) -> Path:
    """The optimum at each lambda of the grid."""
    problem = Likelihood.of(rows, family, penalty)
    walk = Walk(problem)
    null_loss = walk.unpenalised(np.arange(0), _ROUNDING * problem.size).losses[0]
    course = _course(walk, grid)
    models, end = [], None
    losses, errors, sizes = np.empty(0), np.empty(0), np.arange(0)
    for batch in _batches(walk, course):
        used = batch.coefs[:, :, 1:].any(axis=1)
        ever = used.any(axis=0)
        models.append((batch.columns[ever], batch.coefs[:, :, np.append(True, ever)]))
        losses, errors = np.append(losses, batch.losses), np.append(errors, batch.errors)
        sizes = np.append(sizes, used.sum(axis=1))
        if end := grid.end(family, 1 - losses / (null_loss or np.inf), sizes):
            break
    count, why = end or (len(losses), "")
    lambdas, total = course.lambdas[course.wanted][:count], 2 * float(rows.w.sum())
    columns, intercepts, coefs = _joined(models, count, rows.x.shape[1])
    if family != MULTINOMIAL:
        intercepts, coefs = intercepts[:, 0], coefs[:, :, 0]
    path = problem.scaling.path(
        lambdas,
        intercepts + problem.level,
        columns,
        coefs,
        deviance=total * np.maximum(losses[:count], 0),
        null_deviance=total * max(null_loss, 0),
        ended=why if count < course.wanted.sum() else "",
        unsolved=tuple(lambdas[~(errors[:count] <= course.promise)].tolist()),
    )
    if family == MULTINOMIAL and penalty.intercept:
        path.intercepts[:] -= path.intercepts.mean(axis=1, keepdims=True)
    return path


def _course(walk: Walk, grid: Grid) -> _Course:
    """Take the walk through the fit of the unpenalised columns, and lay out the rest."""
    problem, scaling = walk.problem, walk.problem.scaling
    rounding, norms = _ROUNDING * problem.size, problem.terms[SLACK, 1:]
    free = (scaling.usable & (scaling.factors == 0)).nonzero()[0]
    if len(free):
        _limit(walk, free, 1e-7 * problem.size, 1e-11 * problem.size, True)
    gradient = np.abs(walk.gradients[-1, :, 1:]).max(axis=0)
    gradient[gradient < 10 * rounding * norms] = 0
    largest = scaling.largest_lambda(gradient)
    steepest = min(largest * max(scaling.mix, 1e-3), gradient.max(initial=0))
    unit = max(steepest / norms[scaling.usable].max(initial=1e-300), rounding / _AIM)
    lambdas = grid.lambdas(largest, *problem.z.x.shape)
    lambdas, wanted = _stepping_stones(lambdas, largest if scaling.mix else 0.0)
    cheap = problem.z.entries * problem.classes < 2**15
    shares = lambdas / (largest or 1)
    aims = np.minimum(_CLOSE_AIM if cheap else _AIM, np.maximum(1e-2 * shares, 1e-11))
    if problem.classes % 2 == 0 and scaling.mix == 1:
        # Moving slopes to their median can add up the other classes' violations.
        aims /= problem.classes - 1
    aims = np.maximum(unit * np.where(wanted, aims, _PASSING_AIM * shares), rounding)
    return _Course(lambdas, wanted, aims, _PROMISE * unit)


def _batches(walk: Walk, course: _Course) -> Iterator[Batch]:
    """The solutions at the wanted lambdas, a few at a time."""
    problem, lambdas, aims, done = walk.problem, course.lambdas, course.aims, 0
    while done < len(lambdas):
        penalised = lambdas[done] > 0
        if penalised:
            positive = slice(done, np.count_nonzero(lambdas))
            batch = walk.advance(lambdas[positive], aims[positive])
        else:
            batch = _limit(
                walk, np.arange(problem.z.x.shape[1]), 1e4 * aims[done], aims[done], False
            )
        kept = course.wanted[done : done + len(batch.losses)]
        done += len(kept)
        coefs = _identified(problem, batch.columns, batch.coefs[kept], penalised)
        yield Batch(batch.columns, coefs, batch.losses[kept], batch.errors[kept])
        checkpoint(done / len(lambdas))


def separates(rows: Rows, family: Family, path: Path) -> Bools:
    """For each model alike, whether the last one's columns have no finite unpenalised fit."""
    last, kept = path.select([-1]), np.flatnonzero(rows.w)
    columns = last.columns[np.atleast_3d(last.coefs).any(axis=(1, 2))]
    y, eta = rows.y[kept], last.link(rows.x, positions=kept)
    found = recedes(family, y.reshape(len(y), -1), eta.reshape(len(y), -1))
    if not found and 0 < len(columns) <= _MOST_TRIED:
        try:
            newton_path(replace(rows, x=rows.x[:, columns]), family, Penalty(), Grid(np.zeros(1)))
        except SeparationError:
            found = True
    return np.full(len(path), found)


def _limit(walk: Walk, columns: Ints, rough: float, close: float, factors: bool) -> Batch:
    """The unpenalised fit of some columns; an error if it is still moving when nearly optimal."""
    refuse_one_sided(walk.problem, columns, factors)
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
