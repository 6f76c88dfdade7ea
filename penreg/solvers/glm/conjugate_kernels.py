"""Conjugate gradients within an orthant and a box, for sixteen quadratic problems at once.

The direction is Polak and Ribière's, built from the proximal gradient step and cut so that a step
of the expected length takes no variable past zero or a limit. The line search is exact up to the
first edge, so the objective never rises. Arrays end in an axis of LANES, and are in single
precision: they hold only the step from a point whose gradient is known in double precision.
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.core.arrays import Floats
from penreg.solvers.active_set import CEILING, FLOOR, L1, L2, SLACK
from penreg.solvers.glm.kernels import CURVATURE, LOSS, Point, Response, score_rows
from penreg.solvers.kernel import kernel, part
from penreg.solvers.lanes import get, if_above, larger, put, smaller

#: Rows of `Quadratic.lanes`. REACH is the expected length of a step and ROOM the longest allowed.
#: RIDGE times a variable's `ridge` is the curvature of its penalty.
#: BETA mixes in the last direction.
GOAL, ERROR, REACH, ROOM, RIDGE, BETA, SLOPE, BEND, SQUARE, NOTHING = range(10)


class Quadratic(NamedTuple):
    """For V variables of columns with norm 1. All but the last two are (V, LANES)."""

    step: Any
    zero: Any  # The step that makes the variable zero; -inf if its penalty has no kink there.
    low: Any  # The steps that reach its limits. With no limits they have one row.
    high: Any
    up: Any  # The downhill slope for a positive variable, and for a negative one.
    down: Any
    diagonal: Any  # Of the Hessian, as the preconditioner.
    descent: Any  # The proximal gradient step.
    direction: Any
    ridge: Any  # (V,)
    lanes: Any  # (10, LANES)


@kernel
def spread(values: Any, rows: Any, starts: Any, centre: Any, coefs: Any, out: Any) -> None:
    """`out` (n, LANES) = the ones and the centred sparse columns times `coefs` (1 + m, LANES)."""
    level = get(coefs, 0)
    for j in range(len(centre)):
        level = level - get(coefs, j + 1) * centre[j]
    for i in range(len(out)):
        put(out, i, level)
    for j in range(len(centre)):
        slope = get(coefs, j + 1)
        for e in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
            put(out, rows[e], get(out, rows[e]) + slope * values[e])


@kernel
def gather(values: Any, rows: Any, starts: Any, centre: Any, vectors: Any, out: Any) -> None:
    """The transposed product."""
    total = get(vectors, 0)
    for i in range(1, len(vectors)):
        total = total + get(vectors, i)
    put(out, 0, total)
    one, two = np.uint64(1), np.uint64(2)
    for j in range(len(centre)):
        # Two sums, so that each addition need not wait for the one before.
        even, odd = total * -centre[j], total * 0
        e, end = np.uint64(starts[j]), np.uint64(starts[j + 1])
        while e + one < end:
            even = even + get(vectors, rows[e]) * values[e]
            odd = odd + get(vectors, rows[e + one]) * values[e + one]
            e += two
        if e < end:
            even = even + get(vectors, rows[e]) * values[e]
        put(out, j + 1, even + odd)


@kernel
def score(response: Response, point: Point, values: Floats, totals: Floats, copies: Floats) -> None:
    """Turn predictors in `values` (K, n, LANES) into residuals, for the L lanes in use.

    Add each lane's `Point.totals` to `totals` (L, 2), and fill any `copies` (L, K n).
    """
    classes, n = values.shape[:2]
    for first in range(0, n, 256):
        end = min(first + 256, n)
        for lane in range(len(totals)):
            for k in range(classes):
                for i in range(first, end):
                    point.eta[k, i] = values[k, i, lane] + response.offset[k, i]
            point.totals[LOSS] = point.totals[CURVATURE] = 0.0
            score_rows(response, point, first, end)
            totals[lane, LOSS] += point.totals[LOSS]
            totals[lane, CURVATURE] += point.totals[CURVATURE]
            for k in range(classes):
                for i in range(first, end):
                    values[k, i, lane] = point.residuals[k, i]
                for i in range(first, end if copies.size else first):
                    copies[lane, k * n + i] = point.residuals[k, i]


@kernel
def weigh(weights: Any, shares: Any, change: Any, out: Any) -> None:
    """Multiply a `change` (K, n, LANES) in eta by the loss's Hessian; `out` is its bend.

    That is diag(weights) or, for several classes, that less weights shares'.
    """
    classes, n = change.shape[:2]
    put(out, 0, 0)
    bend = get(out, 0)
    for i in range(n):
        mean = get(out, 0)
        for k in range(classes if classes > 1 else 0):
            mean = mean + get(shares, k * n + i) * get(change, k * n + i)
        for k in range(classes):
            gap = get(change, k * n + i) - mean
            pushed = gap * get(weights, k * n + i)
            put(change, k * n + i, pushed)
            bend = bend + gap * pushed
    put(out, 0, bend)


@kernel
def pose(
    q: Quadratic, terms: Floats, lambdas: Floats, coefs: Floats, gradients: Floats, units: Floats
) -> None:
    """State the problems about `coefs` (V, LANES). `units` (2, LANES) scale slopes and steps."""
    for v in range(len(coefs)):
        norm = terms[SLACK, v]
        for lane in range(len(lambdas)):
            b, lam = coefs[v, lane], lambdas[lane]
            pull, by = gradients[v, lane] - lam * terms[L2, v] * b, units[0, lane] / norm
            q.up[v, lane] = min(max((pull - lam * terms[L1, v]) * by, -1e30), 1e30)
            q.down[v, lane] = min(max((pull + lam * terms[L1, v]) * by, -1e30), 1e30)
            by = units[1, lane] * norm
            q.zero[v, lane] = -b * by if lam * terms[L1, v] > 0 else -np.inf
            if len(q.low) > 1:
                q.low[v, lane] = (terms[FLOOR, v] - b) * by
                q.high[v, lane] = (terms[CEILING, v] - b) * by
        put(q.diagonal, v, get(q.diagonal, v) + get(q.lanes, RIDGE) * q.ridge[v])
        put(q.step, v, 0)
        put(q.descent, v, 0)
        put(q.direction, v, 0)


@kernel
def land(q: Quadratic, terms: Floats, coefs: Floats, units: Floats, out: Floats) -> None:
    """`out` = `coefs` plus the steps, and exactly zero or a limit where a step ended there."""
    for v in range(len(coefs)):
        limits = min(v, len(q.low) - 1)
        for lane in range(coefs.shape[1]):
            step = q.step[v, lane]
            b = coefs[v, lane] + step / (units[1, lane] * terms[SLACK, v])
            b = terms[FLOOR, v] if step <= q.low[limits, lane] else max(b, terms[FLOOR, v])
            b = terms[CEILING, v] if step >= q.high[limits, lane] else min(b, terms[CEILING, v])
            out[v, lane] = 0.0 if step == q.zero[v, lane] else b


@part
def _face(step: Any, zero: Any, low: Any, high: Any, up: Any, down: Any) -> tuple[Any, Any, Any]:
    """A variable's downhill slope, and the ends of the interval over which it stays smooth."""
    side = if_above(step, zero, 1, if_above(zero, step, -1, up))
    pull = if_above(side, 0, up, if_above(zero, step, down, smaller(down, 0)))
    low = if_above(side, 0, larger(zero, low), low)
    return pull, low, if_above(side, 0, high, smaller(zero, high))


