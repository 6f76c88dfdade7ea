"""The exact minimum of an elastic-net quadratic, by an active set on its Gram matrix.

For each lambda, and within each coefficient's limits, this minimises

    b' gram b / 2 - linear' b + lambda * sum(l1 * |b| + l2 * b² / 2).

Active coefficients keep their signs, so their minimum is a Newton step away. The step stops where
one reaches zero or a limit, and that one leaves; those that fail the optimality conditions enter
(Osborne, Presnell and Turlach 2000). The Cholesky factor follows by extension and rotation. When
lambda moves the ridge part, the old factor preconditions conjugate gradients until a new one
would be cheaper. Nothing depends on the columns' scales.
"""

from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.work import STOP, checkpoint, signals
from penreg.solvers.kernel import (
    LOWER,
    NON_UNIT,
    PLAIN,
    RIGHT,
    TRANSPOSED,
    fortran,
    inner,
    kernel,
)

#: Rows of a table with a column for each coefficient. The first six state the problem: SLACK is
#: how far from zero a gradient may stay. SIDE is the sign of an active coefficient, else 0. RIDGE
#: is what the factor holds on its diagonal beyond `gram`, and TREND the gradient's last change.
LINEAR, L1, L2, FLOOR, CEILING, SLACK, COEF, GRADIENT, SIDE, RIDGE, TREND = range(11)

#: The most columns that enter the factor together.
_BLOCK = 48
#: A column counts as dependent when the active ones leave less than this share of its square.
_DEPENDENT = 1e-9
#: Added to the factored diagonal, so that the factor is stable however singular the problem. It
#: only shortens steps: the gradient is exact, so the next step makes up the difference.
_DAMPING = 2e-13


@dataclass(frozen=True, eq=False)
class Solutions:
    """The minima at L lambdas.

    Attributes
    ----------
    coefs : (L, m)
    gains : (L,)
        How much each lowers the sum of squares: 2 linear' b - b' gram b.
    errors : (L,)
        The worst violation of the optimality conditions, in units of the slack.
    """

    coefs: Floats
    gains: Floats
    errors: Floats


def new_table(m: int) -> Floats:
    """A table for m coefficients, all zero, for the caller to fill with the problem."""
    return np.zeros((TREND + 1, m))


