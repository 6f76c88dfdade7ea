"""What `lm` and `step` return."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError, listing, warn
from penreg.core.path import Path
from penreg.formula import NewRows, new_rows
from penreg.models.keywords import named_keywords
from penreg.models.lazy import partitionwise
from penreg.models.lm.export import as_statsmodels
from penreg.models.lm.inference import ResidualTests, f_test, share, t_multiplier, t_tails
from penreg.models.lm.prediction import given_weights, warn_if_inestimable
from penreg.models.lm.summary import summarise
from penreg.models.results import Results
from penreg.report.summary import Summary
from penreg.solvers.triangle import EXACT, LeastSquares, Triangle

PLOTS = ("residuals", "qq", "scale", "leverage")


@dataclass(frozen=True)
class Move:
    """A model on the way of `step`, and the change that led to it, such as ``- age``."""

    change: str
    df_resid: int
    rss: float
    score: float


class Predictions(NamedTuple):
    """Values on the caller's index, and their variances over the error variance."""

    values: pd.Series
    spread: Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearResults(Results):
    """A least-squares fit. Its inference needs only the triangular factor, not the rows."""

    axis: ClassVar[str] = "size"

    #: The centred factor, whether or not the model has an intercept.
    triangle: Triangle
    least_squares: LeastSquares
    #: For a result of `step`: the models that it went through, and what it minimised.
    moves: tuple[Move, ...] = ()
    criterion: str = ""
    #: The tests of the residuals, for a result that no longer has its rows.
    known_tests: ResidualTests | None = None

    @property
    def formula(self) -> str:
        """The model's formula; for a result of `step`, that of the chosen model."""
        return self.training.spec.formula or ""

    @property
    def nobs(self) -> int:
        """The number of rows of positive weight."""
        return self.triangle.count

    @property
    def df_model(self) -> int:
        """The number of slopes estimated."""
        return len(self.least_squares.kept)

    @property
    def df_resid(self) -> int:
        """The residual degrees of freedom."""
        return self.least_squares.df_resid

    @property
    def ssr(self) -> float:
        """The weighted residual sum of squares."""
        return self.least_squares.rss

    @property
    def scale(self) -> float:
        """The estimate of the error variance: the square of R's ``sigma``."""
        return self.least_squares.variance

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are only rounding error."""
        return bool(self.ssr <= EXACT * self.solution.null_deviance)

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return float(-self.point_criteria.information(0)[0] / 2)

    @property
    def fvalue(self) -> float:
        """The F statistic for all the slopes together."""
        return self._f_test[0]

    @property
    def f_pvalue(self) -> float:
        """The p-value of `fvalue`."""
        return self._f_test[1]

    @property
    def bse(self) -> pd.Series:
        """The standard errors."""
        return pd.Series(self._errors, self._names, copy=True)

    @property
    def tvalues(self) -> pd.Series:
        """Each coefficient over its standard error."""
        return pd.Series(self._t, self._names, copy=True)

    @property
    def pvalues(self) -> pd.Series:
        """The two-sided p-values."""
        return pd.Series(t_tails(self._t, self.df_resid), self._names)

    @named_keywords
    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Intervals of coverage ``1 - alpha``, in the columns 0 and 1. R's ``confint``."""
        reach = t_multiplier(1 - share("alpha", alpha, 0.05), self.df_resid) * self._errors
        values = self.parameters_of(self.chosen)[0]
        return pd.DataFrame(np.column_stack([values - reach, values + reach]), self._names)

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients. R's ``vcov``."""
        return pd.DataFrame(
            self.scale * self.covariance_root @ self.covariance_root.T, self._names, self._names
        )

    @property
    def steps(self) -> pd.DataFrame:
        """For a result of `step`, the first model and each move. R's ``$anova``.

        The last column has the values of R's ``extractAIC``, which differ from `aic` and `bic` by
        a constant.
        """
        if not self.moves:
            raise AttributeError("Only a result of step() has steps.")
        rows = [(move.change, move.df_resid, move.rss, move.score) for move in self.moves]
        changes, df_resid, rss, scores = map(np.array, zip(*rows, strict=True))
        columns = {
            "step": changes,
            "df": np.diff(df_resid, prepend=np.nan),
            "deviance": np.abs(np.diff(rss, prepend=np.nan)),
            "df_resid": df_resid,
            "rss": rss,
            self.criterion: scores,
        }
        return pd.DataFrame(columns)

    @named_keywords
    @named_keywords
    @partitionwise
    def predict(
        self,
        data: Any = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
        which: str = "response",
        offset: Any = None,
    ) -> Any:
        """Predict new rows, or the training rows. R's ``predict.lm``.

        Parameters
        ----------
        data : DataFrame, optional
        interval : {"confidence", "prediction"}, optional
            An interval for the mean response, or for a new observation.
        level : float
        weights : number, str, Series or array, optional
            The rows' weights, for a prediction interval. By default the training rows have their
            own, and new rows have 1.
        which, offset : As for every result.

        Returns
        -------
        Series, or with `interval` a DataFrame with R's columns ``fit``, ``lwr`` and ``upr``.

        Examples
        --------
        >>> from penreg import datasets, lm
        >>> fit = lm("sat ~ frac", datasets.load("SAT"))
        >>> fit.predict({"frac": [50]}, interval="prediction").round(1)
             fit    lwr     upr
        0  929.3  858.2  1000.4
        """
        level = share("level", level, 0.95)
        checks.one_of("which", which, ("response", "link"))
        if weights is not None and interval != "prediction":
            raise PenregError("weights only affect interval='prediction'.")
        if interval is None:
            return self._predictions(data, offset, spread=False).values
        checks.one_of("interval", interval, ("confidence", "prediction"))
        values, spread = self._predictions(data, offset)
        if interval == "prediction":
            with np.errstate(divide="ignore"):
                spread = spread + 1 / self._row_weights(data, weights, values.index)
        reach = t_multiplier(level, self.df_resid) * np.sqrt(self.scale * spread)
        fit = values.to_numpy()
        return pd.DataFrame({"fit": fit, "lwr": fit - reach, "upr": fit + reach}, values.index)

    def mean_errors(self, data: Any = None, offset: Any = None) -> Floats:
        """The standard error of each row's predicted mean. R's ``se.fit``."""
        return np.sqrt(self.scale * self._predictions(data, offset).spread)

    @named_keywords
    def summary(self) -> Summary:
        """The table of statsmodels' ``OLS``, with R's names and values."""
        return summarise(self)

    @named_keywords
    def plot(self, kind: str | None = None, ax: Any = None) -> Any:
        """The four residual plots of R's ``plot.lm``, or one of them.

        Parameters
        ----------
        kind : {"residuals", "qq", "scale", "leverage"}, optional
        ax : Axes, or four Axes for all the plots, optional

        Returns
        -------
        Axes, or a 2 × 2 array of them.
        """
        return self.panels(PLOTS if kind is None else [checks.one_of("kind", kind, PLOTS)], ax)

    def panels(self, kinds: Sequence[str], ax: Any) -> Any:
        """Any selection of the residual plots, in the order given."""
        from penreg.report.residuals import Residuals, residual_plots

        design = self.training.needed("A residual plot")
        if not self.scale > 0:
            raise PenregError("The fit passes through every row, so it has no residuals to plot.")
        used, labels = design.rows.w > 0, design.labels
        leverage = design.rows.w * self._spread(design.rows.x)
        values = self._training_link()[used], self.weighted_residuals()[used], leverage[used]
        rank = self.nobs - self.df_resid
        return residual_plots(Residuals(*values, labels[used], self.scale, rank), kinds, ax)

    def to_statsmodels(self) -> Any:
        """The same fit as statsmodels' ``OLS`` or ``WLS`` results, for robust errors and the rest.

        Dependent columns are left out, and any offset is taken from the response.
        """
        return as_statsmodels(self)

    def __repr__(self) -> str:
        return f"<lm: {self.formula}; {self.nobs:,} rows, R² {self.rsquared:.4f}. See .summary()>"

    @cached_property
    def residual_tests(self) -> ResidualTests | None:
        """The tests that close the summary; None if the rows are too few or were never seen."""
        if self.training.design is None or not self.scale > 0:
            return self.known_tests
        return ResidualTests.of(self.weighted_residuals()[self.training.design.rows.w > 0])

    def remarks(self) -> list[str]:
        fit, names, notes = self.least_squares, self.training.spec.names, []
        triangle = self.triangle
        constant = (triangle.norms <= triangle.floors)[fit.aliased]
        for columns, cause in (
            (fit.aliased[constant], "constant"),
            (fit.aliased[~constant], "dependent on earlier columns"),
        ):
            if len(columns):
                notes.append(f"Not estimated, being {cause}: {listing(names[j] for j in columns)}.")
        if not fit.df_resid:
            notes.append("There are as many coefficients as rows, so nothing estimates the error.")
        elif self.is_exact:
            notes.append("The fit is exact up to rounding, so its tests mean nothing.")
        if not self.training.spec.intercept:
            notes.append("Without an intercept, R² and F compare the model with zero, as in R.")
        if self.moves:
            notes.append(
                f"The terms were chosen by {self.criterion.upper()} on these same rows, so the "
                "p-values are too small and the intervals too narrow."
            )
        return notes

    def parameters_of(self, path: Path) -> Floats:
        values = super().parameters_of(path)
        values[:, self.training.spec.intercept + self.least_squares.aliased] = np.nan
        return values

    @cached_property
    def covariance_root(self) -> Floats:
        """A row for each parameter. Times its own transpose, it inverts the cross-products."""
        fit, first = self.least_squares, int(self.training.spec.intercept)
        root = np.zeros((first + self.triangle.width, first + len(fit.kept)))
        root[first + fit.kept, first:] = fit.inverse
        if first:
            root[0] = np.append(self.triangle.weight**-0.5, -self._centre[fit.kept] @ fit.inverse)
        root[first + fit.aliased] = np.nan
        return root

    @cached_property
    def _errors(self) -> Floats:
        errors = np.sqrt(
            self.scale * np.einsum("ij,ij->i", self.covariance_root, self.covariance_root)
        )
        return errors if self.covariance_root.size else np.full(len(errors), np.nan)

    @cached_property
    def _t(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.parameters_of(self.chosen)[0] / self._errors

    @cached_property
    def _f_test(self) -> tuple[float, float]:
        effects = self.least_squares.effects
        f, p = f_test(effects @ effects, self.df_model, self.scale, self.df_resid)
        return float(f), float(p)

    @property
    def _centre(self) -> Floats:
        return self.triangle.mean[:-1] * self.training.spec.intercept

    def weighted_residuals(self) -> Floats:
        """Each kept row's residual times the square root of its weight."""
        rows = self.training.rows("Residuals")
        return (rows.y - self._training_link()) * np.sqrt(rows.w)

    def _spread(self, x: Floats) -> Floats:
        """The variance of each row's fitted mean, over the error variance."""
        fit = self.least_squares
        scores = (x - self._centre)[:, fit.kept] @ fit.inverse
        mean_spread = self.training.spec.intercept / self.triangle.weight
        return mean_spread + np.einsum("ij,ij->i", scores, scores)

    def _predictions(self, data: Any, offset: Any = None, spread: bool = True) -> Predictions:
        at: Any
        if data is None:
            design = self._own_design(offset)
            x, eta, at, index = design.rows.x, self._training_link(), design.kept, design.index
        else:
            new = new_rows(self.training.spec, data, offset)
            self._check_estimable(new)
            x, at, index = new.x, new.complete, new.index
            eta = self.chosen.link(x, new.offset)[:, 0]
        spreads = np.full(len(index), np.nan)
        if spread:
            spreads[at] = self._spread(x)
        return Predictions(self._presented(eta, at, index), spreads)

    def _check_estimable(self, new: NewRows) -> None:
        """A loaded fit without its cross-products has another way."""
        warn_if_inestimable(new.x, self.least_squares, self.triangle, self.training.spec)

    def _row_weights(self, data: Any, weights: Any, index: pd.Index) -> Any:
        design = self.training.design
        if weights is not None:
            return given_weights(weights, data, index)
        if data is None and design:
            own = np.ones(len(index))
            own[design.kept] = design.rows.w
            return own
        if self.training.log_weights:
            warn("The fit is weighted, so give predict() the new rows' weights; 1 was assumed.")
        return 1.0
