"""The result of `pcr` and `plsr`."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.components import Components
from penreg.core.errors import PenregError
from penreg.core.validation import Validation
from penreg.models.components.scores import Scored
from penreg.models.keywords import named_keywords
from penreg.models.results import Results
from penreg.report.components import RegressionReport
from penreg.report.summary import Summary


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComponentResults(Results, Scored):
    """Regressions on 0, 1, 2, ... components, standing at one of them.

    `scores`, `loadings` and `transform` cover every component that was fitted. `params`,
    `predict` and the other shared names are for the chosen number, `ncomp`.
    """

    axis: ClassVar[str] = "ncomp"
    prefix: ClassVar[str] = "Comp "

    components: Components
    #: Whether the components are those of partial least squares.
    partial: bool
    #: The mean square of the response about its mean.
    variance: float
    #: The most components that the rows, columns and folds would allow, and the number asked for.
    limit: int
    asked: int
    #: How the folds were made, in R's words, and the mean squared error corrected for bias.
    segments: str = ""
    adjusted: Floats | None = None

    @property
    def ncomp(self) -> int:
        """The chosen number of components."""
        return int(self.chosen.tuning[0])

    @named_keywords
    def at(self, choice: int | str = "min") -> Self:
        """The same fit with another number of components.

        Parameters
        ----------
        choice : int, "min" or "1se"
            A number from 0; the number with the least cross-validated error; or the smallest
            within one standard error of that.
        """
        if isinstance(choice, str):
            checks.one_of("choice", choice, ("min", "1se"))
            validation = self._validated(f"at({choice!r})")
            choice = validation.best if choice == "min" else validation.one_se
        count = checks.count("The number of components", choice, 0, len(self.components))
        return replace(self, point=self.solution.select([count]))

    @property
    def msep(self) -> pd.DataFrame:
        """The mean squared error of prediction, plain and corrected for bias: R's ``MSEP``."""
        return pd.DataFrame(self.held_out_errors("msep").T, self._index, ["CV", "adjCV"])

    @property
    def rmsep(self) -> pd.DataFrame:
        """The square root of `msep`: R's ``RMSEP``."""
        return pd.DataFrame(np.sqrt(self.held_out_errors("rmsep").T), self._index, ["CV", "adjCV"])

    @property
    def explained_variance(self) -> pd.DataFrame:
        """The cumulative percentage explained, of the predictors and of the response."""
        return pd.DataFrame(self._explained.T, self._index[1:], ["X", self.training.spec.response])

    def summary(self, width: int = 80) -> Summary:
        """The text of R's ``summary``, wrapped at `width`. A notebook shows the same tables."""
        return self.report().summary(checks.count("width", width, 10, 10_000))

    @named_keywords
    def plot(
        self, kind: str | None = None, ax: Any = None, *, measure: str = "rmsep", comps: Any = None
    ) -> Any:
        """Draw the fit, and return the matplotlib Axes.

        Parameters
        ----------
        kind : {"validation", "scores", "loadings", "coef", "prediction"}, optional
            By default the validation curve, or the scores if there was no validation.
        ax : Axes, optional
        measure : {"rmsep", "msep", "r2"}
            What the validation curve shows.
        comps : int or sequence of int, optional
            The components, numbered from 1, whose scores or loadings to show. By default two.
        """
        from penreg.report import component_plots, plots

        kind = kind or ("validation" if self.validation else "scores")
        checks.one_of("kind", kind, ("validation", "scores", "loadings", "coef", "prediction"))
        if kind == "validation":
            return self._validation_plot(ax, measure)
        if kind in ("scores", "loadings"):
            return (self._score_plot if kind == "scores" else self._loading_plot)(ax, comps)
        spec, label = self.training.spec, f"{self.ncomp} component{'s' * (self.ncomp != 1)}"
        if kind == "prediction":
            measured, fitted = self.training.rows("This plot").y, self.fittedvalues.to_numpy()
            title = f"{plots.literal(spec.response)}, {label}"
            return component_plots.predictions(ax, measured, fitted, title, "Fitted")
        coefs = self.chosen.coefs
        if len(coefs) > plots.MOST_BARS:
            return component_plots.profiles(ax, coefs, spec.names, [label], "Coefficient")
        return plots.coefficients(ax, spec.names, coefs[:, 0], xlabel=f"Coefficient, {label}")

    def __repr__(self) -> str:
        spec, most = self.training.spec, len(self.components)
        chosen = f"up to {most}" if self.point is None else f"{self.ncomp} of {most}"
        name = "plsr" if self.partial else "pcr"
        return f"<{name} {spec.formula or spec.response}: {chosen} components; see .summary()>"

    def _validation_plot(self, ax: Any, measure: str) -> Any:
        from penreg.report import component_plots

        errors, name = self.held_out_errors("This plot"), str(measure).lower().replace("²", "2")
        if checks.one_of("measure", name, ("rmsep", "msep", "r2")) == "r2":
            curves, label = {"CV": 1 - errors[0] / self.variance}, "R²"
        else:
            cv, adjusted = errors if name == "msep" else np.sqrt(errors)
            curves, label = {"CV": cv, "adjCV": adjusted}, name.upper()
        marks = {f"ncomp = {self.ncomp}": self.ncomp}
        return component_plots.error_curves(ax, self.solution.tuning, curves, label, marks)

    def _validated(self, purpose: str) -> Validation:
        if self.validation is None:
            raise PenregError(f"{purpose} needs cross-validation, and this fit has cv=None.")
        return self.validation

    def held_out_errors(self, purpose: str) -> Floats:
        """CV and adjCV, (2, k + 1); or an error saying that `purpose` needs validation."""
        errors = np.array([self._validated(purpose).mean, self.adjusted])
        if not self.training.spec.intercept:
            # pls reports the mean's error here, although this fit's first model is zero.
            errors[:, 0] = mean_error(self.variance, self.nobs)
        return errors

    @property
    def training_errors(self) -> Floats:
        """The mean squared error on the training rows; at 0, as in R, that of the mean."""
        return np.append(self.variance, self.solution.deviance[1:] / self.components.weight)

    @property
    def _explained(self) -> Floats:
        found = self.components
        y_shares = 1 - self.training_errors[1:] / self.variance
        return 100 * np.array([found.x_squares.cumsum() / found.x_total, y_shares])

    def report(self) -> RegressionReport:
        """What R's summary shows, before it is laid out."""
        spec, tally, validation = self.training.spec, self.training.tally, self.validation
        return RegressionReport(
            "Partial least squares regression"
            if self.partial
            else "Principal component regression",
            "kernelpls" if self.partial else "svdpc",
            spec.response,
            (tally.used, len(spec.names)),
            max(tally.given - tally.used, 0),
            f"Cross-validated using {validation.n_folds} {self.segments} segments."
            if validation
            else "",
            np.sqrt(self.held_out_errors("summary")) if validation else None,
            self._explained,
            self.notes,
        )

    def remarks(self) -> list[str]:
        found, notes = self.components, self._constant_notes("a coefficient")
        count = len(found)
        if count < min(self.asked, self.limit):
            notes.append(f"The components stop at {count:,}, the rank of the predictors.")
        if self.asked > self.limit:
            notes.append(f"ncomp was reduced to {count:,}, the most that every fold can fit.")
        more = self.asked == count < self.limit and found.x_squares.sum() < found.x_total * _ALL
        if more and self.validation and self.validation.best == count:
            notes.append(
                f"The validation error is least at the last component tried, {count:,}. "
                "A larger ncomp may do better."
            )
        if self.point is not None and not self.ncomp:
            notes.append("The chosen model has no components: every slope is zero.")
        return notes


#: Components that explain this share of the predictors have reached their rank.
_ALL = 1 - 1e-13


def mean_error(variance: float, n: int) -> float:
    """The leave-one-out error of the mean, which pls reports at 0 components for any folds."""
    return variance * (n / (n - 1)) ** 2
