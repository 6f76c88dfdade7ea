"""The numbers that a solver sees."""

from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats, Ints, Matrix


@dataclass(frozen=True, eq=False)
class Rows:
    """Finite training data, without names. `x` may be the caller's memory: never write to it.

    Attributes
    ----------
    x : (n, p)
        The predictors, without a column for the intercept.
    y : (n,) or (n, k)
        The response.
    weights : (n,) or None
        On the caller's scale. A row of weight zero takes no part in a fit.
    offset : shaped like `y`, or None
    """

    x: Matrix
    y: Floats
    weights: Floats | None = None
    offset: Floats | None = None

    @property
    def w(self) -> Floats:
        """The weights, or ones."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def target(self) -> Floats:
        """What least squares fits: the response less the offset."""
        return self.y if self.offset is None else self.y - self.offset

    def only(self, positions: Ints) -> "Rows":
        """A training fold that shares `x`: every other row gets weight zero."""
        times = np.bincount(positions, minlength=len(self.y))
        return Rows(self.x, self.y, self.w * times, self.offset)

    def take(self, positions: Ints) -> "Rows":
        """A copy of some rows."""
        weights, offset = (v if v is None else v[positions] for v in (self.weights, self.offset))
        return Rows(self.x[positions], self.y[positions], weights, offset)
