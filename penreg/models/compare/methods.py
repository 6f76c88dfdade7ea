"""The methods that `compare` can try, each as a way from training rows to one chosen model."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.errors import PenregError, listing
from penreg.core.moments import shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.models.components import PCR, PLSR, fit_components, pcr, plsr
from penreg.models.lm import fit_linear, lm
from penreg.models.penalized import ElasticNet, Lasso, Ridge, elastic_net, fitting, lasso, ridge
from penreg.models.penalized.problem import Problem
from penreg.models.subset import BestSubset, best_subset
from penreg.models.subset.fitting import fit_subsets
from penreg.models.training import Training
from penreg.tuning.split import Split

#: The name of the row that every comparison has.
MEAN = "mean"
#: With more columns than this, subsets are searched forward unless the caller names a method.
MOST_EXHAUSTIVE = 30
#: Such a search stops at this size, unless the caller gives one.
MOST_FORWARD = 100
#: Keywords that must be the same for every method, and so belong to `compare` itself.
_SHARED = ("weights", "offset", "subset", "env", "cv", "seed", "n_jobs", "progress")


@dataclass(frozen=True, eq=False)
class Trial:
    """One outer fold's training rows, with the inner folds that tune every method on them."""

    training: Training
    split: Split
    choice: str
    seed: int


@dataclass(frozen=True, eq=False)
class Method:
    """One row of a comparison.

    Attributes
    ----------
    fit : The chosen model, as a path of one.
    unit : What the model's size counts.
    note : What `compare` decided on the caller's behalf.
    """

    fit: Callable[[Trial], Path]
    unit: str = "columns"
    note: str = ""


def mean_model(rows: Rows) -> Path:
    """The model without predictors."""
    mean, none = np.average(rows.target, weights=rows.weights), np.zeros(1)
    columns = np.arange(0)
    return Path(none, np.array([mean]), columns, np.zeros((0, 1)), rows.x.shape[1], none, 0, none)


def _least_squares(options: dict[str, Any], n: int, p: int) -> Method:
    def fit(trial: Trial) -> Path:
        rows = trial.training.tally.used
        if p + trial.training.spec.intercept > rows:
            raise PenregError(
                f"{p:,} columns are too many for {rows:,} training rows: least squares has no "
                "unique answer."
            )
        return fit_linear(trial.training, trial.split.whole).solution

    return Method(fit)


def _subsets(options: dict[str, Any], n: int, p: int) -> Method:
    note = ""
    if "method" not in options and (p > MOST_EXHAUSTIVE or p >= n):
        options = {"method": "forward", "max_size": MOST_FORWARD, **options}
        most = options["max_size"]
        note = "Forward search" + (f", up to {most} columns." if most and most < min(n, p) else ".")
    checked = BestSubset(None, None, **options).options

    def fit(trial: Trial) -> Path:
        found = fit_subsets(trial.training, trial.split, checked, trial.seed)
        return found.at(trial.choice).chosen

    return Method(fit, note=note)


def _penalized(model: type, options: dict[str, Any], n: int, p: int) -> Method:
    if options.get("family", "gaussian") != "gaussian":
        raise PenregError("compare() scores squared error, so the family must be 'gaussian'.")
    note = ""
    if model is Ridge and p > n and not {"lam", "lambda_min_ratio"} & options.keys():
        # The default grid for wide data often ends long before ridge's least error.
        options, note = {"lambda_min_ratio": 1e-4, **options}, "lambda_min_ratio=1e-4."
    checked = model(None, None, **options).options

    def fit(trial: Trial) -> Path:
        training, split = trial.training, trial.split
        penalties = checked.penalties(training.spec)
        problems = [Problem(checked.family, each, checked.gammas) for each in penalties]
        if checked.single:
            training, split = replace(training, folds=None), Split(split.rows)
        found = fitting.fit(training, split, problems, checked.grid, checked.measure)
        return replace((found if checked.single else found.at(trial.choice)).chosen, df=None)

    return Method(fit, note=note)


def _components(model: type, options: dict[str, Any], n: int, p: int) -> Method:
    # The other methods do not depend on the columns' units, so by default these should not.
    checked = model(None, None, **{"scale": True} | options).options

    def fit(trial: Trial) -> Path:
        return fit_components(trial.training, trial.split, checked).at(trial.choice).chosen

    return Method(fit, "components", "" if "scale" in options else "Columns scaled.")


_BUILDERS: dict[Callable[..., Any], Callable[[dict[str, Any], int, int], Method]] = {
    lm: _least_squares,
    best_subset: _subsets,
    ridge: partial(_penalized, Ridge),
    lasso: partial(_penalized, Lasso),
    elastic_net: partial(_penalized, ElasticNet),
    pcr: partial(_components, PCR),
    plsr: partial(_components, PLSR),
}
_BY_NAME = {function.__name__: function for function in _BUILDERS}


def chosen_methods(models: Any, rows: Rows, n_train: int) -> dict[str, Method]:
    """By label, the mean and then `models`. `n_train` is the size of the least training set."""
    if models is None:
        models = list(_BY_NAME)
    elif isinstance(models, str) or not np.iterable(models):
        models = [models]
    entries = models.items() if isinstance(models, Mapping) else [(None, m) for m in models]
    found = {MEAN: Method(lambda trial: mean_model(trial.training.rows("compare")))}
    for label, model in entries:
        function, options = _read(model)
        label = function.__name__ if label is None else str(label)
        if label in found:
            raise PenregError(
                f"Two rows of the comparison would be called {label!r}. To name them yourself, "
                "give models as a dict."
            )
        found[label] = _BUILDERS[function](options, n_train, shape(rows)[1])
    if len(found) == 1:
        raise PenregError(f"models is empty. Name some of {listing(_BY_NAME)}.")
    return found


def _read(model: Any) -> tuple[Callable[..., Any], dict[str, Any]]:
    """One of penreg's functions, and the keywords that came with it."""
    if isinstance(model, str):
        return _BY_NAME[checks.one_of("Each name in models", model, _BY_NAME)], {}
    bound = isinstance(model, partial) and not model.args
    function, options = (model.func, dict(model.keywords)) if bound else (model, {})
    if not any(function is known for known in _BUILDERS):
        raise PenregError(
            f"models cannot hold {model!r:.60}. Give {listing(_BY_NAME)}: by name, as penreg's "
            "function, or with keywords, as in functools.partial(lasso, relax=True)."
        )
    for keyword in options:
        if keyword in _SHARED:
            raise PenregError(f"Give {keyword} to compare() itself: every method must share it.")
        if keyword not in inspect.signature(function).parameters:
            # The function's own refusal knows other tools' spellings.
            function(**{keyword: None})
    return function, options
