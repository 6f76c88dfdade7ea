"""Means and cross-products: all that least squares needs to know about a set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from penreg.core.arrays import Floats, Ints, Matrix, is_sparse, take_rows
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import checkpoint, parallel, ranges

#: A fixed number, not the thread count, so that sums are rounded alike on every machine.
_LANES = 8
#: Sparse data with more columns than this is not worth a dense matrix of cross-products.
MOST_SPARSE_COLUMNS = 4000


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted moments of the p columns and, last, of the response less its offset.

    Attributes
    ----------
    count : Rows of positive weight.
    weight : Their total weight.
    mean : (p + 1,)
    cross : (p + 1, p + 1)
        Weighted sums of centred products. A constant column's are exactly zero.
    root : (m, p + 1) or None
        A triangular R with R'R = `cross`, from a QR of the rows. It has twice the digits, for
        nearly dependent columns whose rows are not at hand.
    """

    count: int
    weight: float
    mean: Floats
    cross: Floats
    root: Floats | None = None

    @staticmethod
    def of(rows: Rows, positions: Ints | None = None) -> "Moments":
        """The moments of all rows, or of some."""
        return grouped(rows, [np.arange(len(rows.y)) if positions is None else positions])[0]

    @staticmethod
    def merge(parts: Sequence["Moments"]) -> "Moments":
        """The moments of the parts' rows together. Nothing is subtracted, so nothing cancels."""
        parts = [part for part in parts if part.count] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        weights = np.array([part.weight for part in parts])
        origin = parts[int(weights.argmax())].mean
        means = np.array([part.mean for part in parts]) - origin
        weight = weights.sum()
        centre = weights @ means / weight
        spread = (means - centre) * np.sqrt(weights)[:, None]
        cross = np.ascontiguousarray(spread.T) @ spread
        for part in parts:
            cross += part.cross
        roots = [part.root for part in parts if part.root is not None]
        root: Any = None
        if len(roots) == len(parts):
            root = np.linalg.qr(np.vstack([*roots, spread]), "r")
        count = sum(part.count for part in parts)
        return Moments(count, float(weight), origin + centre, cross, root)

    def products(self, centred: bool) -> Floats:
        """`cross`, or the products about zero that a model without an intercept needs."""
        return self.cross if centred else self.cross + self.weight * np.outer(self.mean, self.mean)

    def rss(self, path: Path) -> Floats:
        """The weighted sum of squared errors on these rows, at each point of a path."""
        used = path.columns
        bias = self.mean[-1] - path.intercepts - self.mean[used] @ path.coefs
        if self.root is not None:
            errors = self.root[:, -1:] - self.root[:, used] @ path.coefs
            return (errors**2).sum(axis=0) + self.weight * bias**2
        whole = 2 * len(used) > len(self.mean)
        coefs = path.dense() if whole else path.coefs
        cross = self.cross[:-1] if whole else self.cross[used]
        inner = cross[:, :-1] if whole else cross.take(used, axis=1)
        spread = np.einsum("jl,jl->l", inner @ coefs - 2 * cross[:, -1:], coefs)
        return np.maximum(self.cross[-1, -1] + spread, 0) + self.weight * bias**2


#: What a solver is given.
Data: TypeAlias = Rows | Moments


def shape(data: Data) -> tuple[int, int]:
    """The number of rows that take part, and of columns."""
    if isinstance(data, Moments):
        return data.count, len(data.mean) - 1
    rows = len(data.y) if data.weights is None else int(np.count_nonzero(data.weights))
    return rows, data.x.shape[1]