class ActiveSet:
    """A problem and its last solution, from which the next solve starts.

    Parameters
    ----------
    gram : row-major, with both triangles; only its leading (m, m) block is read.
    table : (11, m)
        From `new_table`. Its LINEAR and penalty rows may be changed between solves. Its COEF row
        is the starting point.
    """

    def __init__(self, gram: Floats, table: Floats) -> None:
        self.gram, self.table = gram, table
        self._order = np.empty(0, dtype=np.intp)
        self._factor = np.empty((0, 0))
        self.restart()

    def restart(self, coefs: Floats | None = None) -> None:
        """Factor afresh at the next solve, as is needed after a change to the active `gram`."""
        table = self.table
        if coefs is not None:
            table[COEF] = coefs
        b = table[COEF]
        table[SIDE] = np.sign(b) * ((table[FLOOR] < b) & (b < table[CEILING]))
        active = table[SIDE].nonzero()[0]
        # Large coefficients seldom leave, and leaving is cheapest from the end.
        active = active[np.argsort(-(b[active] ** 2) * self.gram[active, active])]
        self.size, self._factored = 0, False
        self._reserve(len(active))
        self.size = len(active)
        self._order[: self.size] = active

    def copy(self) -> "ActiveSet":
        """An independent solver at the same point, which shares `gram`."""
        twin = object.__new__(ActiveSet)
        vars(twin).update(vars(self), table=self.table.copy(), _factor=self._factor[:0])
        twin._reserve(self.size, self._factor)
        return twin

    def solve(self, lambdas: Floats, rough: bool = False) -> Solutions:
        """The minimum at each lambda in turn or, if `rough`, a point near it."""
        coefs = np.empty((len(lambdas), self.table.shape[1]))
        gains, errors = np.empty((2, len(lambdas)))
        lambdas, done = np.array(lambdas, dtype=float), 0
        while True:
            solved, self.size = minimise(
                self.gram,
                self.table,
                self._order,
                self._factor,
                self.size,
                self._factored,
                2 if rough else 100 + 20 * self.table.shape[1],
                lambdas[done:],
                coefs[done:],
                gains[done:],
                errors[done:],
                np.empty((8, self.table.shape[1])),
                np.empty(self.table.shape[1] + 4, dtype=np.intp),
                signals(),
            )
            checkpoint()
            done, self._factored = done + solved, True
            if done == len(lambdas):
                return Solutions(coefs, gains, errors)
            self._reserve(len(self._factor))

    def workspace(self) -> tuple[Ints, Floats]:
        """The `order` and `factor` for `minimise`, with room for every column to be active."""
        self._reserve(self.table.shape[1])
        return self._order, self._factor

    def _reserve(self, size: int, old: Floats | None = None) -> None:
        """Make room for `size` active columns and then some."""
        if len(self._factor) > size:
            return
        # A multiple of 8 that is not one of 16 keeps the rows off the same cache lines.
        room = min(max(size + size // 2, 256), self.table.shape[1]) // 16 * 16 + 24
        old, k = self._factor if old is None else old, self.size
        self._factor = np.empty((room, room))
        self._order = np.concatenate([self._order[:k], np.empty(room - k, dtype=np.intp)])
        if self._factored:
            self._factor[:k, :k] = old[:k, :k]


@kernel
def minimise(
    gram: Floats,
    table: Floats,
    order: Ints,
    factor: Floats,
    k: int,
    factored: bool,
    turns: int,
    lambdas: Floats,
    coefs: Floats,
    gains: Floats,
    errors: Floats,
    work: Floats,
    listed: Ints,
    signal: Floats,
) -> tuple[int, int]:
    """Return how many lambdas were solved before `factor` filled up, and the active count.

    ``factor[:k, :k]`` is upper triangular, for the columns ``order[:k]``. `work` (8, m) and
    `listed` (m + 4,) are scratch.
    """
    m = table.shape[1]
    wasted = 0.0 if factored else np.inf
    _gradient(gram, table, listed)
    for point in range(len(lambdas)):
        lam = lambdas[point]
        reach = 0.0
        if point > 1 and k > 32 and lambdas[point - 2] > lambdas[point - 1]:
            reach = (lambdas[point - 1] - lam) / (lambdas[point - 2] - lambdas[point - 1])
        for j in range(m):
            work[7, j] = table[GRADIENT, j]
            if table[SIDE, j] * table[COEF, j] < 0:
                table[SIDE, j] = -table[SIDE, j]
            if table[SIDE, j] and table[RIDGE, j] > 5 * lam * table[L2, j]:
                wasted = np.inf
        idle, error = 0, np.inf
        for turn in range(turns):
            if signal[STOP]:
                return point, k
            error = _active_error(table, order, k, lam, work)
            blur = _rounding(gram, table, order, k)
            settled = error <= blur or idle > 8
            count = 0
            if settled or 0 < turn < 8 or (turn == 0 and 0 < reach < 2):
                ahead = reach if turn == 0 and not settled else 0.0
                count, worst = _entering(table, lam, ahead, blur, listed, work)
                error = max(error, worst, blur)
                if settled and not count:
                    break
                if count and k == len(factor):
                    return point, k
            if wasted > k / 16:
                for first in range(0, k, _BLOCK):
                    _extend(
                        gram, table, order, factor, first, min(first + _BLOCK, k), lam, first + k
                    )
                wasted = 0.0
            before = k
            if count:
                k = _admit(gram, table, order, factor, k, lam, count, listed, work, settled)
                _active_error(table, order, k, lam, work)
            rough = turn < 6 and (k > before or turn == 0)
            idle = 0 if k > before else idle + 1
            k, extra = _descend(gram, table, order, factor, k, lam, rough, work, listed)
            wasted += extra + (np.inf if idle == 3 else 0.0)
            _gradient(gram, table, listed)
        gain = 0.0
        for j in range(m):
            coefs[point, j] = table[COEF, j]
            gain += table[COEF, j] * (table[LINEAR, j] + table[GRADIENT, j])
            table[TREND, j] = table[GRADIENT, j] - work[7, j]
        gains[point], errors[point] = gain, error
    return len(lambdas), k


@inner
def _gradient(gram: Floats, table: Floats, used: Ints) -> None:
    """Minus the gradient of the smooth part: linear - gram b."""
    m, count = table.shape[1], 0
    for j in range(m):
        table[GRADIENT, j] = table[LINEAR, j]
        used[count] = j
        count += table[COEF, j] != 0
    g, b = table[GRADIENT], table[COEF]
    if m > 100 and 3 * count > 2 * m:
        fortran("dsymv", (LOWER, m, -1.0, gram, gram.shape[1], b, 1, 1.0, g, 1))
        return
    for first in range(0, count, 4):
        last = count - 1
        p, q = used[first], used[min(first + 1, last)]
        r, s = used[min(first + 2, last)], used[min(first + 3, last)]
        bp, bq, br, bs = b[p], b[q] * (q != p), b[r] * (r != q), b[s] * (s != r)
        gp, gq, gr, gs = gram[p], gram[q], gram[r], gram[s]
        for j in range(m):
            g[j] -= bp * gp[j] + bq * gq[j] + br * gr[j] + bs * gs[j]


@inner
def _active_error(table: Floats, order: Ints, k: int, lam: float, work: Floats) -> float:
    """Put each active coefficient's downhill slope in ``work[0]``; return the worst."""
    worst = 0.0
    for i in range(k):
        j = order[i]
        penalty = table[L1, j] * table[SIDE, j] + table[L2, j] * table[COEF, j]
        work[0, i] = table[GRADIENT, j] - lam * penalty
        worst = max(worst, abs(work[0, i]) / table[SLACK, j])
    return worst


@inner
def _rounding(gram: Floats, table: Floats, order: Ints, k: int) -> float:
    """The slack, as 1, or the gradient's rounding error where huge coefficients make that more."""
    total = 0.0
    for i in range(k):
        j = order[i]
        total += abs(table[COEF, j]) * gram[j, j] / table[SLACK, j]
    return max(1.0, 3e-16 * total)


@inner
def _entering(
    table: Floats, lam: float, ahead: float, blur: float, listed: Ints, work: Floats
) -> tuple[int, float]:
    """List the inactive columns that would gain by moving, with signed pulls in ``work[1]``.

    `ahead` extends each gradient's last change, to guess at the entries of a new lambda.
    """
    count, worst = 0, 0.0
    for j in range(table.shape[1]):
        if table[SIDE, j] == 0:
            b, kink = table[COEF, j], lam * table[L1, j]
            pull = table[GRADIENT, j] + ahead * table[TREND, j] - lam * table[L2, j] * b
            up = pull - (kink if b >= 0 else -kink) if b < table[CEILING, j] else 0.0
            down = -pull - (kink if b <= 0 else -kink) if b > table[FLOOR, j] else 0.0
            # Twice the slack, so that the duplicate of an active column stays out.
            if max(up, down) > 2 * blur * table[SLACK, j]:
                listed[count] = j
                work[1, count] = (up if up > down else -down) / table[SLACK, j]
                worst = max(worst, abs(work[1, count]))
                count += 1
    return count, worst


@inner
def _admit(
    gram: Floats,
    table: Floats,
    order: Ints,
    factor: Floats,
    k: int,
    lam: float,
    count: int,
    listed: Ints,
    work: Floats,
    settled: bool,
) -> int:
    """Add the listed columns that pull hardest. Return the new active count.

    A dependent one is taken only if it pulls hardest of all at a settled point. The next step then
    runs along the flat direction until it has replaced another.
    """
    end = k + min(count, min(len(factor) - k, 4 + k // 2))
    for i in range(k, end):
        best = 0
        for c in range(count):
            if abs(work[1, c]) > abs(work[1, best]) * (1 + 1e-9):
                best = c
        j = order[i] = listed[best]
        toward = table[COEF, j] if table[COEF, j] != 0 else work[1, best]
        table[SIDE, j] = 1.0 if toward > 0 else -1.0
        work[1, best] = 0.0
    for first in range(k, end, _BLOCK):
        _extend(gram, table, order, factor, first, min(first + _BLOCK, end), lam, k + settled)
    for i in range(end - 1, k - 1, -1):
        if table[SIDE, order[i]] == 0:
            _remove(order, factor, i, end)
            end -= 1
    return end


@inner
def _extend(
    gram: Floats,
    table: Floats,
    order: Ints,
    factor: Floats,
    k: int,
    end: int,
    lam: float,
    forced: int,
) -> None:
    """Extend the factor from k to `end` columns. From `forced` on, dependent ones get SIDE 0."""
    room, q = len(factor), end - k
    for c in range(k, end):
        j = order[c]
        for i in range(c + 1):
            factor[i, c] = gram[j, order[i]]
        table[RIDGE, j] = lam * table[L2, j]
        factor[c, c] += table[RIDGE, j] + _DAMPING * gram[j, j]
    block = factor[0, k:]
    if q == 1:
        fortran("dtrsv", (LOWER, PLAIN, NON_UNIT, k, factor, room, block, room))
    else:
        fortran("dtrsm", (RIGHT, LOWER, TRANSPOSED, NON_UNIT, q, k, 1.0, factor, room, block, room))
    fortran("dsyrk", (LOWER, PLAIN, q, k, -1.0, block, room, 1.0, factor[k, k:], room))
    for i in range(k, end):
        square = gram[order[i], order[i]]
        pivot = np.sqrt(max(factor[i, i], _DAMPING * square))
        shrink = 1 / pivot
        if i >= forced and factor[i, i] < _DEPENDENT * square:
            table[SIDE, order[i]] = shrink = 0.0
        row = factor[i, i:end]
        for c in range(len(row)):
            row[c] *= shrink
        row[0] = pivot
        for r in range(1, len(row)):
            below, rest, by = factor[i + r, i + r : end], row[r:], row[r]
            for c in range(len(below)):
                below[c] -= by * rest[c]


@inner
def _remove(order: Ints, factor: Floats, gone: int, k: int) -> None:
    """Close up the factor over one of its k columns, and rotate it back to a triangle."""
    for i in range(k):
        row = factor[i, max(gone, i - 1) : k]
        for c in range(len(row) - 1):
            row[c] = row[c + 1]
    for i in range(gone, k - 1):
        order[i] = order[i + 1]
        upper, lower = factor[i, i : k - 1], factor[i + 1, i : k - 1]
        length = np.sqrt(upper[0] * upper[0] + lower[0] * lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for c in range(len(upper)):
            a, b = upper[c], lower[c]
            upper[c], lower[c] = cos * a + sin * b, cos * b - sin * a


@inner
def _descend(
    gram: Floats,
    table: Floats,
    order: Ints,
    factor: Floats,
    k: int,
    lam: float,
    rough: bool,
    work: Floats,
    blocked: Ints,
) -> tuple[int, int]:
    """Go to the minimum over the active columns, dropping those that reach zero or a limit.

    Return the active count, and how many solves a fresh factor would have saved.
    """
    slope, step, left, overshoot = work[0], work[1], work[2], work[3]
    extra = 0
    while k:
        extra += _newton(table, order, factor, k, lam, rough, work)
        count, length, fall, nearest = 0, 1.0, 0.0, 0
        for i in range(k):
            j = order[i]
            side = table[SIDE, j] if lam * table[L1, j] > 0 else 0.0
            low = 0.0 if side > 0 else table[FLOOR, j]
            high = 0.0 if side < 0 else table[CEILING, j]
            goal = table[COEF, j] + step[i]
            fall += step[i] * slope[i]
            if goal < low or goal > high:
                edge = work[4, count] = low if goal < low else high
                blocked[count], overshoot[count] = i, goal - edge
                if (edge - table[COEF, j]) / step[i] <= length:
                    length, nearest = (edge - table[COEF, j]) / step[i], count
                count += 1
        # Either stop at the first edge, or go all the way and put back those that passed one.
        rise = 0.0
        for c in range(count):
            j = order[blocked[c]]
            curve = (lam * table[L2, j] + _DAMPING * gram[j, j]) * overshoot[c]
            for d in range(count):
                curve += gram[j, order[blocked[d]]] * overshoot[d]
            rise += overshoot[c] * (curve + 2 * left[blocked[c]])
        clip = rise < 0.9 * fall * (1 - length) ** 2
        length = 1.0 if clip else length
        for i in range(k):
            table[COEF, order[i]] += length * step[i]
            slope[i] += length * (left[i] - slope[i])
        if not count:
            break
        for c in range(count - 1, -1, -1):
            gone = blocked[c]
            j = order[gone]
            if clip or c == nearest or (table[COEF, j] - work[4, c]) * step[gone] >= 0:
                back = table[COEF, j] - work[4, c]
                table[COEF, j], table[SIDE, j] = work[4, c], 0.0
                _remove(order, factor, gone, k)
                k -= 1
                for i in range(k):
                    slope[i] = slope[i + (i >= gone)] + back * gram[j, order[i]]
    return k, extra


@inner
def _newton(
    table: Floats, order: Ints, factor: Floats, k: int, lam: float, rough: bool, work: Floats
) -> int:
    """From the slopes in ``work[0]``, the step in ``work[1]`` and the slopes after it in ``[2]``.

    The Hessian is the factored matrix plus a diagonal, so conjugate gradients can track its
    products without reading `gram`. With a current factor, one round is exact.
    """
    step, left, solved, way, pushed = work[1], work[2], work[3], work[4], work[5]
    goal = 0.25
    for i in range(k):
        step[i] = way[i] = pushed[i] = 0.0
        left[i] = work[0, i]
        work[6, i] = lam * table[L2, order[i]] - table[RIDGE, order[i]]
        goal = max(goal, rough * 1e-2 * abs(left[i]) / table[SLACK, order[i]])
    before, turns = 1.0, 0
    while turns < 50:
        for i in range(k):
            solved[i] = left[i]
        fortran("dtrsv", (LOWER, PLAIN, NON_UNIT, k, factor, len(factor), solved, 1))
        now = 0.0
        for i in range(k):
            now += solved[i] * solved[i]
        fortran("dtrsv", (LOWER, TRANSPOSED, NON_UNIT, k, factor, len(factor), solved, 1))
        curve = 0.0
        for i in range(k):
            way[i] = solved[i] + now / before * way[i]
            pushed[i] = left[i] + now / before * pushed[i]
            curve += way[i] * (pushed[i] + work[6, i] * way[i])
        if not curve > 0:
            break
        before, worst = now, 0.0
        for i in range(k):
            step[i] += now / curve * way[i]
            left[i] -= now / curve * (pushed[i] + work[6, i] * way[i])
            worst = max(worst, abs(left[i]) / table[SLACK, order[i]])
        if worst <= goal:
            break
        turns += 1
    return turns
