"""A whole ridge path from one reduction to tridiagonal form.

That is the first half of an eigendecomposition and a third of its cost. After it, each lambda is a
tridiagonal system, whose elimination also gives the degrees of freedom.
"""

import numpy as np
from numpy.typing import NDArray

from penreg.core.arrays import Floats, Ints
from penreg.core.families import GAUSSIAN
from penreg.core.moments import Moments
from penreg.core.path import Path
from penreg.core.work import checkpoint, parallel
from penreg.solvers.gaussian.squares import Squares, Standardised
from penreg.solvers.grid import Grid
from penreg.solvers.kernel import LEFT, LOWER, PLAIN, TRANSPOSED, fortran, kernel
from penreg.solvers.lapack import add_outer_products, tridiagonalise

#: Past this bound on the condition number, the reduction would cost the promised digits.
_WORST_CONDITION = 1e9


class _Primal:
    """The p × p system, with the unpenalised columns eliminated."""

    def __init__(self, problem: Squares, free: Ints, held: Ints) -> None:
        gram, linear = problem.gram, problem.linear
        self.root = 1 / np.sqrt(problem.scaling.factors[held])
        self.free, self.held = free, held
        self.matrix = gram.copy() if len(held) == len(gram) else gram[np.ix_(held, held)]
        self.gradient, self.unexplained = linear.copy(), problem.y_square
        if len(free):
            sides = np.column_stack([gram[np.ix_(free, held)], linear[free]])
            self.fits = np.linalg.solve(gram[np.ix_(free, free)], sides)
            self.matrix -= sides[:, :-1].T @ self.fits[:, :-1]
            self.gradient[held] -= sides[:, :-1].T @ self.fits[:, -1]
            self.unexplained -= float(linear[free] @ self.fits[:, -1])
        if (self.root != 1).any():
            self.matrix *= self.root[:, None] * self.root
        self.side = self.gradient[held] * self.root

    def finish(self, solved: Floats, shifts: Floats, traces: Floats) -> tuple[Floats, ...]:
        """The coefficients (p, L), mean squared residuals and degrees of freedom."""
        coefs = np.zeros((len(self.gradient), len(shifts)))
        coefs[self.held] = solved.T * self.root[:, None]
        if len(self.free):
            coefs[self.free] = self.fits[:, -1:] - self.fits[:, :-1] @ coefs[self.held]
        gains = solved @ self.side + shifts * np.einsum("lj,lj->l", solved, solved)
        return coefs, self.unexplained - gains, len(self.free) + len(self.held) - shifts * traces


class _Dual:
    """The n × n system for the residuals, with the unpenalised columns projected out."""

    def __init__(self, problem: Squares, free: Ints, held: Ints) -> None:
        z = self.z = problem.z
        self.free, self.shares = free, np.zeros(len(problem.linear))
        self.shares[held] = 1 / problem.scaling.factors[held]
        self.outer = _outer_products(z, self.shares)
        self.matrix, self.side, self.gradient = self.outer, z.y, problem.linear
        self.fixed = np.vstack([z.root[None][: problem.intercept], z.columns(free)]).T
        self.basis = basis = np.linalg.qr(self.fixed)[0]
        if len(free):
            self.side = z.y - basis @ (basis.T @ z.y)
            self.gradient = z.products(self.side[None])[:, 0]
            self.matrix = self.outer - basis @ (basis.T @ self.outer)
            self.matrix -= self.matrix @ basis @ basis.T
        # The solution has no part along the basis. Filling it in lets lambda reach zero.
        self.filler = np.trace(self.matrix) / len(z.y)
        self.matrix += (self.filler * basis) @ basis.T.copy()

    def finish(self, solved: Floats, shifts: Floats, traces: Floats) -> tuple[Floats, ...]:
        """The coefficients (p, L), mean squared residuals and degrees of freedom."""
        solved -= solved @ self.basis @ self.basis.T
        coefs = self.z.products(solved)
        if (self.shares != 1).any():
            coefs *= self.shares[:, None]
        if len(self.free):
            rest = self.z.y[:, None] - self.outer @ solved.T
            fits = np.linalg.solve(self.basis.T @ self.fixed, self.basis.T @ rest)
            coefs[self.free] = fits[-len(self.free) :]
        n, filled = self.basis.shape
        df = len(self.free) + n - filled - shifts * (traces - filled / (self.filler + shifts))
        return coefs, shifts**2 * np.einsum("li,li->l", solved, solved), df


