"""The elastic net with far more active columns than rows, solved for the n residuals.

With a ridge part, each coefficient is a function of its column's product with the residuals:
soft-thresholded, shrunk and clipped. The residuals that reproduce themselves minimise a convex
piecewise quadratic, and Newton's method finds them with n × n systems (Li, Sun and Toh 2018).
"""

import copy

import numpy as np
from scipy.linalg import cho_solve

from penreg.core.arrays import Bools, Floats
from penreg.core.work import checkpoint
from penreg.solvers.active_set import CEILING, COEF, FLOOR, L1, L2, SLACK, Solutions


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
        #: The sum of z z' / l2 over the penalised columns marked in `counted`.
        self.outer = np.zeros((len(self.y), len(self.y)))
        self.counted = np.zeros(0, dtype=bool)

    def copy(self) -> "DualNewton":
        """An independent solver at the same point, which shares `values`."""
        twin = copy.copy(self)
        twin.table, twin.outer = self.table.copy(), self.outer.copy()
        return twin

    def solve(self, lambdas: Floats, rough: bool = False) -> Solutions:
        """The minimum at each lambda in turn, all above zero; or, if `rough`, a point near it."""
        z = self.values[: self.table.shape[1]]
        squares = np.einsum("ji,ji->j", z, z)
        coefs, (gains, errors) = np.empty((len(lambdas), len(z))), np.empty((2, len(lambdas)))
        for point, lam in enumerate(lambdas):
            if len(self.history) == 2 and self.history[0][0] > self.history[1][0]:
                (far, older), (near, newer) = self.history
                self.residuals = newer + (newer - older) * (near - lam) / (far - near)
            errors[point] = self._newton(z, squares, lam, 2 if rough else 60)
            self.history = [*self.history[-1:], (lam, self.residuals)]
            coefs[point] = self.table[COEF]
            gains[point] = self.y @ self.y - self.residuals @ self.residuals
        return Solutions(coefs, gains, errors)

    def _newton(self, z: Floats, squares: Floats, lam: float, turns: int) -> float:
        """Return a bound on the violation of the optimality conditions, in units of the slack."""
        table, r = self.table, self.residuals
        lent = np.where(table[L2] == 0, 1e-5 * squares, 0)
        ridge, kink = lam * table[L2] + lent, lam * table[L1]
        tolerance = (table[SLACK] / np.sqrt(squares)).min()
        anchor = table[COEF].copy()
        pulls = z @ r + lent * anchor

        def coefficients(pulls: Floats) -> Floats:
            shrunk = (pulls - np.minimum(np.maximum(pulls, -kink), kink)) / ridge
            return np.minimum(np.maximum(shrunk, table[FLOOR]), table[CEILING])

        b = coefficients(pulls)
        for turn in range(turns + 1):
            checkpoint()
            gap = self.y - b @ z - r
            error = np.linalg.norm(gap) / tolerance
            drift = (np.abs(lent * (b - anchor)) / table[SLACK]).max()
            if error + drift <= 1 or turn == turns:
                break
            if error < drift:
                pulls, anchor = pulls + lent * (b - anchor), b
                b = coefficients(pulls)
                continue
            moving = (np.abs(pulls) >= kink) & (table[FLOOR] < b) & (b < table[CEILING])
            step = self._direction(z, moving, lam, lent, gap)
            change, fall = z @ step, step @ gap
            # The slope along the step rises with its length, so a secant closes in on its zero.
            length, before = 1.0, b
            for _ in range(50):
                b = coefficients(pulls + length * change)
                rise = length * (step @ step) + change @ (b - before)
                if rise <= 1.5 * fall:
                    break
                length *= max(fall / rise, 0.3)
            r, pulls = r + length * step, pulls + length * change
            b = coefficients(pulls)
        table[COEF], self.residuals = b, r + gap
        return float(error + drift)

    def _direction(self, z: Floats, moving: Bools, lam: float, lent: Floats, gap: Floats) -> Floats:
        wanted = moving & (lent == 0)
        counted = np.append(self.counted, np.zeros(len(z) - len(self.counted), dtype=bool))
        for sign, changed in ((1, wanted & ~counted), (-1, counted & ~wanted)):
            if changed.any():
                block = z[changed] / np.sqrt(self.table[L2, changed])[:, None]
                self.outer += sign * (block.T @ block)
        self.counted = wanted
        matrix, free = self.outer / lam, moving & (lent > 0)
        if free.any():
            matrix += z[free].T @ (z[free] / lent[free, None])
        matrix.flat[:: len(gap) + 1] += 1 + 1e-14 * np.trace(matrix)
        return cho_solve((np.linalg.cholesky(matrix).T, False), gap, check_finite=False)
