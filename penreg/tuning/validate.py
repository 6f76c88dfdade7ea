"""Cross-validation of any method that yields a path."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.errors import PenregError
from penreg.core.moments import Data, shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.validation import Validation
from penreg.tuning.measures import SQUARED_ERROR, Measure
from penreg.tuning.split import Fold, Split


@dataclass(frozen=True, eq=False)
class Score:
    """How one fold's path did on its held-out rows.

    Attributes
    ----------
    losses : (u, L)
        The fold's mean loss as one unit, or each held-out row's loss.
    weights : (u,)
    positions, link : The held-out rows and their linear predictor, where that was kept.
    """

    losses: Floats
    weights: Floats
    unsolved: bool
    positions: Ints | None = None
    link: Floats | None = None


def cross_validate(
    split: Split,
    fit: Callable[[Data], Path],
    measure: Measure = SQUARED_ERROR,
    *,
    seconds: float,
    grouped: bool | None = None,
    keep: bool = False,
    seen: Callable[[Fold, Path], None] | None = None,
) -> Validation:
    """Fit each fold, and summarise the held-out losses as cv.glmnet does.

    Parameters
    ----------
    fit : From a fold's training data, its path at the reported tuning values.
    seconds : A guess at the time of one fit.
    grouped : Whether the standard error is between folds or between rows. By default it is
        between folds unless they average fewer than three rows.
    keep : Whether to keep the held-out predictions.
    seen : Called with each fold and its path, on that fold's thread.
    """
    if grouped is None:
        grouped = split.grouped

    def one(fold: Fold) -> Score:
        path = fit(fold.train)
        if seen:
            seen(fold, path)
        return score(path, fold, split.rows, measure, grouped, keep)

    return summarised(split.map(one, seconds), measure, split.rows)


def score(
    path: Path,
    fold: Fold,
    rows: Rows | None,
    measure: Measure = SQUARED_ERROR,
    grouped: bool = True,
    keep: bool = False,
) -> Score:
    """Try a path on a fold's held-out data."""
    unsolved, at, test = bool(path.unsolved), fold.positions, fold.test
    if test and measure is SQUARED_ERROR and grouped and not keep and _serves(path, fold, rows):
        loss = test.rss(path) / (test.weight or np.nan)
        return Score(loss[None], np.array([test.weight]), unsolved)
    if rows is None or at is None:
        raise PenregError(f"measure={measure.name!r} needs the rows in memory; use 'mse'.")
    eta = path.link(rows.x, rows.offset, at)
    weights = np.ones(len(at)) if rows.weights is None else rows.weights[at]
    total = weights.sum(keepdims=True)
    if measure.score:
        losses, weights = measure.score(rows.y[at], eta, weights)[None], total
    else:
        assert measure.loss
        losses = measure.loss(rows.y[at], eta)
        if grouped:
            losses, weights = (weights @ losses / (total[0] or np.nan))[None], total
    return Score(losses, weights, unsolved, at, eta if keep else None)


def _serves(path: Path, fold: Fold, rows: Rows | None) -> bool:
    """Whether moments give the error both sooner than the rows and with digits to spare."""
    assert fold.test
    nearly_exact = path.deviance.min() < 1e-6 * path.null_deviance
    return rows is None or not (nearly_exact or 2 * fold.test.count < shape(fold.test)[1])


def summarised(scores: list[Score], measure: Measure, rows: Rows | None) -> Validation:
    """The weighted mean and standard error of the scores. Folds without weight are left out."""
    counted = [score for score in scores if score.weights.any()]
    losses = np.concatenate([score.losses for score in counted])
    weights = np.concatenate([score.weights for score in counted])
    between_folds = len(losses) == len(counted)
    known = ~np.isnan(losses) & (weights > 0)[:, None]
    if not known.any():
        raise PenregError(f"No fold gives a value for measure={measure.name!r}.")
    shares = known * weights[:, None]
    filled = np.where(known, losses, 0)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        total = shares.sum(axis=0)
        mean = (shares * filled).sum(axis=0) / total
        # A power of two keeps the squares in range and changes no digit.
        unit = np.ldexp(1.0, np.frexp(mean)[1])
        variance = (shares * ((filled - mean) / unit) ** 2).sum(axis=0) / total
        se = unit * np.sqrt(variance / (known.sum(axis=0) - 1))
    return Validation(
        measure.name,
        measure.label,
        mean,
        se,
        len(counted),
        measure.larger_is_better,
        losses if between_folds else np.array([_fold_mean(score) for score in counted]),
        _held_out(scores, rows),
        any(score.unsolved for score in scores),
    )


def _fold_mean(score: Score) -> Floats:
    return score.weights @ score.losses / score.weights.sum()


def _held_out(scores: list[Score], rows: Rows | None) -> Floats | None:
    if rows is None or scores[0].link is None:
        return None
    held_out = np.full((len(rows.y), *scores[0].link.shape[1:]), np.nan)
    for score in scores:
        held_out[score.positions] = score.link
    return held_out
