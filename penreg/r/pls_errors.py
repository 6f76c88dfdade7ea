"""R's estimates of a component regression's error, and the choice that they lead to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import DataError
from penreg.formula import FormulaInput
from penreg.r.arguments import r_function, unsupported
from penreg.r.objects import RFrame, RObject, RSeries
from penreg.r.pls_methods import chosen_counts, predictions
from penreg.r.pls_result import Mvr
from penreg.r.pls_tables import by_component
from penreg.r.state import settings
from penreg.report import rformat
from penreg.report.components import count_label, number_table, table_text
from penreg.tuning.components import one_sigma


@dataclass(frozen=True, eq=False, repr=False)
class MvrVal(RObject):
    """Estimates of error. ``val`` has a row an estimate, and a column a number of components."""

    val: RFrame
    type: str
    comps: list[int]

    def _text(self) -> str:
        values, width = self.val.to_numpy(), settings().width
        rows, heads = list(self.val.index), [count_label(count) for count in self.comps]
        if min(values.shape) > 1:
            return table_text(number_table("", rows, heads, values, 4), width, 2)
        names = None if values.size == 1 else heads if len(rows) == 1 else rows
        return rformat.vector_text(rformat.format_numbers(values, 4), names, width=width, gap=2)


def on_test_set(fit: Mvr, newdata: Any) -> tuple[Floats, Floats]:
    """The response and the predictions, for the complete rows of a test set."""
    source = FormulaInput(f"{fit._response} ~ 1", newdata, env=fit._env)
    kept = source.evaluate(fit._result.training.spec)
    if kept.response is None or kept.response.coded:
        raise DataError(f"The response {fit._response} in newdata must be numbers.")
    values = predictions(fit, newdata)[0][kept.positions]
    complete = ~np.isnan(values[:, 0])
    if not complete.any():
        raise DataError("newdata has no complete row.")
    return kept.response.data.ravel()[complete], values[complete]


def estimates(
    kind: str, fit: Mvr, estimate: Any, newdata: Any, ncomp: Any, intercept: bool
) -> MvrVal:
    """The errors of one `kind`: "MSEP", "RMSEP" or "R2"."""
    result = _require_fit(kind, fit)._result
    errors = {"train": (result.training_errors, result.variance)}
    if result.validation:
        plain, adjusted = result.held_out_errors(kind)
        errors["CV"] = plain, result.variance
        if kind != "R2":
            errors["adjCV"] = adjusted, result.variance
    if newdata is not None:
        y, predicted = on_test_set(fit, newdata)
        errors["test"] = ((y[:, None] - predicted) ** 2).mean(axis=0), y.var() or np.nan
    if estimate is None:
        names = ["test"] if newdata is not None else list(errors)[1:] or ["train"]
    else:
        names = [estimate] if isinstance(estimate, str) else list(estimate)
        names = list(errors) if "all" in names else names
    for name in names:
        checks.one_of(f"For {kind} of this fit and newdata, estimate", name, errors)
    comps = [0] * checks.flag("intercept", intercept) + chosen_counts(fit, ncomp)
    values = np.array([errors[name][0][comps] for name in names])
    if kind == "R2":
        values = 1 - values / np.array([[errors[name][1]] for name in names])
    values = np.sqrt(values) if kind == "RMSEP" else values
    return MvrVal(RFrame(values, names, pd.Index(comps, name="ncomp")), kind, comps)


def _require_fit(function: str, fit: Any) -> Mvr:
    if not isinstance(fit, Mvr):
        advice = "It takes the result of penreg.r's pcr or plsr."
        raise unsupported(function, f"an object of type {type(fit).__name__}", advice)
    return fit


@r_function
def MSEP(
    object: Mvr,
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> MvrVal:
    """The mean squared error of prediction for each number of components: R's ``MSEP``.

    Parameters
    ----------
    object : result of `pcr` or `plsr`
    estimate : {"train", "CV", "adjCV", "test", "all"} or a list of them, optional
        By default "test" if there is `newdata`, or else "CV" and "adjCV", or else "train".
    newdata : DataFrame, optional
        A test set, with its response.
    ncomp : int or list of int, optional
    intercept : bool
        Whether to include the model with no components.

    Returns
    -------
    MvrVal
        ``val.loc["CV"].idxmin()`` is the number of components with the least error.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import MSEP, pcr
    >>> MSEP(pcr("sat ~ expend + frac", data=datasets.load("SAT"), validation="LOO"), "CV")
    (Intercept)      1 comps      2 comps
           5712         1273         1120
    """
    return estimates("MSEP", object, estimate, newdata, ncomp, intercept)


@r_function
def RMSEP(
    object: Mvr,
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> MvrVal:
    """The square root of `MSEP`, with the same arguments: R's ``RMSEP``.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import RMSEP, pcr
    >>> fit = pcr("sat ~ expend + frac", data=datasets.load("SAT"), validation="LOO")
    >>> int(RMSEP(fit).val.loc["CV"].idxmin())
    2
    """
    return estimates("RMSEP", object, estimate, newdata, ncomp, intercept)


@r_function
def R2(
    object: Mvr,
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> MvrVal:
    """One less the error as a share of the variance: R's ``R2``. See `MSEP`; there is no "adjCV".

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import R2, pcr
    >>> R2(pcr("sat ~ expend + frac", data=datasets.load("SAT")))
    (Intercept)      1 comps      2 comps
         0.0000       0.7866       0.8195
    """
    return estimates("R2", object, estimate, newdata, ncomp, intercept)


@r_function
def explvar(object: Mvr) -> RSeries:
    """The percentage of the predictors' variance in each component: R's ``explvar``.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import explvar, pcr
    >>> explvar(pcr("Salary ~ .", 3, datasets.load("Hitters"), scale=True))
      Comp 1   Comp 2   Comp 3
    38.31424 21.84108 10.68636
    """
    found = _require_fit("explvar", object)._result.components
    return by_component(100 * found.x_squares / found.x_total)


@r_function
def selectNcomp(
    object: Mvr, method: str = "randomization", *, ncomp: int | None = None, plot: bool = False
) -> int:
    """The fewest components within one standard error of the best: R's ``selectNcomp``.

    Parameters
    ----------
    object : result of `pcr` or `plsr`, with validation
    method : {"onesigma"}
        It must be given, since R's default, "randomization", is not supported.
    ncomp : int, optional
        The most components to consider.
    plot : bool
        Whether to draw the errors and the choice.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import plsr, selectNcomp
    >>> fit = plsr("Salary ~ .", data=datasets.load("Hitters"), scale=True, validation="LOO")
    >>> selectNcomp(fit, "onesigma")
    1
    """
    fit = _require_fit("selectNcomp", object)
    if method != "onesigma":
        raise unsupported("selectNcomp", f'method="{method}"', 'Pass method="onesigma".')
    last = fit.ncomp if ncomp is None else checks.count("ncomp", ncomp, 1, fit.ncomp)
    chosen, errors, sigmas = one_sigma(fit._y, fit._held_out[:, 1 : last + 1])
    if checks.flag("plot", plot):
        from penreg.report import plots

        marks = {"Abs. minimum": float(errors.argmin()), "Selection": chosen}
        labels = {"xlabel": "Number of components", "ylabel": "RMSEP"}
        plots.curve(plots.axes(), np.arange(last + 1), errors, sigmas, marks=marks, **labels)
    return chosen