@kernel
def direct(q: Quadratic) -> None:
    """Set the next direction, its SLOPE and ROOM, and the ridge part of its BEND."""
    beta, slope = get(q.lanes, BETA), get(q.lanes, NOTHING)
    bend, crowding, shrink = slope, slope + 1e-20, (slope + 1) / get(q.lanes, REACH)
    for v in range(len(q.step)):
        at, step = min(v, len(q.low) - 1), get(q.step, v)
        pull, low, high = _face(
            step, get(q.zero, v), get(q.low, at), get(q.high, at), get(q.up, v), get(q.down, v)
        )
        below, above = low - step, high - step
        last = if_above(smaller(above, below * -1), 0, get(q.direction, v), 0)
        way = smaller(larger(get(q.descent, v) + beta * last, below * shrink), above * shrink)
        put(q.direction, v, way)
        crowding = larger(crowding, way / if_above(way, 0, above, if_above(0, way, below, 1)))
        slope, bend = slope + pull * way, bend + way * way * q.ridge[v]
    put(q.lanes, SLOPE, slope)
    put(q.lanes, ROOM, (get(q.lanes, NOTHING) + 1) / crowding)
    put(q.lanes, BEND, bend * get(q.lanes, RIDGE))


@kernel
def move(q: Quadratic, pushed: Any) -> None:
    """Step along the direction, whose product with the loss's Hessian is `pushed` (V, LANES).

    A lane whose ERROR, its worst violation, has reached its GOAL stays where it is.
    """
    goal, reach, ridge = get(q.lanes, GOAL), get(q.lanes, REACH), get(q.lanes, RIDGE)
    best = get(q.lanes, SLOPE) / larger(get(q.lanes, BEND), 1e-20)
    best = if_above(get(q.lanes, ERROR), goal, larger(best, 0), 0)
    length = smaller(best, get(q.lanes, ROOM))
    worst = square = overlap = get(q.lanes, NOTHING)
    for v in range(len(q.step)):
        at, way, diagonal = min(v, len(q.low) - 1), get(q.direction, v), get(q.diagonal, v)
        zero, floor, ceiling = get(q.zero, v), get(q.low, at), get(q.high, at)
        step, up, down = get(q.step, v), get(q.up, v), get(q.down, v)
        _, low, high = _face(step, zero, floor, ceiling, up, down)
        # Cut steps only approach an edge, so one that is near enough is put there.
        inverse = (goal * 0 + 1) / diagonal
        moved = way * length
        step = step + moved
        near = goal * inverse * 0.02 + larger(step, step * -1) * 3e-7
        step = if_above(moved, 0, if_above(near, high - step, high, step), step)
        step = if_above(0, moved, if_above(near, step - low, low, step), step)
        change = get(pushed, v) * length + moved * ridge * q.ridge[v]
        up, down = up - change, down - change
        pull, low, high = _face(step, zero, floor, ceiling, up, down)
        descent = smaller(larger(pull * inverse, low - step), high - step)
        worst = larger(worst, if_above(descent, 0, pull, if_above(0, descent, pull * -1, 0)))
        square = square + descent * diagonal * descent
        overlap = overlap + descent * diagonal * get(q.descent, v)
        put(q.step, v, step)
        put(q.up, v, up)
        put(q.down, v, down)
        put(q.descent, v, descent)
    beta = larger(square - overlap, 0) / larger(get(q.lanes, SQUARE), 1e-20)
    put(q.lanes, BETA, if_above(length, 0, beta, 0))
    put(q.lanes, REACH, if_above(best, 0, smaller(best * 1.2, 1e6), reach))
    put(q.lanes, SQUARE, square)
    put(q.lanes, ERROR, worst)
