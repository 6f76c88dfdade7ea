"""The result of `pcr` and `plsr`, with the fields of R's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.errors import PenregError
from penreg.models.components import ComponentResults
from penreg.r.calls import Called
from penreg.r.objects import RFrame, RObject, RSeries
from penreg.r.pls_tables import Loadings, by_component, by_model

#: For one response these are all the same model, so only the printed name differs.
PLS_METHODS = {
    "kernelpls": "kernel",
    "widekernelpls": "wide kernel",
    "oscorespls": "orthogonal scores",
}


_ALGORITHMS = PLS_METHODS | {"svdpc": "singular value decomposition"}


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
