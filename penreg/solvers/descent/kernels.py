"""Cyclic coordinate descent that visits the coordinates, and stops, where glmnet does.

The method is that of Friedman, Hastie and Tibshirani (2010), "Regularization paths for generalized
linear models via coordinate descent", with the strong rule of Tibshirani et al. (2012). It is
written once, over three ways to store the columns; only the way that a call uses is compiled.
The shapes of the arrays are in `state.py`. A constant argument is written as ``np.bool_(True)``,
since numba would compile the function again for a plain one.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import overload

from penreg.core.arrays import Floats
from penreg.core.work import STOP
from penreg.solvers.descent.state import (
    BINOMIAL,
    MULTINOMIAL,
    POISSON,
    Dense,
    Gram,
    Models,
    Problem,
    Sparse,
    State,
)
from penreg.solvers.elementary import exponential, logarithm
from penreg.solvers.kernel import intrinsic, kernel, part
from penreg.solvers.lanes import LANES, get, put

#: glmnet.control's pmin and exmx: the least probability, and the largest exponent.
LEAST, EXPONENT = 1e-9, 250.0
_LEAST_ODDS = LEAST / (1 - LEAST)
#: Just inside the limits, so that a probability which is held at one of them counts as past it.
_LOW, _HIGH = (1 + LEAST) * LEAST, (1 - LEAST) ** 2
#: Columns that a pass gets through while memory answers.
_AHEAD = 8
#: Rows that are updated between requests to memory.
_RUN = 128


def _by_storage(**versions: Callable[..., Any]) -> Any:
    """A function for kernels that is one of `versions`, by the class of its first argument."""

    def chosen(x: Any, *rest: Any) -> Any:
        raise NotImplementedError

    compiled = {name: part(version) for name, version in versions.items()}

    options: Any = {"_nrt": False, "forceinline": True}

    @overload(chosen, jit_options=options, strict=False)
    def choose(x: Any, *rest: Any) -> Any:
        version = compiled[x.instance_class.__name__]
        return lambda x, *rest: version(x, *rest)

    return chosen


@intrinsic
def _prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Ask for the cache line of an element, counted as if the array were flat. It never faults."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        # For reading, into the nearest cache, as data.
        builder.call(function, [address, flag(0), flag(3), flag(1)])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


def _gram_fetch(x: Gram, j: int, later: int) -> None:
    pass


def _dense_fetch(x: Dense, j: int, later: int) -> None:
    n = x.values.shape[1]
    for i in range(0, min(n, 128), 8):
        _prefetch(x.values, j * n + i)


def _sparse_fetch(x: Sparse, j: int, later: int) -> None:
    _prefetch(x.starts, later)
    for i in range(0, 64, 8):
        _prefetch(x.values, np.intp(x.starts[j]) + i)
        _prefetch(x.rows, np.intp(x.starts[j]) + i)


def _gram_product(x: Gram, j: int, r: Floats) -> float:
    return r[j]


def _dense_product(x: Dense, j: int, r: Floats) -> float:
    total, centre = 0.0, x.centre[j]
    for i in range(len(r)):
        total += (x.values[j, i] - centre) * r[i]
    return total


def _sparse_product(x: Sparse, j: int, r: Floats) -> float:
    total = 0.0
    for at in range(x.starts[j], x.starts[j + 1]):
        total += x.values[at] * r[x.rows[at]]
    return total


def _gram_subtract(x: Gram, j: int, step: float, w: Floats, r: Floats, then: int) -> None:
    width = len(r) // LANES
    for at in range(width):
        put(r, at, get(r, at) - get(x.cross, j * width + at) * step)


def _dense_subtract(x: Dense, j: int, step: float, w: Floats, r: Floats, then: int) -> None:
    """Column j is in the cache by now, so memory is free to deliver the column `then`."""
    centre, n = x.centre[j], np.uint64(len(r))
    for start in range(np.uint64(0), n, np.uint64(_RUN)):
        for line in range(0, _RUN, 8):
            _prefetch(x.values, then * len(r) + np.intp(start) + line)
        for i in range(start, min(start + np.uint64(_RUN), n)):
            r[i] -= step * w[i] * (x.values[j, i] - centre)


def _sparse_subtract(x: Sparse, j: int, step: float, w: Floats, r: Floats, then: int) -> None:
    common = w[0]
    for at in range(x.starts[j], x.starts[j + 1]):
        r[x.rows[at]] -= step * (common if x.even else w[x.rows[at]]) * x.values[at]


def _dense_powers(x: Dense, j: int, w: Floats) -> tuple[float, float]:
    first, second, centre = 0.0, 0.0, x.centre[j]
    for i in range(len(w)):
        value = x.values[j, i] - centre
        first += w[i] * value
        second += w[i] * value * value
    return first, second


def _sparse_powers(x: Sparse, j: int, w: Floats) -> tuple[float, float]:
    first, second = 0.0, 0.0
    for at in range(x.starts[j], x.starts[j + 1]):
        first += w[x.rows[at]] * x.values[at]
        second += w[x.rows[at]] * x.values[at] ** 2
    return first, second


_fetch = _by_storage(Gram=_gram_fetch, Dense=_dense_fetch, Sparse=_sparse_fetch)
_product = _by_storage(Gram=_gram_product, Dense=_dense_product, Sparse=_sparse_product)
_subtract = _by_storage(Gram=_gram_subtract, Dense=_dense_subtract, Sparse=_sparse_subtract)
_powers = _by_storage(Dense=_dense_powers, Sparse=_sparse_powers)


@part
def _sweep(x: Any, problem: Problem, state: State, k: int, lam: float, full: bool) -> bool:
    """One pass over the candidates, or over the columns that have entered. Has it converged?"""
    totals, coefs, r = state.totals, state.coefs[k], state.residual[k]
    order = state.candidates if full else state.entered
    lasso, ridge = lam * problem.mix, lam * (1 - problem.mix)
    pending, residual, gain, change = totals.pending, totals.residual, 0.0, 0.0
    count = totals.candidates if full else totals.entered
    for at in range(count):
        j = order[at]
        # In order of entry the columns lie anywhere in memory, so each is sent for ahead of time.
        if at + 2 * _AHEAD < count and len(problem.w):
            soon = order[at + _AHEAD]
            _fetch(x, soon, order[at + 2 * _AHEAD])
            for values in coefs, state.curvature, state.sums, problem.centre, problem.shrink:
                _prefetch(values, soon)
            for values in problem.factors, problem.lower, problem.upper:
                _prefetch(values, soon)
        old, curvature, centre = coefs[j], state.curvature[j], problem.centre[j]
        inverse = 1 / (curvature + ridge * problem.factors[j])
        slope = _product(x, j, r) + pending * state.sums[j] - centre * residual
        slope *= problem.shrink[j]
        pull = slope + curvature * old
        excess = abs(pull) - lasso * problem.factors[j]
        new = math.copysign(excess, pull) * inverse if excess > 0 else 0.0
        new = max(problem.lower[j], min(problem.upper[j], new))
        if new == old:
            continue
        coefs[j] = new
        if not state.has_entered[j]:
            state.has_entered[j] = True
            state.entered[totals.entered] = j
            totals.entered += 1
        step = new - old
        change = max(change, curvature * step * step)
        gain += step * (2 * slope - curvature * step)
        step *= problem.shrink[j]
        _subtract(x, j, step, state.weights, r, order[min(at + 2, count - 1)])
        pending += step * centre
        residual -= step * (state.sums[j] - centre * totals.weight)
    # Rounding error must not move the intercept, or models that are the same would not tie.
    if problem.intercept and abs(residual) > 1e-14 * totals.weight:
        step = residual / totals.weight
        state.intercepts[k] += step
        change = max(change, step * residual)
        pending, residual = pending - step, 0.0
    totals.pending, totals.residual = pending, residual
    totals.gain += gain
    totals.passes += 1
    return change < problem.tolerance


@part
def _halted(problem: Problem, state: State) -> bool:
    totals = state.totals
    spent = totals.passes > problem.most_passes or totals.entered > problem.most_entered
    return spent or problem.signals[STOP] != 0


@part
def _descend(x: Any, problem: Problem, state: State, k: Any, lam: float, full: Any) -> bool:
    """Alternate full passes and runs of active ones until a full pass converges, or give up."""
    while True:
        converged = _sweep(x, problem, state, k, lam, full)
        if full and converged:
            return state.totals.entered <= problem.most_entered
        if not converged and _halted(problem, state):
            return False
        state.totals.warm |= not full
        full = converged


@part
def _loosen(problem: Problem, state: State) -> tuple[float, float]:
    """How the residual relates to the one last checked: a multiple, and the norm of the rest."""
    now, then = state.residual, state.checked
    along, length, rest = 0.0, 1e-300, 0.0
    for k in range(len(now)):
        for i in range(len(problem.w)):
            along += now[k, i] * then[k, i]
            length += then[k, i] * then[k, i]
    multiple = along / length
    for k in range(len(now)):
        square = 0.0
        for i in range(len(problem.w)):
            square += (now[k, i] - multiple * then[k, i]) ** 2 / (problem.w[i] + 1e-300)
            then[k, i] = now[k, i]
        rest = max(rest, square)
    return abs(multiple), math.sqrt(rest) if len(problem.w) else math.inf


@part
def _admit(x: Any, problem: Problem, state: State, level: float, moved: bool, lazy: bool) -> bool:
    """Make candidates of the columns whose gradient exceeds `level`. Were there any?

    Most gradients are far below it, and by the Cauchy-Schwarz inequality cannot have caught up
    since they were last computed. With `lazy`, those are not computed again.
    """
    totals, classes = state.totals, len(state.residual)
    multiple, rest = _loosen(problem, state) if moved else (1.0, 0.0)
    count = 0
    for j in range(len(problem.usable)):
        if problem.usable[j] and not state.is_candidate[j]:
            limit = level * problem.mix * problem.factors[j]
            bound = multiple * state.bounds[j] + rest * problem.norms[j]
            tight = state.tight[j] and not moved
            if not tight and not (lazy and bound < limit):
                bound, tight = 0.0, True
                for k in range(classes):
                    slope, residual = _product(x, j, state.residual[k]), state.residual_sums[k]
                    bound = max(bound, abs(slope - problem.centre[j] * residual))
                bound *= problem.shrink[j]
            state.bounds[j], state.tight[j] = bound, tight
            state.is_candidate[j] = bound > limit
        if state.is_candidate[j]:
            state.candidates[count] = j
            count += 1
    grew = count > totals.candidates
    totals.candidates = count
    return grew


@part
def _store(state: State, models: Models, point: int, loss: float) -> None:
    size = 0
    for at in range(state.totals.entered):
        used = False
        for k in range(len(state.coefs)):
            models.coefs[point, k, at] = state.coefs[k, state.entered[at]]
            used |= models.coefs[point, k, at] != 0
        size += used
    for k in range(len(state.coefs)):
        models.intercepts[point, k] = state.intercepts[k]
    models.sizes[point], models.losses[point] = size, loss
    models.passes[point] = state.totals.passes


@kernel
def least_squares(
    x: Any, problem: Problem, state: State, lambdas: Floats, lazy: bool, models: Models
) -> int:
    """Solve at each lambda in turn, and return how many were solved."""
    totals = state.totals
    for point in range(len(lambdas)):
        lam = lambdas[point]
        _admit(x, problem, state, 2 * lam - totals.previous, totals.passes == 0, lazy)
        full = not totals.warm
        while True:
            if not _descend(x, problem, state, np.intp(0), lam, full):
                return point
            for i in range(len(problem.w)):
                state.residual[0, i] += totals.pending * problem.w[i]
            totals.pending = 0.0
            full = _admit(x, problem, state, lam, totals.passes > 0, lazy)
            if not full:
                break
        totals.previous = lam
        _store(state, models, point, -totals.gain)
    return len(lambdas)


@part
def _exp(eta: float) -> float:
    scale, rest = exponential(max(-EXPONENT, min(EXPONENT, eta)))
    return scale + scale * rest


@part
def _reweigh(problem: Problem, state: State, k: int) -> None:
    """The working weights and residual of predictor `k`. A probability near 0 or 1 is rounded."""
    low, high = (_LOW, _HIGH) if problem.family == MULTINOMIAL else (LEAST, 1 - LEAST)
    weight, residual = 0.0, 0.0
    for i in range(len(problem.w)):
        mean = variance = state.odds[k, i]
        if problem.family != POISSON:
            mean /= state.all_odds[i]
            mean = 0.0 if mean < low else 1.0 if mean > high else mean
            variance = mean * (1 - mean)
        state.weights[i] = problem.w[i] * variance
        state.residual[k, i] = problem.w[i] * (problem.y[k, i] - mean)
        weight += state.weights[i]
        residual += state.residual[k, i]
    state.totals.weight, state.totals.residual, state.totals.pending = weight, residual, 0.0
    state.residual_sums[k] = residual


@part
def _predict(x: Any, problem: Problem, state: State, k: int, hold: Any) -> None:
    """Linear predictor `k` and its exponential, which `hold` keeps within reach of the others."""
    eta, constant = state.eta[k], state.intercepts[k]
    for i in range(len(eta)):
        eta[i] = problem.offset[k, i]
    for at in range(state.totals.entered):
        j = state.entered[at]
        step = state.coefs[k, j] * problem.shrink[j]
        if step != 0:
            _subtract(x, j, -step, problem.ones, eta, j)
            constant -= step * problem.centre[j]
    rest = state.all_odds
    for i in range(len(eta)):
        rest[i] = problem.family == BINOMIAL
    for other in range(len(state.odds)):
        for i in range(len(eta) if other != k else 0):
            rest[i] += state.odds[other, i]
    for i in range(len(eta)):
        eta[i] += constant
        odds = _exp(eta[i])
        if hold:
            odds = max(rest[i] * _LEAST_ODDS, min(rest[i] / _LEAST_ODDS, odds))
        state.odds[k, i] = odds
        rest[i] += odds


@part
def _newton_step(x: Any, problem: Problem, state: State, k: int, lam: float) -> float:
    """Solve the weighted least-squares problem of predictor `k`, and return how far it moved.

    NaN says that descent gave up.
    """
    totals, intercept = state.totals, state.intercepts[k]
    for at in range(totals.candidates):
        j = state.candidates[at]
        first, second = _powers(x, j, state.weights)
        second += problem.centre[j] * (problem.centre[j] * totals.weight - 2 * first)
        state.sums[j], state.curvature[j] = first, second * problem.shrink[j] ** 2
        state.before[j] = state.coefs[k, j]
    if not _descend(x, problem, state, k, lam, np.bool_(True)):
        return math.nan
    change = 0.0
    for at in range(totals.entered):
        j = state.entered[at]
        change = max(change, state.curvature[j] * (state.coefs[k, j] - state.before[j]) ** 2)
    _predict(x, problem, state, k, problem.family == MULTINOMIAL)
    if problem.family != MULTINOMIAL:
        _reweigh(problem, state, k)
    return max(change, totals.weight * (state.intercepts[k] - intercept) ** 2)


@part
def _cheapest_shift(problem: Problem, state: State, j: int) -> float:
    """What to take from all the classes' coefficients of a column to leave the least penalty.

    It lies between their mean and their median (Theorem 1 of the 2010 paper).
    """
    ranked, classes, mean = state.ranked, len(state.coefs), 0.0
    for k in range(classes):
        value, place = state.coefs[k, j], k
        while place and ranked[place - 1] > value:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = value
        mean += value / classes
    mix = problem.mix if problem.factors[j] > 0 else 0.0
    if mix == 1:
        shift = (ranked[(classes - 1) // 2] + ranked[classes // 2]) / 2
    else:
        pull = mix / (1 - mix) / classes
        shift = mean + pull * classes
        for k in range(classes):
            if shift > ranked[k]:
                shift = max(ranked[k], mean + pull * (classes - 2 * k - 2))
    return max(ranked[classes - 1] - problem.upper[j], min(ranked[0] - problem.lower[j], shift))


@part
def _recentre(x: Any, problem: Problem, state: State) -> None:
    """Shift the multinomial coefficients. No probability changes, but every class's odds do."""
    change, constant, shifted = state.eta[0], 0.0, False
    for i in range(len(change)):
        change[i] = 0.0
    for at in range(state.totals.entered):
        j = state.entered[at]
        shift = _cheapest_shift(problem, state, j)
        if shift != 0:
            shifted = True
            for k in range(len(state.coefs)):
                state.coefs[k, j] -= shift
            _subtract(x, j, shift * problem.shrink[j], problem.ones, change, j)
            constant += shift * problem.shrink[j] * problem.centre[j]
    if not shifted:
        return
    for i in range(len(change)):
        change[i] = _exp(change[i] + constant)
        state.all_odds[i] *= change[i]
    for k in range(len(state.coefs)):
        for i in range(len(change)):
            state.odds[k, i] *= change[i]


