"""R's ``lm``, its result, and what the generics do with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.errors import PenregError
from penreg.core.work import working
from penreg.formula import Expansion, FormulaInput
from penreg.formula.selection import row_notes
from penreg.models.lm import LinearResults, fit_linear
from penreg.models.training import Training, require_variation
from penreg.r.arguments import abbreviated, r_function, unsupported
from penreg.r.calls import Called, deparsed, keeps_call
from penreg.r.containers import RList
from penreg.r.generics import coef, fitted, method, plot, predict, resid
from penreg.r.objects import RFrame, RSeries
from penreg.r.state import settings
from penreg.report import rformat

#: What ``which`` numbers in R's ``plot.lm``.
_PLOTS = {1: "residuals", 2: "qq", 3: "scale", 5: "leverage"}


@dataclass(frozen=True, eq=False, repr=False)
class Lm(Called):
    """The result of `lm` or `step`, with the fields of R's. See `lm` for the list."""

    _result: LinearResults
    _source: FormulaInput
    _terms: Expansion
    #: For a result of `step`, the table of moves.
    anova: RFrame | None = None

    def exact(self) -> LinearResults:
        """The result of `penreg.lm` or `penreg.step`, which leaves out rows of weight zero."""
        fit, design = self._result, self._result.training.needed("exact()")
        used = np.flatnonzero(design.rows.w)
        tally = replace(design.tally, used=len(used), weightless=len(design.kept) - len(used))
        rows, kept = design.rows.take(used), design.kept[used]
        design = replace(design, rows=rows, kept=kept, tally=tally, notes=row_notes(tally))
        return replace(fit, training=Training.of(design))

    @property
    def coefficients(self) -> RSeries:
        """NaN for a column that depends on those to its left."""
        return RSeries(self._result.params)

    coef = coefficients

    @property
    def residuals(self) -> RSeries:
        """The response less `fitted_values`."""
        return RSeries(self._result.resid)

    @property
    def fitted_values(self) -> RSeries:
        """The fitted response for each complete row."""
        return RSeries(self._result.fittedvalues)

    @property
    def rank(self) -> int:
        """The number of coefficients estimated."""
        return self._result.nobs - self.df_residual

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self._result.df_resid

    @property
    def formula(self) -> str:
        """R's ``formula(fit)``, in which ``.`` is spelt out."""
        return self._terms.written_out() if self._terms.dotted else self._terms.formula

    def _after(self, call: str) -> "Lm":
        """The call shows this fit's own formula, unquoted."""
        rest = call.partition("data = ")[2]
        return replace(self, call=f"lm(formula = {self._result.formula}, data = {rest}")

    def _heading(self) -> str:
        return f"\nCall:\n{deparsed(self.call)}\n\n"

    def _text(self) -> str:
        values, now = self._result.params, settings()
        if not len(values):
            return f"{self._heading()}No coefficients\n"
        cells = rformat.format_numbers(values, now.brief)
        table = rformat.vector_text(cells, values.index, width=now.width, gap=2)
        return f"{self._heading()}Coefficients:\n{table}\n"


def linear(function: str, fit: Any) -> LinearResults:
    """The result inside `fit`, which must come from `lm` or `step`."""
    if not isinstance(fit, Lm):
        what = f"an object of type {type(fit).__name__}"
        raise unsupported(function, what, "It takes a result of penreg.r's lm or step.")
    return fit._result


@r_function
@keeps_call
def lm(
    formula: str,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    *,
    offset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> Lm:
    """Least squares: R's ``lm``.

    Parameters
    ----------
    formula : str
    data : DataFrame or dict
        A matrix can be one entry of a dict, and so one term of the formula.
    subset : positions from 0, mask or str, optional
    weights, offset : str, Series or array, optional
    env : dict, optional
        Outside values and functions that the formula names.

    Returns
    -------
    Lm
        It has ``coefficients``, ``residuals``, ``fitted_values``, ``rank``, ``df_residual``,
        ``formula`` and ``call``. `summary`, `coef`, `predict`, `fitted`, `resid` and `plot`
        take it.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import lm
    >>> lm("sat ~ expend + frac", data=datasets.load("SAT"))
    <BLANKLINE>
    Call:
    lm(formula = sat ~ expend + frac, data = data)
    <BLANKLINE>
    Coefficients:
    (Intercept)       expend         frac
        993.832       12.287       -2.851
    <BLANKLINE>
    """
    if data is None:
        raise PenregError("lm() needs data: a frame, or a dict such as {'x': x, 'y': y}.")
    source = FormulaInput(formula, data, weights, offset, subset, env)
    with working():
        design = source.design(keep_weightless=True)
        require_variation(design)
        return Lm("", fit_linear(Training.of(design), design.rows), source, source.expansion())


@method(coef, Lm)
def _coef(fit: Lm, complete: bool = True) -> RSeries:
    return fit.coefficients if checks.flag("complete", complete) else fit.coefficients.dropna()


@method(fitted, Lm)
def _fitted(fit: Lm) -> RSeries:
    return fit.fitted_values


@method(resid, Lm)
def _resid(fit: Lm, type: str = "working") -> RSeries:
    checks.one_of("type", type, ("working", "response", "deviance", "pearson"))
    weighted = type in ("deviance", "pearson")
    scale = np.sqrt(fit._result.training.rows("resid()").w) if weighted else 1
    return RSeries(fit._result.resid * scale)


@method(predict, Lm)
def _predict(
    fit: Lm,
    newdata: Any = None,
    se_fit: bool = False,
    *,
    interval: str = "none",
    level: float = 0.95,
    type: str = "response",
    weights: Any = None,
    offset: Any = None,
) -> Any:
    if type != "response":
        raise unsupported("predict", f"type={type!r} for a linear model")
    result, kind = (
        fit._result,
        abbreviated("interval", interval, ("none", "confidence", "prediction")),
    )
    shown = None if kind == "none" else kind
    values = result.predict(newdata, interval=shown, level=level, weights=weights, offset=offset)
    rows = result.training.needed("predict()").kept if newdata is None else slice(None)
    values = (RFrame if isinstance(values, pd.DataFrame) else RSeries)(values.iloc[rows])
    if not checks.flag("se_fit", se_fit):
        return values
    errors = result.mean_errors(newdata, offset)[rows]
    fields = {"fit": values, "se.fit": RSeries(errors, values.index), "df": fit.df_residual}
    return RList(fields | {"residual.scale": result.scale**0.5})


@method(plot, Lm)
def _plot(fit: Lm, which: Any = (1, 2, 3, 5), *, ax: Any = None) -> Any:
    numbers = np.ravel(which).tolist()
    if not numbers or not all(number in _PLOTS for number in numbers):
        raise unsupported("plot", f"which={which!r}", "It draws R's plots 1, 2, 3 and 5.")
    return fit._result.panels([_PLOTS[number] for number in numbers], ax)
