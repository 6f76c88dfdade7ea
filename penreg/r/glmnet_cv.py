"""R's ``cv.glmnet``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.errors import PenregError, warn
from penreg.core.moments import Data, shape
from penreg.core.path import Path
from penreg.core.responses import check_folds
from penreg.core.validation import Validation
from penreg.core.work import working
from penreg.r.arguments import r_function
from penreg.r.calls import keeps_call
from penreg.r.glmnet_cv_result import CvGlmnet, cv_result
from penreg.r.glmnet_fit import PARAMETERS, Glmnet, passes_on
from penreg.r.glmnet_setup import Paths, Setup
from penreg.r.state import stream
from penreg.tuning.folds import Folds
from penreg.tuning.measures import Measure, measure_for
from penreg.tuning.relax import GAMMAS, by_gamma
from penreg.tuning.split import GROUPED_ROWS, Split
from penreg.tuning.validate import Score, cross_validate, summarised

_DEFAULTS = {name: p.default for name, p in PARAMETERS.items()}
_MEASURE_NAMES = {
    "mse": "Mean-Squared Error",
    "mae": "Mean Absolute Error",
    "class": "Misclassification Error",
    "auc": "AUC",
}


@r_function
@keeps_call
@passes_on(PARAMETERS)
def cv_glmnet(
    x: Any,
    y: Any,
    weights: Any = None,
    offset: Any = None,
    lambda_: Any = None,
    type_measure: str = "default",
    nfolds: int = 10,
    foldid: Any = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool = False,
    gamma: Sequence[float] = GAMMAS,
    relax: bool = False,
    trace_it: int = 0,
    control: Mapping[str, Any] | None = None,
    **more: Any,
) -> CvGlmnet:
    """R's ``cv.glmnet``: a `glmnet` path and its cross-validation, with R's folds and digits.

    Parameters
    ----------
    x, y, weights, offset, lambda_, relax, trace_it, control
        As for `glmnet`.
    type_measure : {"default", "mse", "mae", "deviance", "class", "auc"}
    nfolds : int
        At least 3. The folds are drawn from the stream that `set_seed` starts.
    foldid : array_like, optional
        Each row's fold, under any labels. Nothing is then drawn.
    alignment : {"lambda", "fraction"}
        Each fold has its own default grid. Its models are matched to the reported ones by
        interpolating in lambda, or by position.
    grouped : bool
        Whether the standard error is between folds or between rows.
    keep : bool
        Whether to keep the held-out linear predictors and the folds.
    parallel : bool
        Folds run on every core whatever this says.
    gamma : array_like
        With `relax`, the shares of the penalised fit to try.
    **more
        Any other argument of `glmnet`, such as `family` and `alpha`.

    Returns
    -------
    CvGlmnet
        With ``lambda_``, ``cvm``, ``cvsd``, ``cvup``, ``cvlo``, ``nzero``, ``name``,
        ``glmnet_fit``, ``lambda_min``, ``lambda_1se``, ``index`` (their positions, from 0) and
        ``call``; where asked for, ``fit_preval``, ``foldid`` and ``relaxed``. `coef`, `predict`
        and `plot` take it.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import cv_glmnet, set_seed
    >>> sat = datasets.load("SAT")
    >>> set_seed(1)
    >>> cv = cv_glmnet(sat[["expend", "ratio", "frac"]], sat.sat)
    >>> round(cv.lambda_min, 3), round(cv["lambda.1se"], 3)
    (0.432, 12.312)
    """
    shared = {name: value for name, value in locals().items() if name in _DEFAULTS}
    checks.flag("parallel", parallel)
    grouped, keep = checks.flag("grouped", grouped), checks.flag("keep", keep)
    setup = Setup.of(_DEFAULTS | shared | more)
    if setup.grid.values is not None and len(setup.grid.values) < 2:
        raise PenregError("cv_glmnet needs more than one value of lambda_ to choose from.")
    by_position = _by_position(alignment, setup)
    if gamma is not GAMMAS and not setup.relax:
        raise PenregError("gamma is only for a fit with relax=True.")
    tried = sorted({checks.number("gamma", value, 0, 1) for value in np.ravel(gamma).tolist()})
    if not tried:
        raise PenregError("gamma has no values.")
    gammas = sorted({*tried, 1.0}) if setup.relax else [1.0]
    measure = measure_for(setup.family, None if type_measure == "default" else type_measure)
    folds = _folds(setup, nfolds, foldid)
    measure, grouped = _within_reach(setup, folds, measure, grouped)
    with working():
        fit, validation = _validate(setup, folds, measure, gammas, by_position, grouped, keep)
    setup.draw(1 + len(folds))
    if validation.unsolved:
        warn(
            "The path of a fold ended early, at maxit or pmax; its last model stands in after that."
        )
    name = _MEASURE_NAMES.get(measure.name, measure.label.title())
    if (type_measure, measure.name) == ("deviance", "mse"):
        name = "Mean-squared Error"
    validations = dict(zip(gammas, by_gamma(validation, len(gammas)), strict=True))
    return cv_result(fit, validations, tried, name, folds, measure)


def _by_position(alignment: str, setup: Setup) -> bool:
    if checks.one_of("alignment", alignment, ("lambda", "fraction")) == "lambda":
        return False
    if setup.grid.values is not None:
        warn('alignment="fraction" is ignored, since every fold uses the lambdas that were given.')
    return setup.grid.values is None


def _folds(setup: Setup, nfolds: int, foldid: Any) -> Folds:
    design, n = setup.design, len(setup.rows.y)
    if foldid is None:
        folds = Folds.drawn(n, checks.count("nfolds", nfolds, 3), stream())
    else:
        folds = Folds.from_labels(setup.source.per_row(foldid, "foldid", design))
    if len(folds) < 3:
        raise PenregError(f"cv_glmnet needs at least 3 folds, not {len(folds)}.")
    weighted = [
        name for name, at in zip(folds.names, folds.tests, strict=True) if setup.rows.w[at].any()
    ]
    if len(weighted) < 2:
        raise PenregError(
            f"Fold {weighted[0]} holds all the weight, which leaves none to train on."
        )
    check_folds(design, setup.family, folds.named_trains(n))
    return folds


def _within_reach(
    setup: Setup, folds: Folds, measure: Measure, grouped: bool
) -> tuple[Measure, bool]:
    """What R does instead when the folds are too small for what was asked."""
    size = len(setup.rows.y) / len(folds)
    if measure.name == "auc" and size < 10:
        warn('type_measure="auc" needs 10 rows a fold, so the deviance is used. Try fewer folds.')
        measure = measure_for(setup.family, None)
    if grouped and size < GROUPED_ROWS:
        warn("grouped=False is used, since there are fewer than 3 rows a fold.")
    return measure, grouped and size >= GROUPED_ROWS


def _validate(
    setup: Setup,
    folds: Folds,
    measure: Measure,
    gammas: list[float],
    by_position: bool,
    grouped: bool,
    keep: bool,
) -> tuple[Glmnet, Validation]:
    """The reported fit, and the validation of its lambdas for one gamma after another."""
    from penreg.solvers.descent.path import by_column, wants_moments

    if wants_moments(setup.rows, setup.family, setup.rule):
        split = Split(setup.rows, folds).by_moments()
    else:
        split = Split(by_column(setup.rows), folds)
    whole = setup.fit(split.whole)
    reported = whole.penalized.tuning

    def aligned(path: Path) -> Path:
        if by_position:
            held = path.select(np.arange(len(reported)).clip(max=len(path) - 1))
            return replace(held, tuning=reported)
        return path.interpolated(reported)

    def fit(data: Data) -> Path:
        paths = setup.solve(data)
        relaxed = aligned(paths.refits) if setup.relax else None
        return Paths(aligned(paths.penalized), relaxed).blended(*gammas)

    seconds = setup.seconds(split.whole)
    validation = cross_validate(
        split, fit, _on_probabilities(measure, setup), seconds=seconds, grouped=grouped, keep=keep
    )
    validation = _weighed_as_in_r(validation, setup, folds, measure, grouped)
    return Glmnet("", setup, whole), validation


def _on_probabilities(measure: Measure, setup: Setup) -> Measure:
    """R ranks probabilities, which tie where ridge's first slopes of 1e-37 would not."""
    if (ranked := measure.score) is None:
        return measure
    return replace(measure, score=lambda y, eta, w: ranked(y, setup.family.mean(eta), w))


def _weighed_as_in_r(
    validation: Validation, setup: Setup, folds: Folds, measure: Measure, grouped: bool
) -> Validation:
    """The two places where R counts rows otherwise than penreg does."""
    if measure.score and setup.design.rows.y.ndim == 2:
        # A fold's AUC is weighed by its rows, however many trials each of them holds.
        assert validation.losses is not None
        sizes = [setup.design.rows.w[at].sum() for at in folds.tests if setup.rows.w[at].any()]
        again = summarised([Score(validation.losses, np.array(sizes), False)], measure, None)
        return replace(validation, mean=again.mean, se=again.se)
    if measure.loss and not grouped:
        # Rows of weight zero are among those that the standard error averages.
        share = (shape(setup.rows)[0] - 1) / (len(setup.rows.y) - 1)
        return replace(validation, se=validation.se * np.sqrt(share))
    return validation
