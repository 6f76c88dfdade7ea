"""The exact gaussian path on dense data, by the method that suits its shape."""

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.families import GAUSSIAN
from penreg.core.moments import Data, Moments
from penreg.core.path import Path
from penreg.core.work import checkpoint
from penreg.solvers.active_set import CEILING, FLOOR, GRADIENT, ActiveSet, Solutions
from penreg.solvers.gaussian.ridge import ridge_path
from penreg.solvers.gaussian.squares import PROMISE, Squares
from penreg.solvers.gaussian.working_set import WorkingSet
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.solvers.triangle import Triangle


class _AllColumns:
    """The solver for data with more rows than columns, whose whole Gram matrix is at hand."""

    def __init__(self, problem: Squares) -> None:
        self.solver = ActiveSet(problem.gram, problem.table())
        self.columns = np.arange(len(problem.linear))
        self.free = problem.scaling.factors == 0

    def null_gradient(self) -> Floats:
        table = self.solver.table
        limits = table[[FLOOR, CEILING]]
        table[[FLOOR, CEILING]] = np.where(self.free, limits, 0)
        self.solver.solve(np.zeros(1))
        table[[FLOOR, CEILING]] = limits
        return table[GRADIENT].copy()

    def advance(self, lambdas: Floats) -> tuple[Ints, Solutions]:
        return self.columns, self.solver.solve(lambdas if len(self.columns) < 150 else lambdas[:12])


def gaussian_path(data: Data, penalty: Penalty, grid: Grid) -> Path:
    """The optimum at each lambda of the grid."""
    problem = Squares.of(data, penalty)
    scaling = problem.scaling
    if not (problem.y_square and scaling.usable.any()):
        lambdas = grid.lambdas(0.0, *problem.shape)
        nothing = np.empty((0, len(lambdas)))
        unexplained = np.full(len(lambdas), problem.y_square)
        return problem.path(lambdas, np.arange(0), nothing, unexplained)
    if penalty.mix == 0 and (path := ridge_path(problem, grid)):
        return path
    solver = _AllColumns(problem) if isinstance(data, Moments) else WorkingSet(problem)
    gradient = problem.linear if scaling.factors.all() else solver.null_gradient()
    lambdas = grid.lambdas(scaling.largest_lambda(gradient), *problem.shape)
    return _followed(problem, solver, lambdas, grid)


def _followed(
    problem: Squares, solver: _AllColumns | WorkingSet, lambdas: Floats, grid: Grid
) -> Path:
    """Advance a few lambdas at a time, until they run out or the grid's rule ends the path."""
    gains, errors, sizes = np.empty((3, len(lambdas)))
    pieces, done, end = [], 0, None
    used = np.zeros(len(problem.linear), dtype=bool)
    while done < len(lambdas) and not end:
        rest = lambdas[done:]
        if problem.limited or rest[-1] > 0:
            columns, found = solver.advance(rest)
        else:
            columns, found = solver.advance(rest[rest > 0]) if rest[0] else _unpenalised(problem)
        span, nonzero = slice(done, done + len(found.gains)), found.coefs != 0
        gains[span], errors[span], sizes[span] = found.gains, found.errors, nonzero.sum(axis=1)
        done = span.stop
        end = grid.end(GAUSSIAN, gains[:done] / problem.y_square, sizes[:done])
        done = end[0] if end else done
        ever = nonzero[: done - span.start].any(axis=0)
        used[columns[ever]] = True
        pieces.append((span.start, columns[ever], found.coefs[: done - span.start, ever]))
        checkpoint(done / len(lambdas))
    place = used.cumsum() - 1
    coefs = np.zeros((place[-1] + 1, done))
    for start, columns, values in pieces:
        coefs[place[columns], start : start + len(values)] = values.T
    return problem.path(
        lambdas[:done],
        used.nonzero()[0],
        coefs,
        problem.y_square - gains[:done],
        ended=end[1] if end and done < len(lambdas) else "",
        unsolved=tuple(lambdas[:done][~(errors[:done] <= PROMISE)].tolist()),
    )


def _unpenalised(problem: Squares) -> tuple[Ints, Solutions]:
    """Lambda 0 is `lm`: the same digits, and the same columns passed over as dependent."""
    columns, triangle = (
        problem.scaling.usable.nonzero()[0],
        Triangle.of(problem.data, problem.intercept),
    )
    fit = (triangle if len(columns) == triangle.width else triangle.take(columns)).solve()
    columns = columns[fit.kept]
    gain = problem.y_square - fit.rss / problem.weight
    coefs = fit.slopes * problem.scaling.scale[columns]
    return columns, Solutions(coefs[None], np.array([gain]), np.zeros(1))
