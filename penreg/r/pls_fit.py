"""R's ``pcr`` and ``plsr``, and their result."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError, warn
from penreg.core.work import working
from penreg.formula import FormulaInput
from penreg.models.components import ComponentResults, fit_components
from penreg.models.components.model import ComponentOptions
from penreg.models.training import Training, require_variation
from penreg.r.arguments import r_function, unsupported
from penreg.r.calls import Called, keeps_call
from penreg.r.objects import RFrame, RObject, RSeries
from penreg.r.pls_segments import Segments
from penreg.r.pls_tables import Loadings, by_component, by_model
from penreg.tuning.split import Split

#: For one response these are all the same model, so only the printed name differs.
_PLS_METHODS = {
    "kernelpls": "kernel",
    "widekernelpls": "wide kernel",
    "oscorespls": "orthogonal scores",
}
_ALGORITHMS = _PLS_METHODS | {"svdpc": "singular value decomposition"}


@dataclass(frozen=True, eq=False, repr=False)
class MvrValidation(RObject):
    """The ``validation`` field of a fit. ``segments`` holds positions from 0."""

    method: str
    pred: Any
    PRESS0: float
    PRESS: RSeries
    adj: RSeries
    segments: list[Any]
    ncomp: int


@dataclass(frozen=True, eq=False, repr=False)
class Mvr(Called):
    """The result of `pcr` or `plsr`, with the fields of R's. See `pcr` for the list."""

    method: str
    _result: ComponentResults
    _scaled: bool
    _validation: str
    _env: Mapping[str, Any] | None

    def exact(self) -> ComponentResults:
        """The result of `penreg.pcr` or `penreg.plsr` for the same rows and segments."""
        return self._result.at("min" if self._result.validation else self.ncomp)

    @property
    def ncomp(self) -> int:
        """The number of components fitted."""
        return len(self._result.components)

    @property
    def nobj(self) -> int:
        """The number of rows used."""
        return self._result.nobs

    @property
    def center(self) -> bool:
        """Whether the predictors and the response were centred."""
        return self._result.training.spec.intercept

    @property
    def scale(self) -> RSeries | None:
        """What each predictor was divided by, if they were scaled."""
        return RSeries(self._result.components.divisors, self._names) if self._scaled else None

    @property
    def coefficients(self) -> Any:
        """The slopes on the scaled predictors, for every number of components."""
        return self._coefficients(self._counts, intercept=False, one=False)

    @property
    def scores(self) -> RFrame:
        """The training rows' value on each component."""
        return RFrame(self._signed.scores)

    @property
    def loadings(self) -> Loadings:
        """The regression of the predictors on the scores."""
        return Loadings(self._signed.loadings)

    @property
    def loading_weights(self) -> Loadings | None:
        """For `plsr`, the weights that give each score from the deflated predictors."""
        found = self._result.components
        return Loadings(found.axes, self._names, self._heads) if self._result.partial else None

    @property
    def projection(self) -> RFrame:
        """The weights that give each score from the centred predictors."""
        return RFrame(self._signed.components.projection, self._names, self._heads, copy=True)

    @property
    def Yloadings(self) -> Loadings:
        """The regression of the response on the scores."""
        slopes = self._signed.components.slopes
        return Loadings(slopes[None], [self._response], self._heads, copy=True)

    @property
    def Xmeans(self) -> RSeries:
        """The means of the scaled predictors."""
        found = self._result.components
        return RSeries(found.centre[:-1] * (found.stretch if self._scaled else 1), self._names)

    @property
    def Ymeans(self) -> float:
        """The mean of the response."""
        return float(self._result.components.centre[-1])

    @property
    def Xvar(self) -> RSeries:
        """The predictors' sum of squares that each component explains."""
        return by_component(self._result.components.x_squares)

    @property
    def Xtotvar(self) -> float:
        """The predictors' total sum of squares."""
        return self._result.components.x_total

    @property
    def fitted_values(self) -> Any:
        """The fitted response, for every number of components."""
        return self._by_row(self._fitted[:, 1:])

    @property
    def residuals(self) -> Any:
        """The response less `fitted_values`."""
        return self._by_row(self._y[:, None] - self._fitted[:, 1:])

    @property
    def validation(self) -> MvrValidation | None:
        """The held-out predictions, their sums of squared errors, and the segments."""
        fit, counts = self._result, self._counts
        if fit.validation is None or fit.training.folds is None:
            return None
        plain, adjusted = fit.held_out_errors("validation")
        return MvrValidation(
            self._validation,
            self._by_row(self._held_out[:, 1:]),
            float(plain[0] * self.nobj),
            RSeries(plain[1:] * self.nobj, counts),
            RSeries((plain + fit.training_errors - adjusted)[1:], counts),
            [test.copy() for test in fit.training.folds.tests],
            self.ncomp,
        )

    def _after(self, call: str) -> "Mvr":
        formula = f"formula = {self._result.training.spec.formula},"
        return replace(
            self, call="pls::" + re.sub(r'(?s)formula = ".*?",', lambda _: formula, call)
        )

    def _text(self) -> str:
        report = self._result.report()
        first = f"{report.title}, fitted with the {_ALGORITHMS[self.method]} algorithm."
        return "\n".join(filter(None, [first, report.segments, "Call:", self.call]))

    @property
    def _counts(self) -> list[int]:
        return list(range(1, self.ncomp + 1))

    @property
    def _names(self) -> list[str]:
        return list(self._result.training.spec.names)

    @property
    def _heads(self) -> list[str]:
        return self._result.heads

    @property
    def _response(self) -> str:
        return self._result.training.spec.response

    @property
    def _y(self) -> Floats:
        return self._result.training.rows("The response").y

    @property
    def _fitted(self) -> Floats:
        rows = self._result.training.rows("Fitted values")
        return self._result.solution.link(rows.x, rows.offset)

    @property
    def _held_out(self) -> Floats:
        validation = self._result.validation
        if validation is None or validation.held_out is None:
            raise PenregError('This needs a fit made with validation="CV" or "LOO".')
        return validation.held_out

    @cached_property
    def _signed(self) -> ComponentResults:
        """The fit with the signs that LAPACK gives to R."""
        return self._result if self._result.partial else self._result.with_lapack_signs()

    def _by_row(self, values: Floats, counts: list[int] | None = None, one: bool = False) -> Any:
        design = self._result.training.needed("This")
        rows = design.labels
        return by_model(values, rows, counts or self._counts, self._response, one)

    def _coefficients(self, counts: list[int], intercept: bool, one: bool) -> Any:
        path, names = self._result.solution.select(counts), self._names
        values = path.coefs * self._result.components.divisors[:, None]
        if intercept:
            values, names = np.vstack([path.intercepts, values]), ["(Intercept)", *names]
        return by_model(values, names, counts, self._response, one)


