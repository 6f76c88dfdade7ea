"""Held-out error along a path, and the two usual choices from it."""

from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Validation:
    """The outcome of cross-validation at L tuning values, the simplest model first.

    Attributes
    ----------
    measure, label : The loss as an argument names it, and as a person reads it.
    mean, se : (L,)
    n_folds : Folds that took part.
    larger_is_better : True for the area under the curve.
    losses : (folds, L) or None
        Each fold's mean loss.
    held_out : (n, L), (n, L, K) or None
        Each row's linear predictor from the fit that left it out, where asked for.
    unsolved : Whether some fold's solver fell short of its tolerance.
    """

    measure: str
    label: str
    mean: Floats
    se: Floats
    n_folds: int
    larger_is_better: bool = False
    losses: Floats | None = None
    held_out: Floats | None = None
    unsolved: bool = False

    @property
    def loss(self) -> Floats:
        """`mean`, signed so that smaller is better."""
        return -self.mean if self.larger_is_better else self.mean

    @property
    def best(self) -> int:
        """The position of the simplest model with the least error."""
        return int(np.nanargmin(self.loss))

    @property
    def one_se(self) -> int:
        """The position of the simplest model within one standard error of the best."""
        best = self.best
        return int(np.argmax(self.loss <= self.loss[best] + np.nan_to_num(self.se[best])))
