"""Ways to score held-out predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.families import Family


@dataclass(frozen=True)
class Measure:
    """A loss for each row, or a score that only a whole fold has.

    Attributes
    ----------
    loss : From y (n,) and the linear predictor (n, L), each row's loss (n, L).
    score : From y, the linear predictor and the weights, the fold's score (L,).
    """

    name: str
    label: str
    loss: Callable[[Floats, Floats], Floats] | None = None
    score: Callable[[Floats, Floats, Floats], Floats] | None = None
    larger_is_better: bool = False


SQUARED_ERROR = Measure("mse", "Mean squared error", lambda y, eta: (y[:, None] - eta) ** 2)

#: Each family's measures, its default first.
_MEASURES = {
    "gaussian": {
        "mse": SQUARED_ERROR,
        "deviance": SQUARED_ERROR,
        "mae": Measure("mae", "Mean absolute error", lambda y, eta: np.abs(y[:, None] - eta)),
    },
}


def measure_for(family: Family, name: str | None) -> Measure:
    """The named measure, or the family's default."""
    known = _MEASURES[family.name]
    if name is None:
        return next(iter(known.values()))
    return known[checks.one_of(f"For the {family.name} family, measure", name, known)]