@r_function
@keeps_call
def pcr(
    formula: str,
    ncomp: int | None = None,
    data: Any = None,
    *,
    subset: Any = None,
    method: str = "svdpc",
    scale: bool = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str = "random",
    length_seg: int | None = None,
    env: Mapping[str, Any] | None = None,
) -> Mvr:
    """Principal component regression: R's ``pls::pcr``, for one response.

    Parameters
    ----------
    formula : str
    ncomp : int, optional
        By default, as many components as the rank and the segments allow.
    data : DataFrame or dict
        A matrix can be one entry of a dict, and so one term of the formula.
    subset : positions from 0, mask or str, optional
    method : {"svdpc"}
    scale, center : bool
    validation : {"none", "CV", "LOO"}
    segments : int or list of positions from 0, optional
        For "CV": how many segments, 10 by default, or the rows of each.
    segment_type : {"random", "consecutive", "interleaved"}
    length_seg : int, optional
        The length of a segment, in place of their number.
    env : mapping, optional
        Outside values and functions that the formula may name.

    Returns
    -------
    Mvr
        With ``coefficients``, ``scores``, ``loadings``, ``loading_weights``, ``Yloadings``,
        ``projection``, ``Xmeans``, ``Ymeans``, ``fitted_values``, ``residuals``, ``Xvar``,
        ``Xtotvar``, ``ncomp``, ``nobj``, ``method``, ``center``, ``scale``, ``validation`` and
        ``call``. As in R, coefficients are for the scaled predictors.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import RMSEP, pcr, set_seed
    >>> set_seed(1)
    >>> fit = pcr("Salary ~ .", data=datasets.load("Hitters"), scale=True, validation="CV")
    >>> RMSEP(fit, ncomp=[1, 2, 3])
           (Intercept)  1 comps  2 comps  3 comps
    CV             452    352.5    351.6    352.3
    adjCV          452    352.1    351.2    351.8
    """
    if method != "svdpc":
        raise unsupported("pcr", f'method="{method}"', 'It has "svdpc".')
    plan = Segments(validation, segments, segment_type, length_seg)
    source = FormulaInput(formula, data, subset=subset, env=env)
    return _mvr(source, ncomp, method, scale, center, plan)


@r_function
@keeps_call
def plsr(
    formula: str,
    ncomp: int | None = None,
    data: Any = None,
    *,
    subset: Any = None,
    method: str = "kernelpls",
    scale: bool = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str = "random",
    length_seg: int | None = None,
    env: Mapping[str, Any] | None = None,
) -> Mvr:
    """Partial least squares regression: R's ``pls::plsr``, for one response.

    The arguments and the result are those of `pcr`. `method` is "kernelpls", "widekernelpls" or
    "oscorespls", which all give the same model.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import explvar, plsr
    >>> explvar(plsr("Salary ~ .", 2, datasets.load("Hitters"), scale=True))
      Comp 1   Comp 2
    38.07870 12.95432
    """
    if method not in _PLS_METHODS:
        advice = 'For one response, "kernelpls" gives the same predictions as "simpls".'
        raise unsupported("plsr", f'method="{method}"', advice)
    plan = Segments(validation, segments, segment_type, length_seg)
    source = FormulaInput(formula, data, subset=subset, env=env)
    return _mvr(source, ncomp, method, scale, center, plan)


def _mvr(
    source: FormulaInput, ncomp: Any, method: str, scale: bool, center: bool, plan: Segments
) -> Mvr:
    if source.data is None:
        raise PenregError("Give the data by name, as in R: data=frame, or data={'x': x, 'y': y}.")
    options = ComponentOptions.checked(method != "svdpc", ncomp, scale)
    with working():
        design = source.design()
        require_variation(design)
        # pls takes no notice of a formula's "- 1": centring is what gives it an intercept.
        spec = replace(design.spec, intercept=checks.flag("center", center))
        folds, word = plan.folds(len(design.kept))
        training = Training.of(replace(design, spec=spec), folds)
        fit = fit_components(training, Split(design.rows, folds), options, word, keep=True)
    for note in fit.remarks():
        warn(note)
    return Mvr("", method, fit, options.scale, plan.validation, source.env)
