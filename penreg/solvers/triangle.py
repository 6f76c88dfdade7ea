"""The triangular factor of [X y], from which every least-squares answer is read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penreg.core.arrays import Floats, Ints, take_rows
from penreg.core.moments import Data, Moments, shape
from penreg.core.rows import Rows
from penreg.core.work import checkpoint, run
from penreg.solvers import lapack
from penreg.solvers.lapack import back_substitute

#: R's rule: a column is dependent when the others leave less than this share of its norm.
TOLERANCE = 1e-7
#: The relative error of a stored number, with room for the arithmetic that made it.
ROUNDING = 4 * np.finfo(float).eps
#: A fit that leaves no more than this share of the null RSS is exact, up to rounding.
EXACT = 1e-20
#: Cross-products lose a factor of about the largest variance inflation, so beyond this the rows
#: are factored instead.
MOST_INFLATION = 1e3


@dataclass(frozen=True, eq=False)
class Triangle:
    """An upper triangular R whose R'R is the weighted cross-products of p columns and the response.

    Attributes
    ----------
    r : (m, p + 1), with m at most p + 1
        The response, less its offset, is last.
    mean : (p + 1,)
    weight, count : The rows' total weight, and how many have any.
    intercept : Whether the products are centred. If so, a constant column is exactly zero.
    """

    r: Floats
    mean: Floats
    weight: float
    count: int
    intercept: bool = True

    @staticmethod
    def of(data: Data, intercept: bool = True) -> "Triangle":
        """Factor rows, as accurately as Householder's QR does and without a copy, or moments."""
        n, p = shape(data)
        seconds = 1e-10 * p * min(n, p) * (p if isinstance(data, Moments) else n)
        return run(lambda: _centred(data), seconds).with_intercept(intercept)

    @property
    def width(self) -> int:
        """The number of columns without the response."""
        return len(self.mean) - 1

    @property
    def tss(self) -> float:
        """The residual sum of squares of the model without predictors."""
        return float(self.r[:, -1] @ self.r[:, -1])

    @property
    def inflation(self) -> float:
        """The largest variance inflation among the columns that vary, the response included."""
        norms = np.linalg.norm(self.r, axis=0)
        varying = norms > 0
        square = self.r if varying.all() else upper(self.r[:, varying])
        if not square.size or len(square) < varying.sum():
            return np.inf
        inverse, failed = lapack.inverse(square / norms[varying])
        return np.inf if failed else float(np.einsum("ij,ij->i", inverse, inverse).max())

    @property
    def well_conditioned(self) -> bool:
        """Whether cross-products keep enough digits to stand in for the rows."""
        return self.inflation < MOST_INFLATION

    def with_intercept(self, intercept: bool) -> "Triangle":
        """A centred factor as it is, or moved to the origin for a model without an intercept."""
        assert self.intercept
        if intercept:
            return self
        stacked = np.vstack([np.sqrt(self.weight) * self.mean, self.r])
        return replace(self, r=upper(stacked), intercept=False)

    def take(self, columns: Ints) -> "Triangle":
        """The factor of some columns, in the order given, and the response."""
        chosen = np.append(columns, self.width).astype(np.intp)
        return replace(self, r=upper(self.r[:, chosen]), mean=self.mean[chosen])

    @cached_property
    def norms(self) -> Floats:
        """Each predictor's norm, about its mean if there is an intercept."""
        return np.sqrt(np.einsum("ij,ij->j", self.r[:, :-1], self.r[:, :-1]))

    @cached_property
    def fuzz(self) -> Floats:
        """The norm of the rounding error that each predictor's values carry."""
        return ROUNDING * np.hypot(self.norms, np.sqrt(self.weight) * self.mean[:-1])

    @cached_property
    def floors(self) -> Floats:
        """The residual norm at or below which each predictor counts as dependent.

        R measures against the norm about zero, and so loses a column to which 1e9 was added.
        Measuring about the mean keeps it, as long as it varies by more than its rounding.
        """
        return np.maximum(TOLERANCE * self.norms, self.fuzz)

    def solve(self) -> "LeastSquares":
        """Fit all the columns, passing over each that depends on those to its left, as R does."""
        r, kept = _independent(self)
        rank = len(kept)
        factor = r[:rank, kept]
        slopes = back_substitute(factor, r[:rank, -1])
        aliased = np.delete(np.arange(self.width), kept)
        df_resid = self.count - rank - self.intercept
        return LeastSquares(
            kept=kept,
            aliased=aliased,
            factor=factor,
            effects=r[:rank, -1].copy(),
            aliases=back_substitute(factor, r[:rank, aliased]),
            slopes=slopes,
            constant=float(self.mean[-1] - self.mean[kept] @ slopes) if self.intercept else 0.0,
            rss=float(r[rank:, -1] @ r[rank:, -1]) if df_resid else 0.0,
            df_resid=df_resid,
        )


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The fit of k independent columns.

    Attributes
    ----------
    kept, aliased : The positions of those columns, and of the d others.
    factor : (k, k)
        The kept columns' triangular factor.
    effects : (k,)
        Their squares are what each kept column adds to those on its left.
    aliases : (k, d)
        Each aliased column as a combination of the kept ones.
    slopes : (k,)
    constant : The intercept, or 0.
    """

    kept: Ints
    aliased: Ints
    factor: Floats
    effects: Floats
    aliases: Floats
    slopes: Floats
    constant: float
    rss: float
    df_resid: int

    @property
    def variance(self) -> float:
        """The estimate of the error variance; NaN when no degrees of freedom are left."""
        return self.rss / self.df_resid if self.df_resid > 0 else np.nan

    @cached_property
    def inverse(self) -> Floats:
        """The inverse of `factor`. Times its own transpose, it inverts the cross-products."""
        return lapack.inverse(self.factor)[0]

    @property
    def inflation(self) -> Floats:
        """Each kept column's variance inflation factor."""
        return (np.linalg.norm(self.factor, axis=0) * np.linalg.norm(self.inverse, axis=1)) ** 2


