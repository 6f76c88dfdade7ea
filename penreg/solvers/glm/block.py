"""Standardised columns that are never formed: dense in either order, or sparse."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from penreg.core.arrays import Floats, Ints, Matrix, is_sparse, read_only
from penreg.core.work import checkpoint, parallel, ranges
from penreg.solvers.glm.kernels import BY_COLUMN, BY_ROW, SPARSE, Storage
from penreg.solvers.penalty import Scaling


@dataclass(frozen=True, eq=False)
class Block:
    """A column of ones, then the m columns (x - centre) * shrink."""

    x: Matrix
    centre: Floats
    shrink: Floats

    @staticmethod
    def of(x: Matrix, scaling: Scaling) -> "Block":
        """All the columns. `x` is copied only if a mean would swamp its column's products."""
        shrink = scaling.usable / scaling.scale
        centre = scaling.centre * scaling.usable
        far = np.abs(centre) > (100 if is_sparse(x) else 1e4) * scaling.deviations
        if far.any():
            shift = centre * far
            if is_sparse(x):
                # Such a column has hardly a zero, so it takes no more room when centred.
                x = x - type(x)(np.ones((x.shape[0], 1))) @ type(x)(shift[None])
            else:
                x = x - shift
            centre = centre - shift
        return Block(x, centre, shrink)

    @property
    def entries(self) -> int:
        """How many numbers are stored."""
        return int(self.x.size)

    @cached_property
    def storage(self) -> Storage:
        """The block as kernels take it."""
        x = self.x
        if is_sparse(x):
            layout, values, rows, starts = SPARSE, x.data, x.indices, x.indptr
        else:
            layout, values = BY_COLUMN if x.flags.f_contiguous else BY_ROW, x.ravel("A")
            rows = starts = np.empty(0, dtype=np.int32)
        rows, starts = (read_only(np.asarray(v, np.int32).view(np.uint32)) for v in (rows, starts))
        return Storage(layout, read_only(values), rows, starts, self.centre, self.shrink)

    def take(self, columns: Ints) -> "Block":
        """A copy of some columns."""
        x = self.x[:, columns] if is_sparse(self.x) else _columns(self.x, columns)
        return Block(x, self.centre[columns], self.shrink[columns])

    def formed(self, positions: Ints) -> Floats:
        """Some dense columns as the rows of a new array. Position 0 is the ones."""
        slopes = np.maximum(positions - 1, 0)
        z = _columns(self.x, slopes).T
        z -= self.centre[slopes, None]
        z *= self.shrink[slopes, None]
        z[positions == 0] = 1
        return z

    def times(self, coefs: Floats) -> Floats:
        """The columns combined by each row of `coefs` (L, 1 + m), as (L, n)."""
        slopes = coefs[:, 1:] * self.shrink
        return slopes @ self.x.T + (coefs[:, 0] - slopes @ self.centre)[:, None]

    def products(self, vectors: Floats) -> Floats:
        """The product of each column with each of the vectors (L, n), as (L, 1 + m)."""
        x, m = self.x, len(self.centre)
        out = np.empty((len(vectors), m + 1))
        out[:, 0] = vectors.sum(axis=1)

        def some(part: slice) -> None:
            target = out[:, 1:][:, part]
            if is_sparse(x):
                target[:] = (x.T @ vectors.T).T
            elif len(vectors) == 1 or len(vectors) > 16 or not x.flags.f_contiguous:
                np.matmul(vectors, x[:, part], out=target)
            else:
                _tiled(vectors, x[:, part], target)
            target -= out[:, :1] * self.centre[part]
            target *= self.shrink[part]

        pieces = 2 if x.size > 2**23 and not is_sparse(x) else 1
        parallel(some, ranges(m, pieces), (pieces - 1) * x.size * 5e-10)
        return out

    def gram(self, columns: Ints, roots: Floats, groups: Ints, dtype: type) -> Floats:
        """The cross-products of the ones, at position 0, and of the columns, from position 1.

        Each is first multiplied, row by row, by its group's one of the `roots` (K, n). `groups`
        ascends, and every group begins with the ones. Dense columns are multiplied in `dtype`.
        """
        slopes = np.maximum(columns - 1, 0)
        ones = np.flatnonzero(columns == 0)
        if not len(self.centre):
            return roots @ roots.T
        centre, shrink = self.centre[slopes], self.shrink[slopes]
        centre[ones], shrink[ones] = 0, 1
        if is_sparse(self.x):
            gram = self._sparse_gram(slopes, ones, roots, groups)
            gram -= gram[:, ones[groups]] * centre
            gram -= gram[ones[groups]] * centre[:, None]
            gram *= shrink
            gram *= shrink[:, None]
            return gram
        return self._dense_gram(slopes, ones, roots, centre, shrink, dtype)

    def _dense_gram(
        self, slopes: Ints, ones: Ints, roots: Floats, centre: Floats, shrink: Floats, dtype: type
    ) -> Floats:
        top = roots.max() or 1.0
        roots = (roots / top).astype(dtype)
        n, count = len(self.x), len(slopes)
        step = max(2**16 // count, min(2 * count, 1024))
        spans = list(pairwise([*ones, count]))

        def some(part: slice) -> Floats:
            total = np.zeros((count, count))
            room: Floats = np.empty_like(self.x, dtype, shape=(min(step, n), count))
            for first in range(part.start, part.stop, step):
                checkpoint()
                rows = slice(first, min(first + step, part.stop))
                z = room[: rows.stop - first]
                for root, (a, b) in zip(roots, spans, strict=True):
                    raw = _columns(self.x[rows], slopes[a:b])
                    raw -= centre[a:b]
                    np.multiply(raw, shrink[a:b], out=z[:, a:b])
                    del raw
                    z[:, a] = 1
                    z[:, a:b] *= root[rows, None]
                total += z.T @ z
            total *= top**2
            return total

        seconds = n * count * (1.5e-9 + count * 1e-11)
        if seconds < 3e-3 or n < 2:
            return some(slice(0, n))
        return np.add(*parallel(some, ranges(n, 2), seconds))

    def _sparse_gram(self, slopes: Ints, ones: Ints, roots: Floats, groups: Ints) -> Floats:
        z = self.x[:, slopes]
        z.data *= roots[np.repeat(groups, np.diff(z.indptr)), z.indices]
        gram = (z.T @ z).toarray(order="C")
        edge = z.T @ roots.T
        edge[ones] = roots @ roots.T
        gram[:, ones], gram[ones] = edge, edge.T
        return gram


def _tiled(vectors: Floats, x: Floats, out: Floats) -> None:
    """`vectors` times a column-major `x`, in products so small that BLAS does not repack them."""
    (n, m), count = x.shape, len(vectors)
    padded = np.zeros((n, count + -count % 8))
    padded[:, :count] = vectors.T
    width = min(m, max(900_000 // padded.size, 64)) or 1
    height = 900_000 // (width * padded.shape[1])
    for first in range(0, m, width):
        tile = x[:, first : first + width].T
        total = tile[:, :height] @ padded[:height]
        for i in range(height, n, height):
            total += tile[:, i : i + height] @ padded[i : i + height]
        out[:, first : first + width] = total.T[:count]


def _columns(x: Floats, columns: Ints) -> Floats:
    """A copy in the order that `x` has."""
    return x.T[columns].T if x.strides[0] <= x.strides[1] else x.take(columns, axis=1)
