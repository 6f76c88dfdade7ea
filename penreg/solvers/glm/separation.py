"""Data for which the likelihood keeps rising as some coefficients go to infinity."""

import numpy as np

from penreg.core.arrays import Floats, Ints, is_sparse
from penreg.core.errors import DataError
from penreg.core.families import BINOMIAL, GAUSSIAN, POISSON, Family
from penreg.solvers.active_set import CEILING, FLOOR
from penreg.solvers.glm.block import Block
from penreg.solvers.glm.likelihood import Likelihood


class SeparationError(DataError):
    """An unpenalised fit that has no finite estimate."""


def refuse_separation(problem: Likelihood, z: Block, move: Floats, factors: bool) -> None:
    """Raise if the last `move` (K, 1 + m) of a nearly optimal fit was long, and hurt no row.

    Such a direction can be followed for ever (Albert and Anderson 1984). `factors` says that the
    columns are unpenalised through their penalty factors, not through lambda.
    """
    kept = problem.response.w > 0
    if recedes(problem.family, problem.response.y.T[kept], z.times(move).T[kept]):
        raise _error(problem.family, factors)


def refuse_one_sided(problem: Likelihood, columns: Ints, factors: bool) -> None:
    """Raise if one of these columns separates by itself.

    Rare sparse columns often do, and a fit of thousands of them would be slow to show it.
    """
    if problem.family == GAUSSIAN or not is_sparse(problem.z.x):
        return
    y, kept = problem.response.y.T, problem.response.w[:, None] > 0
    hurt_by_rise, hurt_by_fall = kept & ((y < 1) | (problem.family == POISSON)), kept & (y > 0)
    signs, terms = problem.z.x[:, columns].sign().T, problem.terms[:, columns + 1, None]
    either = abs(signs) @ (1.0 * hurt_by_rise + hurt_by_fall)
    balance = signs @ (1.0 * hurt_by_rise - hurt_by_fall)
    rises, falls = either + balance == 0, either - balance == 0
    if (rises & np.isinf(terms[CEILING]) | falls & np.isinf(terms[FLOOR])).any():
        raise _error(problem.family, factors)


def _error(family: Family, factors: bool) -> SeparationError:
    what = "some zero counts from the rest" if family == POISSON else "the classes"
    return SeparationError(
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
