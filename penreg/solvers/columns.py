"""Each column's weighted mean and variance, in one pass and without a copy."""

import numpy as np

from penreg.core.arrays import Floats, Ints, Matrix, is_sparse, read_only
from penreg.solvers.kernel import kernel


def column_moments(x: Matrix, weights: Floats) -> tuple[Floats, Floats]:
    """Means and 1/n variances. The variance is exactly 0 where the rows with weight all agree.

    Sums are taken about the heaviest row, so a large mean costs no digits.
    """
    w = weights / weights.sum()
    first = int(w.argmax())
    origin, sums, squares = np.zeros((3, x.shape[1]))
    if is_sparse(x):
        _sparse_sums(x.data, x.indices, x.indptr, w, first, origin, sums, squares)
    else:
        origin[:] = x[first]
        if x.flags.f_contiguous:
            _sums_by_column(read_only(x.T), w, origin, sums, squares)
        else:
            _sums_by_row(read_only(x), w, origin, sums, squares)
    return origin + sums, np.maximum(squares - sums**2, 0)


@kernel
def _sums_by_column(xt: Floats, w: Floats, origin: Floats, sums: Floats, squares: Floats) -> None:
    for j in range(xt.shape[0]):
        start, total, square = origin[j], 0.0, 0.0
        for i in range(xt.shape[1]):
            gap = xt[j, i] - start
            total += w[i] * gap
            square += w[i] * gap * gap
        sums[j], squares[j] = total, square


@kernel
def _sums_by_row(x: Floats, w: Floats, origin: Floats, sums: Floats, squares: Floats) -> None:
    for i in range(x.shape[0]):
        weight = w[i]
        if weight > 0:
            for j in range(x.shape[1]):
                gap = x[i, j] - origin[j]
                sums[j] += weight * gap
                squares[j] += weight * gap * gap


@kernel
def _sparse_sums(
    values: Floats,
    rows: Ints,
    starts: Ints,
    w: Floats,
    first: int,
    origin: Floats,
    sums: Floats,
    squares: Floats,
) -> None:
    weighted_rows = 0
    for i in range(len(w)):
        weighted_rows += w[i] > 0
    for j in range(len(origin)):
        for k in range(starts[j], starts[j + 1]):
            if rows[k] == first:
                origin[j] = values[k]
        rest, rows_left = 1.0, weighted_rows
        for k in range(starts[j], starts[j + 1]):
            weight, gap = w[rows[k]], values[k] - origin[j]
            sums[j] += weight * gap
            squares[j] += weight * gap * gap
            rest -= weight
            rows_left -= weight > 0
        if rows_left:
            sums[j] -= rest * origin[j]
            squares[j] += rest * origin[j] ** 2
