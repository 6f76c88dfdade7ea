"""Data for which the likelihood keeps rising as some coefficients go to infinity."""

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.errors import DataError
from penreg.core.families import BINOMIAL, GAUSSIAN, POISSON, Family
from penreg.solvers.block import Block
from penreg.solvers.likelihood import Likelihood


class SeparationError(DataError):
    """An unpenalised fit that has no finite estimate."""


def refuse_separation(problem: Likelihood, z: Block, move: Floats, factors: bool) -> None:
    """Raise if the last `move` (K, 1 + m) of a nearly optimal fit was long, and hurt no row.

    Such a direction can be followed for ever (Albert and Anderson 1984). `factors` says that the
    columns are unpenalised through their penalty factors, not through lambda.
    """
    slopes = move[:, 1:] * z.shrink
    kept = problem.response.w > 0
    change = (z.x @ slopes.T + (move[:, 0] - slopes @ z.centre))[kept]
    if not recedes(problem.family, problem.response.y.T[kept], change):
        return
    what = "some zero counts from the rest" if problem.family == POISSON else "the classes"
    raise SeparationError(
        f"The columns with a penalty factor of 0 separate {what}, so no finite estimate exists. "
        "Give them a positive penalty factor."
        if factors
        else f"The predictors separate {what}, so no finite estimate exists at lambda 0. "
        "Use a positive lambda."
    )


def recedes(family: Family, y: Floats, change: Floats) -> bool:
    """Whether a `change` (n, K) in the linear predictor is large, and lowers no likelihood."""
    if family == GAUSSIAN:
        return False
    if family == POISSON:
        gain, harm = -change.min(), np.where(y > 0, np.abs(change), change).max()
    else:
        if family == BINOMIAL:
            y, change = np.hstack([y, 1 - y]), np.hstack([change, np.zeros_like(change)])
        behind = change.max(axis=1, keepdims=True) - change
        gain, harm = behind.max(), behind[y > 0].max()
    return bool(gain > 1 and harm < 1e-3 * gain)
