"""The elastic net with more active columns than rows, solved for the n residuals.

With a ridge part, each coefficient is a function of its column's product with the residuals:
soft-thresholded, shrunk and clipped. The residuals that reproduce themselves minimise a convex
piecewise quadratic, and Newton's method finds them with n × n systems (Li, Sun and Toh 2018).
"""

import copy

import numpy as np
from numpy.typing import NDArray

from penreg.core.arrays import Floats
from penreg.core.work import STOP, checkpoint, signals
from penreg.solvers.active_set import CEILING, COEF, FLOOR, L1, L2, SLACK, Solutions
from penreg.solvers.kernel import LOWER, PLAIN, TRANSPOSED, fortran, kernel, part

#: Rows of a table with a column for each coefficient. SQUARE is its column's, LENT the ridge lent
#: to it about ANCHOR, and COUNTED its weight in the stored sum of outer products. PULL is its
#: product with the residuals, CHANGE that with the step, and TRIAL its value along the step.
_SQUARE, _LENT, _ANCHOR, _COUNTED, _PULL, _CHANGE, _TRIAL = range(7)


class DualNewton:
    """Stands in for `ActiveSet`, given the m columns as rows of `values` and no Gram matrix.

    An unpenalised coefficient is lent a slight ridge about its last value, which is moved until
    it has no effect.
    """

    def __init__(self, values: Floats, y: Floats, table: Floats) -> None:
        self.values, self.y, self.table = values, y, table
        self.restart()

    @property
    def size(self) -> int:
        """The number of nonzero coefficients."""
        return int(np.count_nonzero(self.table[COEF]))

    def restart(self, coefs: Floats | None = None) -> None:
        """Start the next solve from these coefficients."""
        if coefs is not None:
            self.table[COEF] = coefs
        self.residuals = self.y - self.table[COEF] @ self.values[: self.table.shape[1]]
        #: The latest solutions, as (lambda, residuals), to extrapolate from.
        self.history: list[tuple[float, Floats]] = []
        #: The sum of z z' / l2 over the penalised columns that are free to move.
        self.outer = np.zeros((len(self.y), len(self.y)))
        self.state = np.zeros((_TRIAL + 1, 0))

    def copy(self) -> "DualNewton":
        """An independent solver at the same point, which shares `values`."""
        twin = copy.copy(self)
        twin.table, twin.outer, twin.state = self.table.copy(), self.outer.copy(), self.state.copy()
        return twin

    def solve(self, lambdas: Floats, rough: bool = False) -> Solutions:
        """The minimum at each lambda in turn, all above zero; or, if `rough`, a point near it."""
        z, n, known = self.values[: self.table.shape[1]], len(self.y), self.state.shape[1]
        new = np.zeros((len(self.state), len(z) - known))
        new[_SQUARE] = np.einsum("ji,ji->j", z[known:], z[known:])
        new[_LENT] = 1e-5 * new[_SQUARE] * (self.table[L2, known:] == 0)
        self.state = np.hstack([self.state, new])
        problem = z, self.y, self.table, self.state, self.outer
        scratch = np.empty((n, n)), np.empty((64, n)), np.empty((2, n)), np.zeros(1, np.int32)
        coefs, (gains, errors) = np.empty((len(lambdas), len(z))), np.empty((2, len(lambdas)))
        for point, lam in enumerate(map(float, lambdas)):
            r = self.residuals = self._guess(lam)
            errors[point] = _newton(*problem, lam, 2 if rough else 60, r, *scratch, signals())
            checkpoint()
            self.history = [*self.history[-1:], (lam, r)]
            coefs[point], gains[point] = self.table[COEF], self.y @ self.y - r @ r
        return Solutions(coefs, gains, errors)

    def _guess(self, lam: float) -> Floats:
        if len(self.history) < 2 or self.history[0][0] <= self.history[1][0]:
            return self.residuals.copy()
        (far, older), (near, newer) = self.history
        return newer + (newer - older) * (near - lam) / (far - near)