def error_variance(data: Data, intercept: bool) -> float:
    """The full model's RSS over its residual degrees of freedom; NaN unless n exceeds p."""
    n, p = shape(data)
    return Triangle.of(data, intercept).solve().variance if p < n else np.nan


def upper(matrix: Floats) -> Floats:
    """The R of a matrix's QR decomposition. A column-major argument is overwritten."""
    size = min(matrix.shape)
    if not size:
        return matrix[:0]
    block = min(size, 32 if size > 96 else 8)
    return np.triu(lapack.householder(matrix, block)[0][:size])


def _centred(data: Data) -> Triangle:
    if isinstance(data, Moments):
        return _from_moments(data)
    n, p = shape(data)
    if n > 2 * p and n * p > 30_000:
        quick = _from_moments(Moments.of(data))
        if quick.well_conditioned:
            return quick
    return _from_rows(data)


def _from_moments(moments: Moments) -> Triangle:
    if moments.root is not None:
        return Triangle(moments.root, moments.mean, moments.weight, moments.count)
    norms = np.sqrt(np.maximum(moments.cross.diagonal(), 0))
    scale = np.where(norms > 0, norms, 1)
    correlations = moments.cross / scale / scale[:, None]
    r, failed = lapack.cholesky(correlations)
    if failed or r.diagonal().min() < 1e-4:
        # Without pivots, a dependent column's rounding error would pass for a direction.
        pivoted, order = lapack.pivoted_cholesky(correlations, (len(norms) + 16) * ROUNDING)
        r = upper(pivoted[: moments.count - 1, np.argsort(order)])
    return Triangle(r * norms, moments.mean, moments.weight, moments.count)


def _from_rows(rows: Rows) -> Triangle:
    """Householder's QR of [1 X y], a block at a time, about the heaviest row."""
    x, y, weights = rows.x, rows.target, rows.weights
    p = x.shape[1]
    positions = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    first = np.array([0 if weights is None else weights.argmax()])
    origin = np.append(take_rows(x, first), y[first])
    step = max(2**16 // (p + 2), 6 * p, 256)
    r = np.empty((0, p + 2))
    for start in range(0, len(positions), step):
        checkpoint(start / len(positions))
        at = positions[start : start + step]
        stacked = np.empty((len(r) + len(at), p + 2), order="F")
        stacked[: len(r)], block = r, stacked[len(r) :]
        block[:, 0] = 1
        block[:, 1:-1] = take_rows(x, at, minus=origin[:p])
        block[:, -1] = y[at] - origin[p]
        if weights is not None:
            block *= np.sqrt(weights[at])[:, None]
        r = upper(stacked)
    weight = float(len(y) if weights is None else weights.sum())
    return Triangle(r[1:, 1:].copy(), origin + r[0, 1:] / r[0, 0], weight, len(positions))


def _independent(triangle: Triangle) -> tuple[Floats, Ints]:
    """The independent columns, and the factor rotated so that they form its leading triangle."""
    r, p, floors, fuzz = triangle.r, triangle.width, triangle.floors, triangle.fuzz
    most = min(len(r), triangle.count - triangle.intercept)
    # The rounding in a column with a large mean spreads to every column that it explains.
    blur = (fuzz / np.maximum(triangle.norms, fuzz + np.finfo(float).tiny))[triangle.norms > floors]
    doubtful = np.maximum(floors, 100 * blur.max(initial=0) * triangle.norms)
    clear = np.abs(r.diagonal()[: min(p, most)]) > doubtful[:most][: len(r)]
    kept = list(range(len(clear) if clear.all() else int(clear.argmin())))
    if len(kept) < min(p, most):
        r = r.copy()
    for j in range(len(kept), p):
        checkpoint()
        rank = len(kept)
        if rank == most:
            break
        rest = r[rank : j + 1, j:]
        left = float(np.sqrt(rest[:, 0] @ rest[:, 0]))
        if left <= floors[j] or (
            left <= doubtful[j]
            and left <= np.abs(back_substitute(r[:rank, kept], r[:rank, j])) @ fuzz[kept]
        ):
            rest[:, 0] = 0
        else:
            _reflect(rest, left)
            kept.append(j)
    return r, np.array(kept, dtype=np.intp)


def _reflect(block: Floats, norm: float) -> None:
    """Clear the first column, whose norm is given, below its first entry."""
    if len(block) > 1:
        v = block[:, 0].copy()
        v[0] += np.copysign(norm, v[0])
        block -= np.outer(v, v @ block / (norm * abs(v[0])))
        block[1:, 0] = 0
