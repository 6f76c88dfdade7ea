"""What R's generics do with the result of `pcr` or `plsr`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import DataError
from penreg.core.spec import DesignSpec
from penreg.formula import new_rows
from penreg.models.components.scores import counts
from penreg.r.generics import coef, fitted, method, predict, resid, summary
from penreg.r.objects import RFrame, RObject
from penreg.r.pls_result import Mvr
from penreg.r.pls_tables import by_model
from penreg.r.state import settings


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
    chosen = chosen_counts(fit, ncomp)
    if checks.one_of("type", type, ("response", "scores")) == "scores":
        signed = fit._signed
        scores = (
            signed.scores if newdata is None else signed.scores_by(_spec(fit, newdata), newdata)
        )
        return RFrame(scores.iloc[:, [count - 1 for count in chosen]])
    if newdata is None:
        return fit._by_row(fit._fitted[:, chosen], chosen, len(chosen) == 1)
    values, index = predictions(fit, newdata)
    return by_model(values[:, chosen], index, chosen, fit._response, len(chosen) == 1)


def chosen_counts(fit: Mvr, ncomp: Any) -> list[int]:
    """The numbers of components that `ncomp` names; by default, all."""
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


def predictions(fit: Mvr, newdata: Any) -> tuple[Floats, pd.Index]:
    """Each new row's prediction from 0 components upward, and the rows' labels."""
    new = new_rows(_spec(fit, newdata), newdata)
    values = np.full((len(new.index), fit.ncomp + 1), np.nan)
    values[new.complete] = fit._result.solution.link(new.x, new.offset)
    return values, new.index
