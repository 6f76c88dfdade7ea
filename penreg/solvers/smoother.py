"""Degrees of freedom of a penalised fit: the trace of its smoother (Zou and Hastie 2005).

With H the Hessian of the loss in the free coefficients and D that of the ridge penalty, the trace
is that of H (H + D)⁻¹. Each unpenalised direction counts 1, and once those are projected out each
eigenvalue e of the rest, in units of the penalty factors, counts e / (e + ridge).
"""

from itertools import groupby
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from penreg.core.arrays import Bools, Floats, Ints, Matrix, is_sparse
from penreg.core.families import GAUSSIAN, Family
from penreg.core.moments import Data, Moments, shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import parallel
from penreg.solvers import lapack
from penreg.solvers.penalty import Penalty, Scaling

#: The largest matrix that is factored. A model that needs more gets NaN.
LARGEST = 2500


def free_count(path: Path) -> Floats:
    """The lasso's degrees of freedom. A column that every class uses has one to spare."""
    used = path.coefs != 0
    if used.ndim == 2:
        return used.sum(axis=0)
    return (used.sum(axis=2) - used.all(axis=2)).sum(axis=0)


def smoother_trace(data: Data, family: Family, penalty: Penalty, path: Path) -> Floats:
    """Each model's degrees of freedom, without its intercepts."""
    scaling = Scaling.of(data, penalty)
    free = _free(path, penalty)
    ridges = path.tuning * (1 - penalty.mix)
    if family == GAUSSIAN:
        weight = data.weight if isinstance(data, Moments) else data.w.sum()
        ridges = ridges / np.sqrt(path.null_deviance / weight)
        if isinstance(data, Rows) and is_sparse(data.x) and path.width <= LARGEST:
            data = Moments.of(data)
    same = groupby(range(len(path)), lambda k: free[:, k].tobytes())
    groups = [list(points) for _, points in same]
    size = min(len(path.columns), shape(data)[0])
    seconds = 1e-10 * size * size * (size if isinstance(data, Moments) else sum(shape(data)))

    def traces(points: list[int]) -> Floats:
        """For models that have the same coefficients free."""
        sets = [path.columns[members] for members in free[:, points[0]].T]
        if min(sum(map(len, sets)), shape(data)[0] * len(sets)) > LARGEST:
            return np.full(len(points), np.nan)
        if isinstance(data, Moments):
            rank, rest = _from_moments(data, scaling, sets[0], penalty.intercept)
            return rank + _shrunk(rest, ridges[points])
        rows, intercept = data, penalty.intercept
        blocks = [_standardised(rows.x, scaling, columns, intercept) for columns in sets]
        plain = [np.append(np.ones(int(intercept), bool), scaling.factors[c] == 0) for c in sets]

        def sharing_weights(run: list[int]) -> Floats:
            roots = _weight_roots(rows, family, path.select(run[:1]))
            rank, rest = _from_rows(blocks, plain, roots)
            return rank - intercept * max(len(sets) - 1, 1) + _shrunk(rest, ridges[run])

        runs = [points] if family == GAUSSIAN else [[k] for k in points]
        return np.concatenate(parallel(sharing_weights, runs, seconds * len(runs)))

    return np.concatenate(parallel(traces, groups, seconds * len(groups)))


def _free(path: Path, penalty: Penalty) -> Bools:
    """(m, L, K): which coefficients are held neither at zero nor at a limit."""
    coefs = np.atleast_3d(path.coefs)
    free = coefs != 0
    for limit in (penalty.lower, penalty.upper):
        if limit is not None:
            free &= ~np.isclose(coefs, limit[path.columns, None, None], rtol=1e-12, atol=0)
    return free


def _units(scaling: Scaling, columns: Ints) -> Floats:
    """What to divide columns by for each penalised one to have a penalty factor of 1."""
    factors = scaling.factors[columns]
    return scaling.scale[columns] * np.sqrt(np.where(factors > 0, factors, 1))


def _from_moments(
    moments: Moments, scaling: Scaling, columns: Ints, intercept: bool
) -> tuple[int, Floats]:
    units = _units(scaling, columns) * np.sqrt(moments.weight)
    hessian = moments.products(intercept)[np.ix_(columns, columns)]
    hessian /= units * units[:, None]
    return _partialled(hessian, scaling.factors[columns] == 0)