def grouped(rows: Rows, groups: Sequence[Ints]) -> list[Moments]:
    """The moments of each group of positions, reading `x` in small blocks."""
    p = rows.x.shape[1]
    target, weights = rows.target, rows.weights
    if weights is not None:
        groups = [group[weights[group] > 0] for group in groups]
    total, x = sum(map(len, groups)), rows.x
    if len(groups) > 2 and _worth_sorting(x):
        order = np.concatenate(groups)
        x, target = take_rows(x, order), target[order]
        weights = None if weights is None else weights[order]
        groups = np.split(np.arange(total), np.cumsum([len(group) for group in groups[:-1]]))
    lanes = max(1, min(_LANES // len(groups), total // (len(groups) * max(2 * p, 4096))))
    lanes = max(lanes, 2) if len(groups) == 1 and total * p * p > 1e8 else lanes
    lanes = 1 if is_sparse(x) else lanes
    pieces = [group[part] for group in groups for part in ranges(len(group), lanes)]
    seconds = total * p * (1e-9 + p * 1e-11) - 5e-5 * len(pieces)
    parts = parallel(lambda piece: _summed(x, target, weights, piece), pieces, seconds)
    return [Moments.merge(parts[k : k + lanes]) for k in range(0, len(parts), lanes)]


def consumed(rows: Rows, runs: Sequence[Ints]) -> list[Moments]:
    """As `grouped`, for runs of neighbouring rows of positive weight. It overwrites a dense `x`."""
    target = rows.target
    return [_summed(rows.x, target, rows.weights, run, overwrite=True) for run in runs]


def _worth_sorting(x: Matrix) -> bool:
    """Whether to copy `x` in group order: each scattered group reads most of a column-major one."""
    n, p = x.shape
    return not is_sparse(x) and x.flags.f_contiguous and n <= 100 * p and 2**17 < n * p <= 2**22


def _summed(
    x: Matrix, y: Floats, weights: Floats | None, positions: Ints, overwrite: bool = False
) -> Moments:
    """Sum products about the heaviest row, then move to the mean.

    About one of its own values a constant column is exactly zero, and the move loses at most a
    factor of n in precision, however large the mean.
    """
    p = x.shape[1]
    if not len(positions):
        return Moments(0, 0.0, np.zeros(p + 1), np.zeros((p + 1, p + 1)))
    if is_sparse(x):
        x, y = x[positions], y[positions]
        weights = np.ones(len(y)) if weights is None else weights[positions]
        if x.size < 0.05 * len(y) * p:
            return _sparse_summed(x, y, weights)
        x, positions = x.tocsr(), np.arange(len(y))
    first = positions[:1] if weights is None else positions[[weights[positions].argmax()]]
    origin = np.append(take_rows(x, first), y[first])
    sums = np.zeros((p + 2, p + 1))
    # Long blocks read a column-major matrix faster, but all lanes' blocks must stay a small copy.
    step = max(2**16 // max(p, 1), min(max(3 * p, len(y) // 32), 4096))
    for start in range(0, len(positions), step):
        checkpoint(start / len(positions))
        at = positions[start : start + step]
        if overwrite:
            block = x[at[0] : at[-1] + 1]
            block -= origin[:p]
        else:
            block = take_rows(x, at, minus=origin[:p])
        edge = np.ones((2, len(at)))
        edge[0] = y[at] - origin[p]
        if weights is not None:
            edge *= np.sqrt(weights[at])
            block *= edge[1, :, None]
        sums[:p, :p] += block.T @ block
        sums[p:, :p] += edge @ block
        sums[p:, p] += edge @ edge[0]
    weight = float(len(positions) if weights is None else weights[positions].sum())
    cross, move = sums[:-1], sums[-1] / np.sqrt(weight)
    cross[:p, p] = cross[p, :p]
    cross -= move[:, None] * move
    return Moments(len(positions), weight, origin + sums[-1] / weight, cross)


def _sparse_summed(x: Matrix, y: Floats, w: Floats) -> Moments:
    """The same, in time that follows the nonzero entries.

    A column that is mostly zeros has a mean no larger than its deviation, so centring its products
    afterwards loses nothing. The others, with the response, are first moved to one of their values.
    """
    from scipy import sparse

    weight = float(w.sum())
    table = sparse.csc_array(sparse.hstack([x, sparse.csc_array(y[:, None])]))
    origin = table[[w.argmax()]].toarray()[0] * (w @ (table != 0) > weight / 2)
    table = table - sparse.csc_array(np.ones((len(w), 1))) @ sparse.csc_array(origin[None])
    mean = w @ table / weight
    table = sparse.csc_array(table * np.sqrt(w)[:, None])
    cross = (table.T @ table).toarray(order="C")
    move = mean * np.sqrt(weight)
    cross -= move[:, None] * move
    return Moments(len(w), weight, origin + mean, cross)
