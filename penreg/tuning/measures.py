"""Ways to score held-out predictions, as cv.glmnet defines them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.families import BINOMIAL, MULTINOMIAL, POISSON, Family, log_or_zero

#: In held-out deviance no probability is nearer than this to 0 or 1, so one row cannot decide it.
_CLIP = 1e-5


@dataclass(frozen=True)
class Measure:
    """A loss for each row, or a score that only a whole fold has.

    Attributes
    ----------
    loss : From y (n,) and the linear predictor (n, L), each row's loss (n, L).
        For the multinomial family both arguments have a last axis of classes.
    score : From y, the linear predictor and the weights, the fold's score (L,).
    """

    name: str
    label: str
    loss: Callable[[Floats, Floats], Floats] | None = None
    score: Callable[[Floats, Floats, Floats], Floats] | None = None
    larger_is_better: bool = False


def roc(y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The false and true positive rates of one model, from (0, 0), as its threshold falls.

    Tied rows make one step. Without both classes the rates are NaN.
    """
    order = np.argsort(-eta)
    ranked = eta[order]
    last = np.append(ranked[1:] != ranked[:-1], True)
    false, true = (np.append(0, (weights * share)[order].cumsum()[last]) for share in (1 - y, y))
    return false / (false[-1] or np.nan), true / (true[-1] or np.nan)


def area(false: Floats, true: Floats) -> float:
    """The area under a `roc` curve."""
    return float(np.diff(false) @ (true[1:] + true[:-1]) / 2)


def _auc(y: Floats, eta: Floats, weights: Floats) -> Floats:
    curves = (roc(y, model, weights) for model in np.ascontiguousarray(eta.T))
    areas = np.array([area(*curve) for curve in curves])
    # Equal areas must tie exactly, however they were summed, for the simpler model to be chosen.
    return areas.round(14)


def _binomial_deviance(y: Floats, eta: Floats) -> Floats:
    limit = np.log((1 - _CLIP) / _CLIP)
    return BINOMIAL.deviance(y, eta.clip(-limit, limit))


def _multinomial_deviance(y: Floats, eta: Floats) -> Floats:
    logs = np.log(MULTINOMIAL.mean(eta).clip(_CLIP, 1 - _CLIP))
    perfect = (y * log_or_zero(y)).sum(axis=1, keepdims=True)
    return 2 * (perfect - np.einsum("ik,ilk->il", y, logs))


def _binomial_class(y: Floats, eta: Floats) -> Floats:
    return np.abs(y[:, None] - BINOMIAL.classify(eta))


def _multinomial_class(y: Floats, eta: Floats) -> Floats:
    return 1 - np.take_along_axis(y, MULTINOMIAL.classify(eta), axis=1)


def _errors(family: Family) -> tuple[Measure, Measure]:
    """Squared and absolute error of the mean, summed over the classes, even of two."""

    def loss(size: Callable[[Floats], Floats]) -> Callable[[Floats, Floats], Floats]:
        def each_row(y: Floats, eta: Floats) -> Floats:
            sizes = size(y[:, None] - family.mean(eta))
            if family == BINOMIAL:
                return 2 * sizes
            return sizes if y.ndim == 1 else sizes.sum(axis=2)

        return each_row

    return (
        Measure("mse", "Mean squared error", loss(np.square)),
        Measure("mae", "Mean absolute error", loss(np.abs)),
    )


def _by_name(*measures: Measure) -> dict[str, Measure]:
    return {measure.name: measure for measure in measures}


SQUARED_ERROR, _ABSOLUTE_ERROR = _errors(Family())

#: Each family's measures, its default first.
_MEASURES = {
    "gaussian": {"mse": SQUARED_ERROR, "deviance": SQUARED_ERROR, "mae": _ABSOLUTE_ERROR},
    "binomial": _by_name(
        Measure("deviance", "Binomial deviance", _binomial_deviance),
        Measure("class", "Misclassification error", _binomial_class),
        Measure("auc", "Area under the ROC curve", score=_auc, larger_is_better=True),
        *_errors(BINOMIAL),
    ),
    "poisson": _by_name(
        Measure("deviance", "Poisson deviance", POISSON.deviance), *_errors(POISSON)
    ),
    "multinomial": _by_name(
        Measure("deviance", "Multinomial deviance", _multinomial_deviance),
        Measure("class", "Misclassification error", _multinomial_class),
        *_errors(MULTINOMIAL),
    ),
}


def measure_for(family: Family, name: str | None) -> Measure:
    """The named measure, or the family's default."""
    known = _MEASURES[family.name]
    if name is None:
        return next(iter(known.values()))
    return known[checks.one_of(f"For the {family.name} family, measure", name, known)]
