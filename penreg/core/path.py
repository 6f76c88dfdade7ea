"""A sequence of linear models along one tuning axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from penreg.core.arrays import Floats, Ints, Matrix, is_sparse, take_rows
from penreg.core.errors import DataError


@dataclass(frozen=True, eq=False)
class Path:
    """L models on the data's own scale. With K classes, a last axis of K is added where marked.

    Attributes
    ----------
    tuning : (L,)
        Lambdas from the largest, or sizes or component counts from 0: the simplest model first.
    intercepts : (L,) or (L, K)
    columns : (m,)
        Ascending positions of the columns that some model may use. All others are zero throughout.
    coefs : (m, L) or (m, L, K)
    width : The number of columns in the data.
    deviance : (L,)
        With the caller's weights. For least squares, the residual sum of squares.
    null_deviance : That of the model with only the intercept, if any, and the offset.
    df : (L,) or None
        Degrees of freedom without the intercept, where they are not the count of nonzero slopes.
    ended : Why the path stops before its grid does, as a clause; otherwise empty.
    unsolved : The tuning values at which the solver fell short of its tolerance.
    passes : Those of cyclic descent, which glmnet reports; 0 from every other solver.
    deviations : (width,) or None
        Each column's 1/n standard deviation, where the solver found it on its way.
    """

    tuning: Floats
    intercepts: Floats
    columns: Ints
    coefs: Floats
    width: int
    deviance: Floats
    null_deviance: float
    df: Floats | None = None
    ended: str = ""
    unsolved: tuple[float, ...] = ()
    passes: int = 0
    deviations: Floats | None = None

    def __len__(self) -> int:
        return len(self.tuning)

    @property
    def nonzero(self) -> Ints:
        """How many columns each model uses."""
        used = self.coefs != 0
        return (used if used.ndim == 2 else used.any(axis=2)).sum(axis=0)

    @property
    def explained(self) -> Floats:
        """The share of the null deviance that each model explains: R² for least squares."""
        return 1 - self.deviance / (self.null_deviance or np.nan)

    def dense(self) -> Floats:
        """`coefs` with a row for every column of the data."""
        if len(self.columns) == self.width:
            return self.coefs
        full = np.zeros((self.width, *self.coefs.shape[1:]))
        full[self.columns] = self.coefs
        return full

    def select(self, points: Sequence[int] | Ints | slice) -> "Path":
        """The models at some positions."""
        tuning = self.tuning[points]
        return replace(
            self,
            tuning=tuning,
            intercepts=self.intercepts[points],
            coefs=self.coefs[:, points],
            deviance=self.deviance[points],
            df=None if self.df is None else self.df[points],
            unsolved=tuple(value for value in self.unsolved if value in tuning),
        )

    def interpolated(self, tuning: Floats) -> "Path":
        """Models on straight lines between those of a falling path, and constant past its ends."""
        place = np.interp(-tuning, -self.tuning, np.arange(len(self)))
        left = place.astype(np.intp)
        right = np.minimum(left + 1, len(self) - 1)
        # On a grid from 1e10 down, R's seventh digit shows the rounding of these fractions.
        first, length = self.tuning[0], (self.tuning[0] - self.tuning[-1]) or 1.0
        knots, at = (first - self.tuning) / length, (first - tuning) / length
        span = knots[right] - knots[left]
        share = ((at - knots[left]) / np.where(span > 0, span, np.inf)).clip(0, 1)

        def between(values: Floats, axis: int) -> Floats:
            # In this form, equal neighbours give exactly their own value.
            start, change = values.take(left, axis), values.take(right, axis)
            change -= start
            change *= share.reshape(-1, *[1] * (values.ndim - axis - 1))
            return np.add(start, change, out=start)

        return replace(
            self,
            tuning=tuning,
            intercepts=between(self.intercepts, 0),
            coefs=between(self.coefs, 1),
            deviance=between(self.deviance, 0),
            df=None,
        )

    def link(
        self, x: Matrix, offset: Floats | None = None, positions: Ints | None = None
    ) -> Floats:
        """The linear predictor, (n, L) or (n, L, K), for all rows or those at `positions`."""
        if offset is not None and offset.shape[1:] != self.intercepts.shape[1:]:
            given, fitted = (math.prod(a.shape[1:]) for a in (offset, self.intercepts))
            raise DataError(
                f"The offset must have as many columns as that of the fit: {fitted}, not {given}."
            )
        few = 4 * len(self.columns) < self.width
        coefs = self.coefs if few else self.dense()
        if is_sparse(x):
            x = x[:, self.columns] if few else x
            x = x if positions is None else x[positions]
        elif positions is None:
            x = x[:, self.columns] if few else x
        else:
            x = x[np.ix_(positions, self.columns)] if few else take_rows(x, positions)
        eta = x @ coefs.reshape(len(coefs), self.intercepts.size)
        eta = eta.reshape(-1, *self.intercepts.shape) + self.intercepts
        if offset is not None:
            eta += (offset if positions is None else offset[positions])[:, None]
        return eta
