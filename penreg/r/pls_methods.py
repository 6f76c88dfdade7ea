"""What R's pls package does with a fit: summaries, predictions and estimates of error."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import DataError
from penreg.core.spec import DesignSpec
from penreg.formula import FormulaInput, new_rows
from penreg.models.components.scores import counts
from penreg.r.arguments import r_function, unsupported
from penreg.r.generics import coef, fitted, method, predict, resid, summary
from penreg.r.objects import RFrame, RObject, RSeries
from penreg.r.pls_fit import Mvr
from penreg.r.pls_tables import by_component, by_model
from penreg.r.state import settings
from penreg.report import rformat
from penreg.report.components import count_label, number_table, table_text
from penreg.tuning.components import one_sigma


@dataclass(frozen=True, eq=False, repr=False)
class MvrSummary(RObject):
    """What ``summary`` prints for a fit. In R it has no fields."""

    _fit: Mvr
    _what: str
    _digits: int
    _gap: int

    def _text(self) -> str:
        report = replace(self._fit._result.report(), method=self._fit.method)
        return report.summary(settings().width, self._digits, self._gap, self._what).as_text()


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


@method(summary, Mvr)
def _summary(fit: Mvr, what: str = "all", digits: int = 4, print_gap: int = 2) -> MvrSummary:
    checks.one_of("what", what, ("all", "validation", "training"))
    gap = checks.count("print_gap", print_gap, 0, 1024)
    return MvrSummary(fit, what, checks.count("digits", digits, 1, 22), gap)


@method(coef, Mvr)
def _coef(fit: Mvr, ncomp: Any = None, *, intercept: bool = False) -> Any:
    chosen = counts("ncomp", fit.ncomp if ncomp is None else ncomp, 1, fit.ncomp)
    return fit._coefficients(chosen, checks.flag("intercept", intercept), len(chosen) == 1)


@method(fitted, Mvr)
def _fitted(fit: Mvr) -> Any:
    return fit.fitted_values


@method(resid, Mvr)
def _resid(fit: Mvr) -> Any:
    return fit.residuals


@method(predict, Mvr)
def _predict(fit: Mvr, newdata: Any = None, ncomp: Any = None, *, type: str = "response") -> Any:
    chosen = _chosen(fit, ncomp)
    if checks.one_of("type", type, ("response", "scores")) == "scores":
        signed = fit._signed
        scores = (
            signed.scores if newdata is None else signed.scores_by(_spec(fit, newdata), newdata)
        )
        return RFrame(scores.iloc[:, [count - 1 for count in chosen]])
    if newdata is None:
        return fit._by_row(fit._fitted[:, chosen], chosen, len(chosen) == 1)
    values, index = _predicted(fit, newdata)
    return by_model(values[:, chosen], index, chosen, fit._response, len(chosen) == 1)


def _chosen(fit: Mvr, ncomp: Any) -> list[int]:
    return fit._counts if ncomp is None else counts("ncomp", ncomp, 1, fit.ncomp)


def _spec(fit: Mvr, newdata: Any) -> DesignSpec:
    """R takes a matrix to be rows of the model matrix. Here a frame of its columns is one too."""
    spec, named = fit._result.training.spec, True
    if isinstance(newdata, pd.DataFrame):
        given = set(map(str, newdata.columns))
        read = {column.name: column for column in spec.columns}
        matrix = read.get(spec.terms[0].label)
        if matrix and matrix.width == len(spec.names) and matrix.name not in given:
            spec = replace(spec, names=matrix.names or spec.names)
            named = bool(matrix.names)
        elif given.issuperset(read) or not given.issuperset(spec.names):
            return spec
    elif not isinstance(newdata, np.ndarray):
        return spec
    if spec.offsets:
        raise DataError("This fit has an offset, so newdata must hold the formula's variables.")
    return replace(spec, formula=None, named=named)


def _predicted(fit: Mvr, newdata: Any) -> tuple[Floats, pd.Index]:
    """Each new row's prediction from 0 components upward, and the rows' labels."""
    new = new_rows(_spec(fit, newdata), newdata)
    values = np.full((len(new.index), fit.ncomp + 1), np.nan)
    values[new.complete] = fit._result.solution.link(new.x, new.offset)
    return values, new.index


def on_test_set(fit: Mvr, newdata: Any) -> tuple[Floats, Floats]:
    """The response and the predictions, for the complete rows of a test set."""
    source = FormulaInput(f"{fit._response} ~ 1", newdata, env=fit._env)
    kept = source.evaluate(fit._result.training.spec)
    if kept.response is None or kept.response.coded:
        raise DataError(f"The response {fit._response} in newdata must be numbers.")
    values = _predicted(fit, newdata)[0][kept.positions]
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
    comps = [0] * checks.flag("intercept", intercept) + _chosen(fit, ncomp)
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
