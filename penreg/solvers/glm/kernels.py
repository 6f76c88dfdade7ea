"""Proximal Newton steps along a path (Lee, Sun and Saunders 2014), and the losses they minimise.

There are n rows, m columns and K linear predictors: one, or one for each multinomial class. Each
predictor has an intercept and then m slopes, which makes V = K (m + 1) variables. A gradient is
the downhill one, and a loss is half the weighted mean deviance.
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.work import STOP
from penreg.solvers.active_set import CEILING, FLOOR, L1, L2, LINEAR, SLACK, minimise
from penreg.solvers.elementary import exponential, logarithm
from penreg.solvers.kernel import LOWER, PLAIN, TRANSPOSED, fortran, kernel, part

GAUSSIAN, BINOMIAL, POISSON, MULTINOMIAL = range(4)
BY_COLUMN, BY_ROW, SPARSE = range(3)
#: Earlier solutions from which the next is predicted.
HISTORY = 3
#: Positions in `Point.totals`.
LOSS, CURVATURE = range(2)


class Storage(NamedTuple):
    """Columns z = (x - centre) * shrink, with x as it lies in memory."""

    layout: int
    values: Floats  # flat
    rows: Any  # For compressed columns. Unsigned positions need no wrapping.
    starts: Any
    centre: Floats  # (m,)
    shrink: Floats  # (m,)


class Response(NamedTuple):
    """What the linear predictors are judged against."""

    family: int
    y: Floats  # (K, n)
    offset: Floats  # (K, n)
    w: Floats  # (n,), summing to 1
    logs: Floats  # (n,): log y for counts, and the sum of y log y for classes


class Point(NamedTuple):
    """Coefficients, and what `evaluate` finds at them."""

    coefs: Floats  # (V,)
    gradient: Floats  # (V,)
    eta: Floats  # (K, n)
    residuals: Floats  # (K, n), weighted
    totals: Floats  # The loss, and the sum of the working weights.
    scratch: Floats  # (2, max(n, V))


class Trail(NamedTuple):
    """Solutions at L lambdas."""

    lambdas: Floats  # (L,)
    aims: Floats  # (L,): the violation to get below, in units of the slack
    errors: Floats  # (L,): the violation that was reached
    losses: Floats  # (L,)
    coefs: Floats  # (L, V)
    gradients: Floats  # (L, V)
    residuals: Floats  # (L, K n), or (L, 0) when they are not wanted


class Model(NamedTuple):
    """A Hessian over M of the variables, with the arrays of an `ActiveSet` on it."""

    members: Ints  # (M,)
    gram: Floats
    table: Floats
    order: Ints
    factor: Floats
    work: Floats
    listed: Ints
    answer: Floats  # (4, M + 1)
    state: Floats  # The active count, whether it is factored, and the steps left to waste.
    curvature: float  # `Point.totals` where the Hessian was taken.


@kernel
def score_rows(response: Response, point: Point, first: int, end: int) -> None:
    """From `point.eta` on some rows, set their residuals and add to the totals."""
    w, logs = response.w[first:end], response.logs[first:end]
    y, eta, r = response.y[0, first:end], point.eta[0, first:end], point.residuals[0, first:end]
    loss = curvature = 0.0
    if response.family == GAUSSIAN:
        for i in range(len(w)):
            r[i] = w[i] * (y[i] - eta[i])
            loss += r[i] * (y[i] - eta[i]) / 2
            curvature += w[i]
    elif response.family == BINOMIAL:
        for i in range(len(w)):
            s, t = exponential(-abs(eta[i]))
            odds = s + s * t
            lesser = odds / (1 + odds)
            wrong = 1 - y[i] if eta[i] > 0 else y[i]
            r[i] = w[i] * (lesser - wrong if eta[i] > 0 else wrong - lesser)
            loss += w[i] * (logarithm(1 + odds) + wrong * abs(eta[i]) + logs[i])
            curvature += w[i] * lesser * (1 - lesser)
    elif response.family == POISSON:
        for i in range(len(w)):
            # In terms of log(mean / y) nothing of the size of a huge count is subtracted.
            gap = eta[i] - logs[i]
            s, t = exponential(gap)
            excess = y[i] * (s * t + (s - 1)) if y[i] > 0 else s + s * t
            r[i] = -w[i] * excess
            loss += w[i] * (excess - y[i] * min(gap, 300.0))
            curvature += w[i] * (y[i] + excess)
    else:
        top, total = point.scratch[0], point.scratch[1]
        for i in range(len(w)):
            top[i], total[i] = -np.inf, 0.0
        for k in range(len(response.y)):
            eta = point.eta[k, first:end]
            for i in range(len(w)):
                top[i] = max(top[i], eta[i])
        for k in range(len(response.y)):
            eta, r = point.eta[k, first:end], point.residuals[k, first:end]
            for i in range(len(w)):
                s, t = exponential(eta[i] - top[i])
                r[i] = s + s * t
                total[i] += r[i]
        for i in range(len(w)):
            loss += w[i] * (logarithm(total[i]) + logs[i])
        for k in range(len(response.y)):
            y, eta = response.y[k, first:end], point.eta[k, first:end]
            r = point.residuals[k, first:end]
            for i in range(len(w)):
                share = r[i] / total[i]
                r[i] = w[i] * (y[i] - share)
                loss += w[i] * y[i] * (top[i] - eta[i])
                curvature += w[i] * share * (1 - share)
    point.totals[LOSS] += loss
    point.totals[CURVATURE] += curvature


@part
def _by_fours(x: Floats, stride: int, slopes: Floats, row: Floats, back: np.bool_) -> None:
    """`_multiply` for short runs of columns, where it is quicker than BLAS."""
    last = len(slopes) - 1
    for j in range(0, last + 1, 4):
        # Past the end the last column is repeated, with no effect.
        k, h, g = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        p, q, r, s = x[j * stride :], x[k * stride :], x[h * stride :], x[g * stride :]
        if back:
            a, b, c, d = slopes[j], slopes[k], slopes[h], slopes[g]
            for i in range(len(row)):
                a += p[i] * row[i]
                b += q[i] * row[i]
                c += r[i] * row[i]
                d += s[i] * row[i]
            slopes[j], slopes[k], slopes[h], slopes[g] = a, b, c, d
        else:
            a, b, c, d = slopes[j], slopes[k] * (k > j), slopes[h] * (h > k), slopes[g] * (g > h)
            for i in range(len(row)):
                row[i] += p[i] * a + q[i] * b + r[i] * c + s[i] * d


@part
def _multiply(
    z: Storage, slopes: Floats, rows: Floats, first: int, end: int, back: np.bool_
) -> None:
    """Add x slopes to `rows` (K, n) between two rows or, going `back`, x' rows to the slopes.

    `slopes` is flat, with a gap for each intercept.
    """
    (classes, n), m = rows.shape, len(z.centre)
    if z.layout == SPARSE:
        for k in range(classes):
            row = rows[k]
            for j in range(m):
                at, total = k * (m + 1) + 1 + j, 0.0
                entries = range(np.uint64(z.starts[j]), np.uint64(z.starts[j + 1]))
                if back:
                    for e in entries:
                        total += z.values[e] * row[z.rows[e]]
                    slopes[at] += total
                elif slopes[at] != 0:
                    total = slopes[at]
                    for e in entries:
                        row[z.rows[e]] += z.values[e] * total
    elif z.layout == BY_COLUMN and classes == 1:
        _by_fours(z.values[first:], n, slopes[1 : m + 1], rows[0, first:end], back)
    elif m:
        by_row, count = z.layout == BY_ROW, end - first
        x, stride = z.values[first * m if by_row else first :], m if by_row else n
        turn = TRANSPOSED if by_row != back else PLAIN
        source, target = (rows[0, first:], slopes[1:]) if back else (slopes[1:], rows[0, first:])
        if classes == 1:
            a, b = (m, count) if by_row else (count, m)
            fortran("dgemv", (turn, a, b, 1.0, x, stride, source, 1, 1.0, target, 1))
        else:
            a, b, lds, ldt = (m, count, n, m + 1) if back else (count, m, m + 1, n)
            fortran(
                "dgemm", (turn, PLAIN, a, classes, b, 1.0, x, stride, source, lds, 1.0, target, ldt)
            )


@kernel
def evaluate(z: Storage, response: Response, point: Point, slopes: Floats) -> None:
    """Fill in the point from its coefficients. `slopes` (V,) is scratch.

    Dense rows go in blocks, so that the gradient finds them in the cache.
    """
    (classes, n), m = response.y.shape, len(z.centre)
    b, g = point.coefs, point.gradient
    for k in range(classes):
        at, level = k * (m + 1), 0.0
        for j in range(m):
            slopes[at + 1 + j] = b[at + 1 + j] * z.shrink[j]
            level += slopes[at + 1 + j] * z.centre[j]
        level = b[at] - level
        for i in range(n):
            point.eta[k, i] = response.offset[k, i] + level
    for v in range(len(g)):
        g[v] = 0.0
    point.totals[LOSS] = point.totals[CURVATURE] = 0.0
    step = n if z.layout == SPARSE else max(512, 2**16 // (m + 1) // 64 * 64)
    for first in range(0, n, step):
        end = min(first + step, n)
        _multiply(z, slopes, point.eta, first, end, np.bool_(False))
        score_rows(response, point, first, end)
        _multiply(z, g, point.residuals, first, end, np.bool_(True))
    for k in range(classes):
        at, total = k * (m + 1), 0.0
        for i in range(n):
            total += point.residuals[k, i]
        g[at] = total
        for j in range(m):
            g[at + 1 + j] = (g[at + 1 + j] - z.centre[j] * total) * z.shrink[j]


@kernel
def judge(
    terms: Floats, family: int, point: Point, lam: float, members: Ints
) -> tuple[float, float, float, float]:
    """The objective, its rounding error, and the worst violation: in all, and outside `members`.

    Violations are in units of the slack.
    """
    b, g, each = point.coefs, point.gradient, point.scratch[0]
    penalty = inside = outside = 0.0
    for v in range(len(b)):
        kink, pull = lam * terms[L1, v], g[v] - lam * terms[L2, v] * b[v]
        up = pull - (kink if b[v] >= 0 else -kink) if b[v] < terms[CEILING, v] else 0.0
        down = -pull - (kink if b[v] <= 0 else -kink) if b[v] > terms[FLOOR, v] else 0.0
        each[v] = max(up, down) / terms[SLACK, v]
        penalty += kink * abs(b[v]) + lam * terms[L2, v] * b[v] * b[v] / 2
    for i in range(len(members)):
        inside = max(inside, each[members[i]])
        each[members[i]] = 0.0
    for v in range(len(b)):
        outside = max(outside, each[v])
    value = abs(point.totals[LOSS] + penalty)
    blur = (
        value
        + np.sqrt(value * point.totals[CURVATURE])
        + 0.01 * (family in (BINOMIAL, MULTINOMIAL))
    )
    return value, 1e-13 * blur, max(inside, outside), outside


@kernel
def extrapolation(lambdas: Floats, at: int) -> tuple[float, float]:
    """Weights on the last two differences of a quantity, to carry it on to ``lambdas[at]``."""
    now, a, b, c = lambdas[at], lambdas[at - 1], lambdas[at - 2], lambdas[at - 3]
    if not 0 < a - now < 2 * (b - a) < np.inf:
        return 0.0, 0.0
    ahead, last, before = np.log(a / now), np.log(b / a), np.log(c / b)
    if not (ahead < 2 * last and last / 2 < before < 2 * last < 0.5):
        return (a - now) / (b - a), 0.0
    bend = ahead * (ahead + last) / (last + before)
    return (ahead + bend) / last, -bend / before


@part
def _pose(
    model: Model, terms: Floats, point: Point, trail: Trail, at: int, near: float, far: float
) -> float:
    """State the quadratic problem about the point, moved on by the weights `near` and `far`.

    An old Hessian is scaled by the change in the total working weight. Return that scale.
    """
    scale = min(max(point.totals[CURVATURE] / model.curvature, 1e-3), 1e3)
    count, b, linear = len(model.members), model.answer[0], model.table[LINEAR]
    past, slopes = trail.coefs, trail.gradients
    for i in range(count):
        v = model.members[i]
        b[i] = point.coefs[v] + near * (past[at - 1, v] - past[at - 2, v])
        b[i] += far * (past[at - 2, v] - past[at - 3, v])
        linear[i] = point.gradient[v] + near * (slopes[at - 1, v] - slopes[at - 2, v])
        linear[i] += far * (slopes[at - 2, v] - slopes[at - 3, v])
        model.table[SLACK, i] = terms[SLACK, v] * trail.aims[at] / (8 * scale)
    fortran("dsymv", (LOWER, count, 1.0, model.gram, count, b, 1, 1 / scale, linear, 1))
    return scale


@kernel
def follow(
    z: Storage,
    response: Response,
    terms: Floats,
    model: Model,
    point: Point,
    trail: Trail,
    at: int,
    predict: bool,
    spare: Floats,
    signal: Floats,
) -> int:
    """Solve from position `at` while the model serves; return the first position not solved.

    The point comes evaluated, and is left so. With `predict`, it is the last solution.
    `terms` is an `ActiveSet` table for all V variables, and `spare` (2, V) is scratch.
    """
    b, start, members, state = point.coefs, spare[0], model.members, model.state
    answer, count = model.answer, len(members)
    while at < len(trail.lambdas) and not signal[STOP]:
        lam, aim = trail.lambdas[at], trail.aims[at]
        value, blur, error, outside = judge(terms, response.family, point, lam, members)
        if error <= aim:
            trail.errors[at], trail.losses[at] = error, point.totals[LOSS]
            for v in range(len(b)):
                trail.coefs[at, v], trail.gradients[at, v] = b[v], point.gradient[v]
            flat = point.residuals.ravel()
            for i in range(trail.residuals.shape[1]):
                trail.residuals[at, i] = flat[i]
            at, predict = at + 1, True
            continue
        near, far = extrapolation(trail.lambdas, at) if predict else (0.0, 0.0)
        narrow = state[1] > 0 and outside > max(aim, error / 4)
        if not count or (not near and (state[2] < 0 or narrow)):
            break
        answer[1, 0] = lam / _pose(model, terms, point, trail, at, near, far)
        _, state[0] = minimise(
            model.gram,
            model.table,
            model.order,
            model.factor,
            int(state[0]),
            state[1] > 0,
            100 + 20 * count,
            answer[1, :1],
            answer[:1],
            answer[2],
            answer[3],
            model.work,
            model.listed,
            signal,
        )
        state[1] = 1.0
        for i in range(count):
            start[i] = b[members[i]]
        length = 1.0
        while True:
            for i in range(count):
                moved = start[i] + length * (answer[0, i] - start[i]) if length else start[i]
                b[members[i]] = answer[0, i] if length == 1 else moved
            evaluate(z, response, point, spare[1])
            reached, _, left, _ = judge(terms, response.family, point, lam, members)
            if reached <= value + blur or not length:
                break
            length = 0.0 if near or length < 1e-30 else length * (0.4 if length > 0.1 else 0.1)
        if not near:
            # A fresh Hessian would have cut the violation some hundreds of times.
            rate = max(left, aim / 2) / error
            lost = 0.0 if left <= aim else max(1 + np.log(rate) / 6, 0.0)
            state[2] -= np.inf if length < 1 else lost + 4 * (rate > 0.5)
        predict = False
    return at