def _weight_roots(rows: Rows, family: Family, point: Path) -> Floats:
    """(n, K, K): for each row, an S whose S'S is its Hessian in the linear predictors."""
    w = rows.w / rows.w.sum()
    mean = family.mean(point.link(rows.x, rows.offset)[:, 0])
    if mean.ndim == 1:
        return np.sqrt(w * family.variance(mean))[:, None, None]
    return np.sqrt(w[:, None] * mean)[:, :, None] * (np.eye(mean.shape[1]) - mean[:, None])


def _from_rows(blocks: list[Matrix], plain: list[Bools], roots: Floats) -> tuple[int, Floats]:
    """Through the smaller of the two Gram matrices: that of the columns, or that of the rows.

    Each class has a block of columns, of which those marked in `plain` are unpenalised.
    """
    n, count = roots.shape[:2]
    if sum(block.shape[1] for block in blocks) > n * count + count:
        return _row_gram(blocks, plain, roots)
    weights = np.einsum("irk,irl->kli", roots, roots)[..., None]
    parts: list[list[Any]] = [[None] * count for _ in blocks]
    for k, block in enumerate(blocks):
        weighted = block * np.sqrt(weights[k, k])
        parts[k][k] = _dense(weighted.T @ weighted)
        for j in range(k):
            parts[k][j] = _dense(block.T @ (blocks[j] * weights[k, j]))
            parts[j][k] = parts[k][j].T
    return _partialled(np.block(parts), np.concatenate(plain))


def _row_gram(blocks: list[Matrix], plain: list[Bools], roots: Floats) -> tuple[int, Floats]:
    n, count = roots.shape[:2]
    gram = np.zeros((n * count, n * count))
    for k, (block, unpenalised) in enumerate(zip(blocks, plain, strict=True)):
        penalised, root = block[:, np.flatnonzero(~unpenalised)], roots[:, :, k].T.ravel()
        gram += np.tile(_dense(penalised @ penalised.T), (count, count)) * root * root[:, None]
    fixed = block_diag(
        *(_dense(b[:, np.flatnonzero(u)]) for b, u in zip(blocks, plain, strict=True))
    )
    fixed = np.einsum("irk,kij->rij", roots, fixed.reshape(count, n, fixed.shape[1]))
    fixed = fixed.reshape(n * count, fixed.shape[2])
    basis = fixed @ _whitener(fixed.T @ fixed)
    gram -= basis @ (basis.T @ gram)
    return basis.shape[1], gram - (gram @ basis) @ basis.T


def _standardised(x: Matrix, scaling: Scaling, columns: Ints, intercept: bool) -> Matrix:
    """The intercept's column, then `columns`. It stands in for the centring of sparse ones."""
    ones, units = np.ones((x.shape[0], int(intercept))), _units(scaling, columns)
    if is_sparse(x):
        from scipy import sparse

        return sparse.csc_array(
            sparse.hstack([sparse.csc_array(ones), x[:, columns] * (1 / units)])
        )
    return np.hstack([ones, (x[:, columns] - scaling.centre[columns]) / units])


def _dense(matrix: Any) -> Floats:
    return matrix.toarray() if is_sparse(matrix) else matrix


def _whitener(gram: Floats) -> Floats:
    """A W with W' `gram` W = I, that has as many columns as `gram` has rank."""
    norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    values, vectors = np.linalg.eigh(gram / norms / norms[:, None])
    kept = values > 1e-11
    return vectors[:, kept] / np.sqrt(values[kept]) / norms[:, None]


def _partialled(hessian: Floats, plain: Bools) -> tuple[int, Floats]:
    """The rank of the unpenalised coefficients, and the Hessian of the rest given those."""
    if not plain.any():
        return 0, hessian
    shared = hessian[~plain][:, plain] @ _whitener(hessian[plain][:, plain])
    return shared.shape[1], hessian[~plain][:, ~plain] - shared @ shared.T


def _shrunk(gram: Floats, ridges: Floats) -> Floats:
    """The trace of G (G + ridge)⁻¹ at each ridge; at 0 that is the rank."""
    size = len(gram)
    if not size:
        return np.zeros(len(ridges))
    if len(ridges) <= 4 and ridges.min() > 1e-8 * gram.trace():
        return size - ridges * [_inverse_trace(gram, ridge) for ridge in ridges]
    values = np.linalg.eigvalsh(gram)
    values = values[values > size * np.finfo(float).eps * values[-1]]
    return (values / (values + ridges[:, None])).sum(axis=1)


def _inverse_trace(gram: Floats, ridge: float) -> float:
    shifted = gram.copy().T
    shifted[np.diag_indices(len(gram))] += ridge
    inverse = lapack.inverse(lapack.cholesky(shifted)[0])[0].ravel("K")
    return float(inverse @ inverse)
