"""The unpenalised fit on each active set of a path, for the relaxed lasso (Meinshausen 2007)."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from penreg.core.arrays import Bools, Floats, Ints, is_sparse
from penreg.core.errors import DataError
from penreg.core.families import GAUSSIAN, Family
from penreg.core.moments import MOST_SPARSE_COLUMNS, Data, Moments, shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import checkpoint
from penreg.solvers.descent.rule import Rule
from penreg.solvers.elastic_net import solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty


def refit(
    data: Data, family: Family, penalty: Penalty, path: Path, rule: Rule | None = None
) -> Path:
    """The refits, at those lambdas of `path` that have one, and with its `columns`.

    As in glmnet, a set of more than n - 3 columns has none, and the limits on coefficients still
    hold. Nor has a set that separates the classes. `rule` is as for `solve_path`.
    """
    active = np.asarray(np.atleast_3d(path.coefs).any(axis=2))
    fits = _Refits(path, active, active.sum(axis=0) <= max(shape(data)[0] - 3, 0))
    if rule is None and family == GAUSSIAN:
        fits.by_least_squares(data, penalty)
    fits.by_solver(data, family, penalty, rule)
    return fits.path()


def restricted(data: Data, columns: Ints) -> Data:
    """The data with only some of its columns."""
    if len(columns) == shape(data)[1]:
        return data
    if isinstance(data, Rows):
        return replace(data, x=data.x[:, columns])
    kept = np.append(columns, len(data.mean) - 1)
    return Moments(data.count, data.weight, data.mean[kept], data.cross[kept][:, kept])


class _Refits:
    """The refits of a path's S distinct sets, filled in as they are found."""

    def __init__(self, path: Path, active: Bools, allowed: Bools) -> None:
        self.source, self.points = path, np.flatnonzero(allowed)
        numbers: dict[bytes, int] = {}
        self.set_of = np.array(
            [numbers.setdefault(active[:, k].tobytes(), len(numbers)) for k in self.points], np.intp
        )
        first = self.points[np.unique(self.set_of, return_index=True)[1]]
        self.sets = active[:, first]
        self.coefs = np.zeros_like(path.coefs[:, first])
        self.intercepts, self.deviance = path.intercepts[first], path.deviance[first]
        self.found, self.short = np.zeros((2, len(first)), dtype=bool)

    def by_least_squares(self, data: Data, penalty: Penalty) -> None:
        """All at once from cross-products, but for dependent sets and those that pass a limit."""
        used = np.flatnonzero(self.sets.any(axis=1))
        columns = self.source.columns[used]
        moments = restricted(data, columns)
        if isinstance(moments, Rows):
            if is_sparse(moments.x) and len(used) > MOST_SPARSE_COLUMNS:
                return
            moments = Moments.of(moments)
        products = moments.products(penalty.intercept)
        coefs = _subset_slopes(products, self.sets[used])
        self.found[:] = ~np.isnan(coefs).any(axis=0)
        for limit, sign in (penalty.lower, 1), (penalty.upper, -1):
            if limit is not None:
                self.found &= (sign * (coefs - limit[columns, None]) >= 0).all(axis=0)
        coefs[:, ~self.found] = 0
        self.coefs[used] = coefs
        self.intercepts = (moments.mean[-1] - moments.mean[:-1] @ coefs) * penalty.intercept
        self.deviance = np.maximum(products[-1, -1] - products[-1, :-1] @ coefs, 0)

    def by_solver(self, data: Data, family: Family, penalty: Penalty, rule: Rule | None) -> None:
        """Each set still without a refit, as a path of one point at lambda 0."""
        separating: list[Bools] = []
        for s in np.flatnonzero(~self.found):
            checkpoint()
            members = self.sets[:, s]
            used = np.flatnonzero(members)
            # With nothing selected, the penalised fit is its own refit.
            if not len(used):
                self.found[s] = True
                continue
            if any(members[smaller].all() for smaller in separating):
                continue
            columns = self.source.columns[used]
            lower, upper = (v if v is None else v[columns] for v in (penalty.lower, penalty.upper))
            # Even at lambda 0, glmnet centres a column's multinomial slopes by its factor.
            factors = None if rule is None or penalty.factors is None else penalty.factors[columns]
            free = replace(penalty, factors=factors, lower=lower, upper=upper)
            try:
                fit = solve_path(restricted(data, columns), family, free, Grid(np.zeros(1)), rule)
            except DataError:
                separating.append(members)
                continue
            if len(fit):
                self.coefs[used[fit.columns], s] = fit.coefs[:, 0]
                self.intercepts[s], self.deviance[s] = fit.intercepts[0], fit.deviance[0]
                self.found[s], self.short[s] = True, bool(fit.unsolved)

    def path(self) -> Path:
        """The refits, repeated at each lambda that shares a set."""
        present = self.found[self.set_of]
        tuning, sets = self.source.tuning[self.points[present]], self.set_of[present]
        return replace(
            self.source,
            tuning=tuning,
            intercepts=self.intercepts[sets],
            coefs=self.coefs[:, sets],
            deviance=self.deviance[sets],
            df=None,
            unsolved=tuple(tuning[self.short[sets]].tolist()),
        )


def _subset_slopes(products: Floats, sets: Bools) -> Floats:
    """Least squares on each column of `sets`, (m, S), from the (m + 1, m + 1) products of [X y].

    With the columns in order of entry, every set is a leading run less the few that have left, so
    one Cholesky factor serves them all. Where their union is nearly dependent the sets are halved
    and tried again; a single set that is gets NaN.
    """
    slopes = np.zeros(sets.shape)
    order = np.flatnonzero(sets.any(axis=1))
    if not len(order):
        return slopes
    order = order[np.argsort(sets[order].argmax(axis=1), kind="stable")]
    norms = np.sqrt(products.diagonal()[order])
    factor, failed = lapack.dpotrf(products[order][:, order] / norms / norms[:, None], lower=True)
    count = sets.shape[1]
    if failed or factor.diagonal().min() < (1e-3 if count > 1 else 1e-6):
        if count == 1:
            return slopes + np.nan
        return np.hstack([_subset_slopes(products, half) for half in np.array_split(sets, 2, 1)])
    inverse = lapack.dtrtri(factor, lower=True)[0]
    members = sets[order]
    run = np.logical_or.accumulate(members[::-1])[::-1]
    effects = run * (inverse @ (products[order, -1] / norms))[:, None]
    gone = run & ~members
    for s in np.flatnonzero(gone.any(axis=0)):
        # A slope is zero when the effects are orthogonal to its column of the inverse.
        held = inverse[:, gone[:, s]] * run[:, s, None]
        effects[:, s] -= held @ lapack.dposv(held.T @ held, held.T @ effects[:, s])[1]
    slopes[order] = members * (inverse.T @ effects) / norms[:, None]
    return slopes
