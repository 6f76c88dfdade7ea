"""The elastic-net path with glmnet's digits: coordinate descent, stopped where glmnet stops."""

from dataclasses import replace
from typing import Any

import numpy as np

from penreg.core.arrays import Floats, Ints, is_sparse, read_only
from penreg.core.families import GAUSSIAN, Family
from penreg.core.moments import Data, Moments, shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import checkpoint, parallel, signals
from penreg.solvers import lanes
from penreg.solvers.descent import kernels
from penreg.solvers.descent.rule import Rule
from penreg.solvers.descent.state import (
    BINOMIAL,
    MULTINOMIAL,
    POISSON,
    TOTALS,
    Dense,
    Gram,
    Models,
    Problem,
    Sparse,
    State,
)
from penreg.solvers.elastic_net import path_seconds, prefers_moments
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty, Scaling

#: glmnet's infinity. The first model of a default grid is fitted here, and labelled otherwise.
_HUGE = 9.9e35
_CODES = {"binomial": BINOMIAL, "poisson": POISSON, "multinomial": MULTINOMIAL}


def wants_moments(rows: Rows, family: Family, rule: Rule) -> bool:
    """Whether to make the updates from cross-products. They are the same updates either way."""
    if family != GAUSSIAN or rule.screened:
        return prefers_moments(rows, family) and not is_sparse(rows.x)
    return True