@kernel
def _newton(
    z: Floats,
    y: Floats,
    table: Floats,
    state: Floats,
    outer: Floats,
    lam: float,
    turns: int,
    r: Floats,
    matrix: Floats,
    block: Floats,
    vectors: Floats,
    info: NDArray[np.int32],
    signal: Floats,
) -> float:
    """Improve the residuals `r`; return a bound on the violation, in units of the slack.

    `z` is (m, n). `matrix` (n, n), `block` (any, n), `vectors` (2, n) and `info` are scratch.
    """
    (m, n), gap, step = z.shape, vectors[0], vectors[1]
    b, pulls, change, lent = table[COEF], state[_PULL], state[_CHANGE], state[_LENT]
    fortran("dgemv", (TRANSPOSED, n, m, 1.0, z, n, r, 1, 0.0, pulls, 1))
    tolerance = np.inf
    for j in range(m):
        tolerance = min(tolerance, table[SLACK, j] / np.sqrt(state[_SQUARE, j]))
        state[_ANCHOR, j], change[j] = b[j], 0.0
        pulls[j] += lent[j] * b[j]
    error = drift = length = 0.0
    for turn in range(turns + 1):
        _along(table, state, lam, length)
        drift = 0.0
        for j in range(m):
            b[j] = state[_TRIAL, j]
            pulls[j] += length * change[j]
            drift = max(drift, abs(lent[j] * (b[j] - state[_ANCHOR, j])) / table[SLACK, j])
        error, length = _shortfall(z, y, b, r, gap) / tolerance, 0.0
        if error + drift <= 1 or turn == turns or signal[STOP]:
            break
        if error < drift:
            for j in range(m):
                pulls[j] += lent[j] * (b[j] - state[_ANCHOR, j])
                state[_ANCHOR, j] = b[j]
            continue
        _hessian(z, table, state, outer, lam, matrix, block)
        fortran("dpotrf", (LOWER, n, matrix, n, info))
        if info[0]:
            break
        for i in range(n):
            step[i] = gap[i]
        fortran("dpotrs", (LOWER, n, 1, matrix, n, step, n, info))
        fortran("dgemv", (TRANSPOSED, n, m, 1.0, z, n, step, 1, 0.0, change, 1))
        length = _length(table, state, lam, step, gap)
        for i in range(n):
            r[i] += length * step[i]
    for i in range(n):
        r[i] += gap[i]
    return error + drift


@part
def _along(table: Floats, state: Floats, lam: float, length: float) -> float:
    """Set the TRIAL coefficients for a step of this length; return what they add to its slope."""
    rise = 0.0
    for j in range(table.shape[1]):
        pull, kink = state[_PULL, j] + length * state[_CHANGE, j], lam * table[L1, j]
        shrunk = (pull - min(max(pull, -kink), kink)) / (lam * table[L2, j] + state[_LENT, j])
        state[_TRIAL, j] = min(max(shrunk, table[FLOOR, j]), table[CEILING, j])
        rise += state[_CHANGE, j] * (state[_TRIAL, j] - table[COEF, j])
    return rise


@part
def _shortfall(z: Floats, y: Floats, b: Floats, r: Floats, gap: Floats) -> float:
    """Put the residuals of `b`, less `r`, in `gap`, and return its norm."""
    for i in range(len(y)):
        gap[i] = y[i] - r[i]
    for j in range(len(b)):
        slope, column = b[j], z[j]
        for i in range(len(y) if slope else 0):
            gap[i] -= slope * column[i]
    square = 0.0
    for i in range(len(y)):
        square += gap[i] * gap[i]
    return np.sqrt(square)


@part
def _length(table: Floats, state: Floats, lam: float, step: Floats, gap: Floats) -> float:
    """The slope along the step rises with its length, so a secant closes in on its zero."""
    square = fall = 0.0
    for i in range(len(step)):
        square, fall = square + step[i] * step[i], fall + step[i] * gap[i]
    length = 1.0
    for _ in range(50):
        rise = length * square + _along(table, state, lam, length)
        if rise <= 1.5 * fall:
            break
        length *= max(fall / rise, 0.3)
    return length


@part
def _hessian(
    z: Floats,
    table: Floats,
    state: Floats,
    outer: Floats,
    lam: float,
    matrix: Floats,
    block: Floats,
) -> None:
    """Bring `outer` up to date, and make `matrix` the identity plus z z' / ridge over the free."""
    (m, n), added, lent = z.shape, state[_TRIAL], state[_CHANGE]
    for j in range(m):
        free = table[FLOOR, j] < table[COEF, j] < table[CEILING, j]
        free = free and abs(state[_PULL, j]) >= lam * table[L1, j]
        weight = 1 / table[L2, j] if free and not state[_LENT, j] else 0.0
        added[j], state[_COUNTED, j] = weight - state[_COUNTED, j], weight
        lent[j] = 1 / state[_LENT, j] if free and state[_LENT, j] else 0.0
    _add_products(z, added, 1.0, outer, block)
    _add_products(z, added, -1.0, outer, block)
    for i in range(n):
        source, target = outer[i, i:], matrix[i, i:]
        for c in range(n - i):
            target[c] = source[c] * (1 / lam)
    _add_products(z, lent, 1.0, matrix, block)
    trace = 0.0
    for i in range(n):
        trace += matrix[i, i]
    for i in range(n):
        matrix[i, i] += 1 + 1e-14 * trace


@part
def _add_products(z: Floats, weights: Floats, sign: float, total: Floats, block: Floats) -> None:
    """Add weight times z z' to the upper triangle of `total`, for the weights of this sign."""
    (m, n), count = z.shape, 0
    for j in range(m):
        if weights[j] * sign > 0:
            root = np.sqrt(weights[j] * sign)
            for i in range(n):
                block[count, i] = z[j, i] * root
            count += 1
        if count == len(block) or (count and j == m - 1):
            fortran("dsyrk", (LOWER, PLAIN, n, count, sign, block, n, 1.0, total, n))
            count = 0
