"""R's ``summary`` of a linear model."""

from dataclasses import dataclass

import numpy as np

from penreg.core.errors import warn
from penreg.r.generics import coef, method, summary
from penreg.r.lm_fit import Lm
from penreg.r.objects import RFrame, RObject, RSeries
from penreg.r.state import settings
from penreg.report import rformat


@dataclass(frozen=True, eq=False, repr=False)
class LmSummary(RObject):
    """The fields of R's ``summary.lm``. ``coef`` is short for ``coefficients``, as in R."""

    _fit: Lm

    @property
    def call(self) -> str:
        """The call that made the fit."""
        return self._fit.call

    @property
    def coefficients(self) -> RFrame:
        """A row for each coefficient that could be estimated."""
        return self._table[~self.aliased.to_numpy()]

    coef = coefficients

    @property
    def aliased(self) -> RSeries:
        """Which coefficients could not be estimated."""
        return self._fit.coefficients.isna()

    @property
    def residuals(self) -> RSeries:
        """Each residual times the square root of its weight."""
        fit = self._fit._result
        design = fit.training.needed("residuals")
        return RSeries(fit.weighted_residuals(), design.labels)

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return float(self._fit._result.scale**0.5)

    @property
    def df(self) -> RSeries:
        """The rank, the residual degrees of freedom, and the number of coefficients."""
        return RSeries([self._fit.rank, self._fit.df_residual, len(self.aliased)])

    @property
    def r_squared(self) -> float:
        """R²."""
        return self._fit._result.rsquared

    @property
    def adj_r_squared(self) -> float:
        """Adjusted R²."""
        return self._fit._result.rsquared_adj

    @property
    def fstatistic(self) -> RSeries | None:
        """F and its degrees of freedom; None for a model without slopes."""
        fit = self._fit._result
        values = [fit.fvalue, fit.df_model, fit.df_resid]
        return RSeries(values, ["value", "numdf", "dendf"]) if fit.df_model else None

    @property
    def cov_unscaled(self) -> RFrame:
        """The inverse of the weighted cross-products."""
        known = ~self.aliased.to_numpy()
        root, names = self._fit._result.covariance_root[known], self.aliased.index[known]
        return RFrame(root @ root.T, names, names)

    @property
    def _table(self) -> RFrame:
        fit = self._fit._result
        values = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues])
        return RFrame(values, fit.params.index, ["Estimate", "Std. Error", "t value", "Pr(>|t|)"])

    def _text(self) -> str:
        parts = self._residual_text(), self._coefficient_text(), self._closing_text()
        return self._fit._heading() + "\n\n".join(parts) + "\n"

    def _residual_text(self) -> str:
        fit, values, now = self._fit._result, self.residuals, settings()
        title = "Weighted " * bool(np.ptp(fit.training.rows("Residuals").w)) + "Residuals:\n"
        if not fit.df_resid:
            return f"{title}ALL {fit.nobs} residuals are 0: no residual degrees of freedom!"
        if fit.df_resid > 5:
            quartiles = rformat.zapsmall(np.quantile(values, np.arange(5) / 4), now.brief + 1)
            values = RSeries(quartiles, ["Min", "1Q", "Median", "3Q", "Max"])
        cells = rformat.format_numbers(values, now.brief)
        return title + rformat.vector_text(cells, values.index, width=now.width)

    def _coefficient_text(self) -> str:
        table, now = self._table, settings()
        if not len(table):
            return "No Coefficients"
        lost = len(table) - self._fit.rank
        title = "Coefficients:" + f" ({lost} not defined because of singularities)" * bool(lost)
        absent = "NA" if self._fit.df_residual else "NaN"
        return f"{title}\n{rformat.coefmat_text(table, now.brief, width=now.width, na=absent)}"

    def _closing_text(self) -> str:
        fit, digits = self._fit._result, settings().brief

        def brief(value: float) -> str:
            return f"{value:{digits + 1}.{digits}g}".replace("nan", "NaN").replace("inf", "Inf")

        sigma = rformat.format_number(float(brief(self.sigma))).replace("NA", "NaN")
        lines = [f"Residual standard error: {sigma} on {fit.df_resid} degrees of freedom"]
        if lost := fit.training.tally.incomplete:
            lines.append(f"  ({lost} observation{'s' * (lost > 1)} deleted due to missingness)")
        if fit.df_model:
            lines += [
                f"Multiple R-squared:  {brief(self.r_squared)},\t"
                f"Adjusted R-squared:  {brief(self.adj_r_squared)} ",
                f"F-statistic: {brief(fit.fvalue)} on {fit.df_model} and {fit.df_resid} DF,  "
                f"p-value: {rformat.format_pvalues([fit.f_pvalue], digits)[0]}",
            ]
        return "\n".join(lines)


@method(summary, Lm)
def _summary(fit: Lm) -> LmSummary:
    if fit.df_residual and fit._result.is_exact:
        warn("The fit is exact up to rounding, so its tests mean nothing.")
    return LmSummary(fit)


@method(coef, LmSummary)
def _coef(table: LmSummary) -> RFrame:
    return table.coefficients
