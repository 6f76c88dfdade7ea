"""A penalised least-squares problem on standardised columns, as its solvers share it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.errors import DataError
from penreg.core.moments import Data, Moments, shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import parallel, ranges
from penreg.solvers.active_set import CEILING, FLOOR, L1, L2, LINEAR, SLACK, new_table
from penreg.solvers.penalty import Penalty, Scaling

#: Solvers aim for a violation of this share of the steepest gradient.
_AIM = 2e-11
#: In units of that aim, the violation past which a fit is reported as unsolved.
PROMISE = 40.0


@dataclass(frozen=True, eq=False)
class Squares:
    """The data, with its columns' scaling and its response's centre and mean square."""

    data: Data
    scaling: Scaling
    intercept: bool
    weight: float
    y_centre: float
    y_square: float

    @staticmethod
    def of(data: Data, penalty: Penalty) -> "Squares":
        """Standardise, without copying the columns."""
        if isinstance(data, Moments):
            weight, mean, variance = data.weight, data.mean[-1], data.cross[-1, -1] / data.weight
        else:
            w, y = data.w, data.target
            weight, gaps = w.sum(), y - y[w.argmax()]
            shift = w @ gaps / weight
            mean, variance = y[w.argmax()] + shift, w @ (gaps - shift) ** 2 / weight
        centre = mean if penalty.intercept else 0.0
        square = max(variance, 0) + (mean - centre) ** 2
        if not np.isfinite(square):
            raise DataError("The response is too large to square. Divide it by a constant.")
        return Squares(data, Scaling.of(data, penalty), penalty.intercept, weight, centre, square)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows that take part, and columns."""
        return shape(self.data)

    @property
    def limited(self) -> bool:
        """Whether any coefficient has a finite limit."""
        return bool(np.isfinite(self.scaling.lower).any() or np.isfinite(self.scaling.upper).any())

    @cached_property
    def linear(self) -> Floats:
        """Each column's mean product with the response: the downhill gradient at zero."""
        if isinstance(self.data, Moments):
            data, scaling = self.data, self.scaling
            gap = (data.mean[:-1] - scaling.centre) * (data.mean[-1] - self.y_centre)
            return (data.cross[-1, :-1] / data.weight + gap) / scaling.scale * scaling.usable
        return self.z.products(self.z.y[None])[:, 0]

    @cached_property
    def gram(self) -> Floats:
        """The mean products of the columns, from moments."""
        assert isinstance(self.data, Moments)
        inverse = self.scaling.usable / self.scaling.scale / np.sqrt(self.weight)
        gram = self.data.products(self.intercept)[:-1, :-1] * inverse
        gram *= inverse[:, None]
        return gram

    @cached_property
    def z(self) -> "Standardised":
        """The columns themselves, from rows."""
        assert isinstance(self.data, Rows)
        return Standardised(self.data, self.scaling, self.y_centre)

    def table(self) -> Floats:
        """The problem in the form that `ActiveSet` takes."""
        scaling = self.scaling
        table = new_table(len(scaling.scale))
        table[LINEAR] = self.linear
        table[L1] = scaling.mix * scaling.factors
        table[L2] = (1 - scaling.mix) * scaling.factors / np.sqrt(self.y_square)
        table[FLOOR] = np.where(scaling.usable, scaling.lower, 0)
        table[CEILING] = np.where(scaling.usable, scaling.upper, 0)
        norms = np.sqrt(np.where(scaling.usable, scaling.square, 1))
        # The penalised columns set lambda max, and rounding sets a floor.
        steepest = np.abs(self.linear / norms)[scaling.factors > 0].max(initial=0)
        steepest /= max(scaling.factors.max(initial=1), 1)
        table[SLACK] = norms * max(_AIM * steepest, 1e-14 * np.sqrt(self.y_square))
        return table

    def path(
        self, lambdas: Floats, columns: Ints, coefs: Floats, unexplained: Floats, **rest: object
    ) -> Path:
        """The `Path` for coefficients (m, L) that leave the mean squares `unexplained`."""
        return self.scaling.path(
            lambdas,
            np.full(len(lambdas), self.y_centre),
            columns,
            coefs,
            deviance=self.weight * np.maximum(unexplained, 0),
            null_deviance=float(self.weight * self.y_square),
            **rest,
        )


class Standardised:
    """Z, the standardised columns times the root weights, over the n rows that have weight."""

    def __init__(self, rows: Rows, scaling: Scaling, y_centre: float) -> None:
        w = rows.w
        self.x, self.scaling = rows.x, scaling
        self.kept = slice(None) if w.all() else w.nonzero()[0]
        self.root = np.sqrt(w[self.kept] / w.sum())
        self.y = (rows.target[self.kept] - y_centre) * self.root
        self.inverse = scaling.usable / scaling.scale

    def columns(self, which: Ints | slice, times: Floats | float = 1.0) -> Floats:
        """A copy of some columns, each times a number, as rows: (m, n)."""
        if isinstance(which, slice):
            block = self.x[self.kept, which].T - self.scaling.centre[which, None]
        else:
            x = self.x
            block = (x.T[which] if x.flags.f_contiguous else x.take(which, axis=1).T)[:, self.kept]
            block -= self.scaling.centre[which, None]
        block *= (self.inverse[which] * times)[:, None]
        block *= self.root
        return block

    def spread(self, vectors: Floats) -> Floats:
        """Vectors (L, n) times the root weights, over all rows of `x`."""
        full = np.zeros((len(vectors), len(self.x)))
        full[:, self.kept] = vectors * self.root
        return full

    def products(self, vectors: Floats) -> Floats:
        """Z' v for each of the vectors (L, n): (p, L)."""
        full, scaling = self.spread(vectors), self.scaling
        out = np.empty((self.x.shape[1], len(vectors)))

        def some(part: slice) -> None:
            np.multiply((full @ self.x[:, part]).T, self.inverse[part, None], out=out[part])

        parallel(some, self.parts(), self.x.size * (2e-10 + 2e-11 * len(vectors)), sure=True)
        # The centre matters only to rounding, as the vectors are centred wherever Z is. Where it
        # dwarfs the spread it would swamp the product, so those columns are centred first.
        far = np.flatnonzero(np.abs(scaling.centre * self.inverse) > 100 * np.sqrt(scaling.square))
        for start in range(0, len(far), 256):
            out[far[start : start + 256]] = self.columns(far[start : start + 256]) @ vectors.T
        return out

    def parts(self, most: int = 8) -> list[slice]:
        """The columns in a few ranges, to share among threads."""
        p = self.x.shape[1]
        count = min(max(self.x.size >> 20, 1), most, 8)
        count += count % 2 * (count > 1)
        return ranges(p, count)