def ridge_path(problem: Squares, grid: Grid) -> Path | None:
    """The path, or None where limits or ill conditioning call for the general solver."""
    scaling = problem.scaling
    free = (scaling.usable & (scaling.factors == 0)).nonzero()[0]
    held = (scaling.usable & (scaling.factors > 0)).nonzero()[0]
    if problem.limited or not len(held) or not _independent(problem, free):
        return None
    system = (_Primal if isinstance(problem.data, Moments) else _Dual)(problem, free, held)
    lambdas = grid.lambdas(scaling.largest_lambda(system.gradient), *problem.shape)
    shifts = lambdas / np.sqrt(problem.y_square)
    size = np.trace(system.matrix)
    checkpoint()
    solved, traces = _shifted_solutions(system.matrix, system.side, shifts)
    if not ((traces > 0) & (traces * size < _WORST_CONDITION)).all():
        return None
    coefs, unexplained, df = system.finish(solved, shifts, traces)
    sizes = np.full(len(lambdas), len(free) + len(held))
    done, why = grid.end(GAUSSIAN, 1 - unexplained / problem.y_square, sizes) or (len(df), "")
    return problem.path(
        lambdas[:done],
        np.arange(len(coefs)),
        np.ascontiguousarray(coefs[:, :done]),
        unexplained[:done],
        df=df[:done],
        ended=why if done < len(df) else "",
    )


def _independent(problem: Squares, free: Ints) -> bool:
    if not len(free):
        return True
    if len(free) > problem.shape[0] - 2:
        return False
    if isinstance(problem.data, Moments):
        gram = problem.gram[np.ix_(free, free)]
    else:
        gram = (columns := problem.z.columns(free)) @ columns.T
    norms = np.sqrt(gram.diagonal())
    return bool(np.linalg.eigvalsh(gram / norms / norms[:, None])[0] > 1e-6)


def _outer_products(z: Standardised, shares: Floats) -> Floats:
    """Z diag(shares) Z', from a few columns at a time."""
    n = len(z.y)
    step, roots = max(2**16 // n, 250), np.sqrt(shares)

    def some(part: slice) -> Floats:
        total = np.zeros((n, n))
        for start in range(part.start, part.stop, step):
            checkpoint((start - part.start) / (part.stop - part.start))
            which = slice(start, min(start + step, part.stop))
            add_outer_products(total, z.columns(which, roots[which]))
        return total

    parts = z.parts(most=max(2, len(shares) // (4 * n)))
    upper, *rest = parallel(some, parts, z.x.size * (1e-9 + 1e-11 * n))
    for other in rest:
        upper += other
    outer = upper + upper.T
    outer.flat[:: n + 1] = upper.diagonal()
    return outer


def _shifted_solutions(matrix: Floats, side: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    """For each shift s, (matrix + s)⁻¹ side (L, m) and the trace of that inverse, or NaN.

    `matrix` is overwritten.
    """
    m, count = len(side), len(shifts)
    solved, traces = np.empty((count, m)), np.zeros(count)
    work = np.empty(64 * max(m, count) + 8192)
    info = np.zeros(1, dtype=np.int32)
    matrix = np.ascontiguousarray(matrix)
    bands = np.vstack([tridiagonalise(matrix.T), np.empty(m)])
    _solve_reduced(matrix, side.copy(), shifts, solved, traces, bands, work, info)
    return solved, traces


@kernel
def _solve_reduced(
    matrix: Floats,
    side: Floats,
    shifts: Floats,
    solved: Floats,
    traces: Floats,
    bands: Floats,
    work: Floats,
    info: NDArray[np.int32],
) -> None:
    """The trace is the derivative in s of the log determinant, which is a sum over the pivots."""
    m, room = len(side), len(work)
    diagonal, beside, tau, ratio = bands[0], bands[1], bands[2], bands[3]
    fortran("dormtr", (LEFT, LOWER, TRANSPOSED, m, 1, matrix, m, tau, side, m, work, 1, info))
    beside[m - 1] = 0.0
    for point in range(len(shifts)):
        x = solved[point]
        above, slope, carried, last = 0.0, 0.0, 0.0, 0.0
        for i in range(m):
            pivot = diagonal[i] + shifts[point] - last * above
            slope = 1 + last * last * slope
            carried = side[i] - last * carried
            inverse = 1 / pivot if pivot > 0 else np.nan
            traces[point] += slope * inverse
            above = beside[i]
            x[i] = carried * inverse
            last = ratio[i] = above * inverse
        for i in range(m - 2, -1, -1):
            x[i] -= ratio[i] * x[i + 1]
    count = len(shifts)
    fortran("dormtr", (LEFT, LOWER, PLAIN, m, count, matrix, m, tau, solved, m, work, room, info))
