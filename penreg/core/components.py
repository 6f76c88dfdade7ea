"""Principal or partial least squares components, and the regressions on them."""

from dataclasses import dataclass, replace

import numpy as np

from penreg.core.arrays import Floats, Matrix, take_rows
from penreg.core.path import Path


@dataclass(frozen=True, eq=False)
class Components:
    """k directions among p columns whose scores are uncorrelated on the training rows.

    Attributes
    ----------
    centre : (p + 1,)
        What is subtracted from each column and, last, from the response.
    stretch : (p,)
        What each centred column is then multiplied by: 1, or 1 over its standard deviation.
        It is 0 for a column that takes no part because it is constant.
    projection : (p, k)
        The prepared columns times this are the scores.
    loadings : (p, k)
        The regression of the prepared columns on the scores.
    slopes : (k,)
        The regression of the response on the scores.
    squares : (k,)
        Each score's weighted sum of squares.
    x_total, y_total : The same sums for all the prepared columns, and for the response.
    weight : The rows' total weight.
    """

    centre: Floats
    stretch: Floats
    projection: Floats
    loadings: Floats
    slopes: Floats
    squares: Floats
    x_total: float
    y_total: float
    weight: float

    def __len__(self) -> int:
        return len(self.squares)

    @property
    def x_squares(self) -> Floats:
        """The part of `x_total` that each component accounts for."""
        return self.squares * np.einsum("jk,jk->k", self.loadings, self.loadings)

    @property
    def divisors(self) -> Floats:
        """What each centred column is divided by; 0 for one that takes no part."""
        return 1 / np.where(self.stretch > 0, self.stretch, np.inf)

    @property
    def axes(self) -> Floats:
        """The loading weights: each direction less its part along those before it."""
        q, r = np.linalg.qr(self.projection)
        return q * np.sign(r.diagonal())

    def first(self, count: int) -> "Components":
        """The leading components."""
        projection = self.projection[:, :count]
        return replace(
            self,
            projection=projection,
            loadings=projection if self.loadings is self.projection else self.loadings[:, :count],
            slopes=self.slopes[:count],
            squares=self.squares[:count],
        )

    def scores(self, x: Matrix) -> Floats:
        """(n, k), for any rows."""
        n, p = x.shape
        stretched = self.projection * self.stretch[:, None]
        scores, step = np.empty((n, len(self))), max(2**17 // max(p, 1), 256)
        for start in range(0, n, step):
            at = np.arange(start, min(start + step, n))
            np.matmul(take_rows(x, at, self.centre[:-1]), stretched, scores[start : start + step])
        return scores

    def path(self, last: int | None = None) -> Path:
        """The regressions on 0 to `last` components. Past its own k, the model stays the same."""
        p, k = self.projection.shape
        last = k if last is None else last
        steps = np.zeros((last + 1, p))
        np.multiply(self.projection.T, self.slopes[:, None], out=steps[1 : k + 1])
        steps *= self.stretch
        coefs = np.cumsum(steps, axis=0, out=steps).T
        gains = np.zeros(last + 1)
        gains[1 : k + 1] = self.squares * self.slopes**2
        counts = np.arange(last + 1)
        return Path(
            tuning=counts,  # type: ignore[arg-type]
            intercepts=self.centre[-1] - self.centre[:-1] @ coefs,
            columns=np.arange(p),
            coefs=coefs,
            width=p,
            deviance=np.maximum(self.y_total - gains.cumsum(), 0),
            null_deviance=self.y_total,
            df=counts.astype(float),
        )

    def signed(self, signs: Floats) -> "Components":
        """Principal components, each multiplied by 1 or -1."""
        turned = self.projection * signs + 0.0
        return replace(self, projection=turned, loadings=turned, slopes=self.slopes * signs)

    def upright(self) -> "Components":
        """Principal components whose largest loading, or the first of several, is positive."""
        sizes = np.abs(self.loadings)
        # Equal loadings are common, and rounding must not be what chooses between them.
        largest = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
        return self.signed(np.sign(self.loadings[largest, np.arange(len(self))]))