def by_column(rows: Rows) -> Rows:
    """The rows with each column contiguous, as descent reads them. Folds can share the result."""
    x = rows.x
    if is_sparse(x) or x.flags.f_contiguous:
        return rows
    copy = np.empty(x.shape, order="F")

    def turn(start: int) -> None:
        # Strips are turned within the cache, which numpy's own copy does not manage.
        for i in range(0, len(x), 256):
            copy[i : i + 256, start : start + width] = x[i : i + 256, start : start + width]

    width = max(64, 2**17 // len(x))
    parallel(turn, range(0, x.shape[1], width), 1e-9 * x.size)
    return replace(rows, x=copy)


def cyclic_path(data: Data, family: Family, penalty: Penalty, grid: Grid, rule: Rule) -> Path:
    """The models that glmnet reports.

    A path that runs into one of the rule's limits ends before that lambda, which it lists as
    unsolved; it may then hold no model at all.
    """
    if isinstance(data, Rows):
        data = Moments.of(data) if wants_moments(data, family, rule) else by_column(data)
    descent = _Descent(data, family, penalty, rule)
    lambdas = grid.values
    if lambdas is None:
        descent.solve(np.array([_HUGE * descent.unit]), lazy=False)
        largest = descent.largest_lambda()
        lambdas = grid.lambdas(largest, *shape(data))
    while not (end := grid.end(family, explained := descent.explained(), descent.sizes)):
        done = len(descent.sizes)
        checkpoint(done / len(lambdas))
        if end := descent.halted():
            break
        if done == len(lambdas):
            end = done, ""
            break
        descent.solve(lambdas[done : done + _stride(data, grid, explained)])
    return descent.path(lambdas, *end)


def _stride(data: Data, grid: Grid, explained: Floats) -> int:
    """How many lambdas to solve before asking again whether the path has ended.

    Asking takes time, and so does solving past the end. The models are the same either way.
    """
    if grid.values is not None:
        return 25
    gaining = len(explained) < 2 or explained[-1] - explained[-2] > 5 * grid.least_gain
    far = gaining and explained[-1] < 0.995 and grid.max_size is None
    return int(np.clip(2e-3 / path_seconds(data), 8 if far else 1, 25))


class _Descent:
    """A path in the making."""

    def __init__(self, data: Data, family: Family, penalty: Penalty, rule: Rule) -> None:
        self.data, self.family, self.rule = data, family, rule
        self.scaling = scaling = Scaling.of(data, penalty)
        self.x = _storage(data, family, scaling.centre, penalty.intercept)
        self.total = data.weight if isinstance(data, Moments) else float(data.w.sum())
        w = np.zeros(0) if isinstance(data, Moments) else data.w / self.total
        if family == GAUSSIAN:
            y = offset = np.zeros((1, 0))
            self.origin, variance, residual = _least_squares_null(data, w, penalty.intercept)
            self.null, self.floor = variance, 0.0
            # glmnet works on a response of unit variance.
            self.unit = float(np.sqrt(variance)) or 1.0
            scaled = _padded if isinstance(data, Moments) else np.divide
            self.state = _state(scaling, scaled(residual[None], self.unit), w)
        else:
            assert isinstance(data, Rows)
            given = np.zeros(data.y.shape) if data.offset is None else data.offset
            y, offset = (np.array(np.atleast_2d(v.T), order="C") for v in (data.y, given))
            self.origin, self.unit = 0.0, 1.0
            self.state = _state(scaling, np.zeros(y.shape), w)
            if penalty.intercept:
                self.state.intercepts[:] = _null_intercepts(family, data.y, w, given)
            self.null = float(w @ family.deviance(data.y, given + self.state.intercepts))
            at_zero = 1.0 if family.name == "poisson" else np.log(max(len(y), 2))
            self.floor = float(w @ family.deviance(data.y, 0 * given)) - 2 * at_zero
        p = len(scaling.scale)
        self.problem = Problem(
            1 / scaling.scale,
            scaling.centre if isinstance(self.x, Sparse) else np.zeros(p),
            np.sqrt(scaling.square),
            scaling.factors,
            scaling.lower / self.unit,
            scaling.upper / self.unit,
            scaling.usable,
            y,
            w,
            np.ones(len(w)),
            offset,
            _CODES.get(family.name, -1),
            float(scaling.mix),
            penalty.intercept and family != GAUSSIAN,
            rule.threshold * (1 if family == GAUSSIAN else max(self.null / 2, 1e-20)),
            rule.most_passes,
            p if rule.most_entered is None else rule.most_entered,
            signals(),
        )
        self.state.sums[:] = self.problem.centre
        self.state.is_candidate[:] = scaling.usable & (family == GAUSSIAN and not rule.screened)
        self.solved: list[Models] = []
        self.sizes: Ints = np.zeros(0, np.intp)
        self.losses: Floats = np.zeros(0)
        self.short = False

    def solve(self, lambdas: Floats, lazy: bool = True) -> None:
        """Add the models at the next lambdas."""
        count, (classes, p) = len(lambdas), self.state.coefs.shape
        sizes, passes = np.empty((2, count), np.intp)
        coefs = np.zeros((count, classes, p))
        room = Models(np.empty((count, classes)), coefs, sizes, np.empty(count), passes)
        kernel = kernels.least_squares if self.family == GAUSSIAN else kernels.reweighted
        done = kernel(self.x, self.problem, self.state, lambdas / self.unit, lazy, room)
        used = coefs[..., : self.state.totals["entered"]]
        room = room._replace(coefs=used if 2 * used.size > coefs.size else used.copy())
        self.solved.append(Models._make(field[:done] for field in room))
        self.sizes = np.concatenate([self.sizes, sizes[:done]])
        self.losses = np.concatenate([self.losses, room.losses[:done]])
        self.short = done < count

    def largest_lambda(self) -> float:
        """Where the default grid starts, from the first model. The strong rule starts there too."""
        residual, problem = self.state.residual[0], self.problem
        if self.family != GAUSSIAN or self.rule.screened:
            gradient = self.state.bounds
        elif isinstance(self.data, Moments):
            gradient = residual[: len(problem.shrink)] * problem.shrink
        else:
            gradient = (residual @ self.data.x - problem.centre * residual.sum()) * problem.shrink
        self.state.totals["previous"] = largest = self.scaling.largest_lambda(gradient)
        return largest * self.unit

    def explained(self) -> Floats:
        """The share of the null deviance that each model so far explains."""
        if self.family == GAUSSIAN:
            return -self.losses
        gain = self.null - self.floor - 2 * self.losses
        # Rounding error in models that explain nothing must not look like a path that has stalled.
        gain[np.abs(gain) < 1e-13 * (self.null + abs(self.floor))] = 0
        return gain / (self.null or np.nan)

    def halted(self) -> tuple[int, str] | None:
        """How many models there are and why there can be no more; None if there can."""
        totals, rule = self.state.totals, self.rule
        if totals["saturated"]:
            self.short = False
            return len(self.sizes), "every fitted probability had reached 0 or 1"
        if not self.short:
            return None
        if totals["entered"] > self.problem.most_entered:
            return len(self.sizes), f"more than {rule.most_entered:,} columns had been nonzero"
        return len(self.sizes), f"descent had not converged in {rule.most_passes:,} passes"

    def path(self, lambdas: Floats, count: int, ended: str) -> Path:
        """The first `count` models, on the data's own scale."""
        entered, classes = self.state.totals["entered"], len(self.state.coefs)
        coefs, start = np.zeros((len(self.sizes), classes, entered)), 0
        for models in self.solved:
            stop = start + len(models.sizes)
            coefs[start:stop, :, : models.coefs.shape[2]] = models.coefs
            start = stop
        coefs = coefs[:count].transpose(2, 0, 1)
        coefs *= self.unit
        intercepts = np.concatenate([models.intercepts for models in self.solved])[:count]
        passes = np.concatenate([models.passes for models in self.solved])
        failed = self.short and count == len(self.sizes) < len(lambdas)
        path = self.scaling.path(
            lambdas[:count],
            intercepts if classes > 1 else intercepts[:, 0] + self.origin,
            self.state.entered[:entered].copy(),
            coefs if classes > 1 else coefs[..., 0],
            deviance=(1 - self.explained()[:count]) * self.null * self.total,
            null_deviance=self.null * self.total,
            ended=ended if count < len(lambdas) else "",
            unsolved=(float(lambdas[count]),) if failed else (),
            passes=int(self.state.totals["passes"] if failed else passes[count - 1]),
        )
        if classes > 1:
            path.intercepts[:] -= path.intercepts.mean(axis=1, keepdims=True)
        return path


def _storage(data: Data, family: Family, centre: Floats, centred: bool) -> Any:
    if isinstance(data, Moments):
        return Gram(_padded(data.products(centred)[:-1, :-1], data.weight))
    x = data.x
    if not is_sparse(x):
        return Dense(read_only(x.T), centre)
    rows, starts = (v.view(f"u{v.itemsize}") for v in (x.indices, x.indptr))
    even = family == GAUSSIAN and data.weights is None
    return Sparse(read_only(x.data), read_only(rows), read_only(starts), even)


def _padded(values: Floats, divisor: float) -> Floats:
    """`values` over `divisor`, with zeros to fill each row's last lanes."""
    rows, width = values.shape
    padded = lanes.zeros(rows, -(-width // lanes.LANES), dtype=float).reshape(rows, -1)
    np.divide(values, divisor, out=padded[:, :width])
    return padded


def _least_squares_null(data: Data, w: Floats, intercept: bool) -> tuple[float, float, Floats]:
    """The null model's intercept, its mean squared error, and its residual as kernels hold it."""
    if isinstance(data, Moments):
        origin, rest = (data.mean[-1], 0.0) if intercept else (0.0, data.mean[-1])
        products = data.cross[-1] / data.weight + rest * data.mean
        return float(origin), float(products[-1]), products[:-1]
    y = data.target
    # About one of its own values, a constant response is exactly zero.
    first = y[w.argmax()]
    origin = float(first + w @ (y - first)) if intercept else 0.0
    return origin, float(w @ (y - origin) ** 2), w * (y - origin)


def _null_intercepts(family: Family, y: Floats, w: Floats, offset: Floats) -> Floats:
    """The intercepts that make the fitted totals the observed ones, by iterative scaling."""
    wanted = family.link(w @ y)
    intercepts = wanted - w @ offset
    for _ in range(1000 if offset.any() else 0):
        gap = wanted - family.link(w @ family.mean(offset + intercepts))
        intercepts = intercepts + gap
        if not np.abs(gap).max() > 1e-14:
            break
    return intercepts


def _state(scaling: Scaling, residual: Floats, w: Floats) -> State:
    p, classes, n = len(scaling.scale), len(residual), len(w)
    totals = np.zeros(1, TOTALS)[0]
    totals["weight"] = 1
    return State(
        totals=totals,
        intercepts=np.zeros(classes),
        coefs=np.zeros((classes, p)),
        before=np.zeros(p),
        entered=np.zeros(p, np.intp),
        candidates=np.zeros(p, np.intp),
        has_entered=np.zeros(p, bool),
        is_candidate=np.zeros(p, bool),
        sums=np.zeros(p),
        curvature=scaling.square.copy(),
        bounds=np.full(p, np.inf),
        tight=np.zeros(p, bool),
        residual=residual,
        residual_sums=np.zeros(classes),
        checked=np.zeros((classes, n)),
        weights=w.copy(),
        eta=np.zeros((classes, n)),
        odds=np.zeros((classes, n)),
        all_odds=np.zeros(n),
        ranked=np.zeros(classes),
    )