@part
def _loss(problem: Problem, state: State) -> float:
    loss, w = 0.0, problem.w
    for k in range(len(state.eta)):
        y, odds = problem.y[k], state.odds[k]
        if problem.family == POISSON:
            for i in range(len(w)):
                loss += w[i] * (odds[i] - y[i] * state.eta[k, i])
        elif problem.family == BINOMIAL:
            for i in range(len(w)):
                mean = max(LEAST, min(1 - LEAST, odds[i] / state.all_odds[i]))
                loss += w[i] * y[i] * logarithm(1 / mean)
                loss += w[i] * (1 - y[i]) * logarithm(1 / (1 - mean))
        else:
            for i in range(len(w)):
                loss += w[i] * y[i] * logarithm(state.all_odds[i] / odds[i])
    return loss


@kernel
def reweighted(
    x: Any, problem: Problem, state: State, lambdas: Floats, lazy: bool, models: Models
) -> int:
    """`least_squares` for the other families: Newton steps, on one class at a time."""
    totals, classes = state.totals, len(state.coefs)
    if totals.passes == 0:
        for k in range(classes):
            _predict(x, problem, state, k, np.bool_(False))
        for k in range(classes):
            _reweigh(problem, state, k)
    for point in range(len(lambdas)):
        lam = lambdas[point]
        _admit(x, problem, state, 2 * lam - totals.previous, totals.passes == 0, lazy)
        while True:
            change, totals.saturated = 0.0, True
            for k in range(classes):
                if classes > 1:
                    _reweigh(problem, state, k)
                if totals.weight > _LOW or problem.family == POISSON:
                    totals.saturated = False
                    moved = _newton_step(x, problem, state, k, lam)
                    if math.isnan(moved):
                        return point
                    change = max(change, moved)
            if classes > 1:
                _recentre(x, problem, state)
            if change >= problem.tolerance:
                continue
            for k in range(classes if classes > 1 else 0):
                _reweigh(problem, state, k)
            if totals.saturated or not _admit(x, problem, state, lam, totals.passes > 0, lazy):
                break
        totals.previous = lam
        _store(state, models, point, _loss(problem, state))
        if totals.saturated:
            return point + 1
    return len(lambdas)
