"""Wide data turned, without changing any distance, until it fits in as many columns as rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.work import checkpoint, parallel, ranges
from penreg.solvers import lapack
from penreg.solvers.lapack import back_substitute


@dataclass(frozen=True, eq=False)
class Rotation:
    """Z = XQ for prepared columns X, (n, p), and orthonormal Q, (p, r).

    Attributes
    ----------
    z : (n, r)
    back : Multiplies an (r, k) matrix by Q.
    """

    z: Floats
    back: Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Prepared:
    """``(x - centre) * stretch``, formed a few columns at a time."""

    x: Floats
    centre: Floats
    stretch: Floats

    def columns(self, at: slice) -> Floats:
        """A copy of some of the columns."""
        block = self.x[:, at] - self.centre[at]
        if (self.stretch[at] != 1).any():
            block *= self.stretch[at]
        return block

    def by_product(self) -> Rotation:
        """Through the Cholesky factor of XX': quick, but it squares the condition number."""
        n = len(self.x)
        first, *others = self._in_lanes(self._product, n)
        factor, order = lapack.pivoted_cholesky(sum(others, first).T)
        rank = len(factor)
        z = np.empty((n, rank))
        z[order] = factor.T

        def back(turned: Floats) -> Floats:
            shares = np.zeros((n, turned.shape[1]))
            shares[order[:rank]] = back_substitute(factor[:, :rank], turned)
            return self._transposed_times(shares)

        return Rotation(z, back)

    def by_reflection(self) -> Rotation:
        """Through Householder's QR of X', which loses nothing."""
        if not self.x.size:
            return Rotation(self.x, lambda turned: turned)
        size = min(self.x.shape)
        whole = self.columns(slice(None)).T
        reflectors, blocks = lapack.householder(whole, min(size, 32))

        def back(turned: Floats) -> Floats:
            padded = np.zeros((len(reflectors), turned.shape[1]), order="F")
            padded[:size] = turned
            if not padded.size:
                return padded
            return lapack.reflect(reflectors, blocks, padded)

        return Rotation(np.ascontiguousarray(np.triu(reflectors[:size]).T), back)

    def _product(self, blocks: list[slice]) -> Floats:
        total = np.zeros((len(self.x), len(self.x)))
        for done, at in enumerate(blocks):
            checkpoint(done / len(blocks))
            block = self.columns(at)
            total += block @ block.T
        return total

    def _transposed_times(self, right: Floats) -> Floats:
        result = np.empty((self.x.shape[1], right.shape[1]))

        def fill(blocks: list[slice]) -> Floats:
            for at in blocks:
                checkpoint()
                np.matmul(self.columns(at).T, right, out=result[at])
            return result

        return self._in_lanes(fill, 2 * right.shape[1])[0]

    def _in_lanes(self, function: Callable[[list[slice]], Floats], depth: int) -> list[Floats]:
        """`function` of a few runs of column blocks, costing `depth` operations an entry."""
        n, p = self.x.shape
        step = max(2**17 // n, min(2 * n, 2048))
        blocks = [slice(start, start + step) for start in range(0, p, step)]
        lanes = 4 if len(blocks) >= 12 else 2 if len(blocks) > 1 else 1
        runs = [blocks[part] for part in ranges(len(blocks), lanes)]
        return parallel(function, runs, n * p * (1e-9 + depth * 1e-11))
