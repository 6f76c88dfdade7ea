"""Singular values and vectors, without those that rounding alone could have made."""

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.components import Components
from penreg.core.work import run
from penreg.solvers import lapack

#: How far, as a share of the largest singular value, LAPACK may be from any other.
_SVD_ERROR = 1e-14


def significant_svd(matrix: Floats, noise: Floats) -> tuple[Floats, Floats, Floats]:
    """U (m, r), the r singular values, and V (p, r).

    `noise` is the norm of the error in each column. A singular value counts if that error could
    not account for it, so the rank r does not depend on the columns' units.
    """
    u, values, vt = np.linalg.svd(matrix, full_matrices=False)
    v, floor = vt.T, _SVD_ERROR * values[0]
    if values[-1] < 1e-8 * values[0] and is_graded(noise):
        u, values, v = _jacobi(matrix)
        floor = 0.0
    real = values > np.maximum(np.sqrt(noise**2 @ v**2), floor)
    return u[:, real], values[real], v[:, real]


def is_graded(sizes: Floats) -> bool:
    """Whether some columns are so much smaller than others that a plain SVD loses their digits."""
    return bool(sizes.max() > 1e3 * sizes[sizes > 0].min(initial=np.inf))


def _jacobi(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Drmač and Veselić (2008): every singular value to full precision, whatever the units."""
    wide = matrix.shape[0] < matrix.shape[1]
    u, values, v = lapack.jacobi_svd(matrix.T if wide else matrix)
    return (v, values, u) if wide else (u, values, v)


def numerical_rank(matrix: Floats, tolerance: float) -> int:
    """How many singular values are at least `tolerance` times the largest, and not zero."""
    values = np.linalg.svd(matrix, compute_uv=False)
    return int(np.count_nonzero((values >= tolerance * values[0]) & (values > 0)))


def lapack_signs(x: Floats, found: Components) -> Floats:
    """1 or -1 for each principal component of `x`, to agree with LAPACK's SVD and so with R."""
    prepared = (x - found.centre[:-1]) * found.stretch
    seconds = 1e-9 * min(x.shape) * x.size
    vt = run(lambda: np.linalg.svd(prepared, full_matrices=False)[2], seconds)
    return np.where(np.einsum("kj,jk->k", vt[: len(found)], found.loadings) < 0, -1.0, 1.0)
