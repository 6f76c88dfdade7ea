"""What every result offers, whichever method made its path."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats, is_sparse
from penreg.core.design import Design
from penreg.core.errors import PenregError
from penreg.core.families import GAUSSIAN, Family
from penreg.core.moments import MOST_SPARSE_COLUMNS, Data, Moments
from penreg.core.path import Path
from penreg.core.responses import coded
from penreg.core.rows import Rows
from penreg.core.validation import Validation
from penreg.formula import new_rows
from penreg.models.attributes import Signposted
from penreg.models.keywords import named_keywords
from penreg.models.lazy import partitionwise
from penreg.models.training import Training
from penreg.tuning.criteria import Criteria


class Saveable:
    """A result that can be written to a file."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result, without its training rows, to a file that `penreg.load` reads."""
        from penreg.models.saved import save

        save(self, path)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Results(Saveable, Signposted):
    """A path of fitted models, standing at one of them.

    Every table that a result returns is a fresh copy: changing it changes nothing here.
    """

    #: The name of the tuning axis.
    axis: ClassVar[str] = "point"

    training: Training
    #: Every model that was fitted.
    solution: Path
    #: The chosen model, as a path of one; None until a choice is made.
    point: Path | None
    validation: Validation | None = None
    family: Family = GAUSSIAN
    #: The training data in brief, where the fit went through it.
    moments: Moments | None = None
    #: The full least-squares model's error variance, where it is already known.
    noise: float | None = None

    @property
    def params(self) -> Any:
        """The coefficients on the data's own scale, under R's names."""
        values = self.parameters_of(self.chosen)[0]
        if values.ndim == 2:
            return pd.DataFrame(values, self._names, list(self.training.spec.classes or ()))
        return pd.Series(values, self._names)

    @property
    def path(self) -> pd.DataFrame:
        """The coefficients: a row for each tuning value, a column for each parameter."""
        values = self.parameters_of(self.solution)
        if values.ndim == 3:
            columns = pd.MultiIndex.from_product([self.training.spec.classes, self._names])
            side_by_side = values.swapaxes(1, 2).reshape(len(values), -1)
            return pd.DataFrame(side_by_side, self._index, columns)
        return pd.DataFrame(values, self._index, self._names, copy=False)

    @property
    def cv(self) -> pd.DataFrame | None:
        """Held-out error and its standard error at each tuning value; None without validation."""
        if self.validation is None:
            return None
        return pd.DataFrame({"mean": self.validation.mean, "se": self.validation.se}, self._index)

    @property
    def folds(self) -> pd.Series | None:
        """Each kept row's fold; None without validation."""
        return self.training.fold_labels() if self.validation else None

    @property
    def criteria(self) -> pd.DataFrame:
        """Degrees of freedom, RSS, R², adjusted R², Cp, AIC and BIC at each tuning value.

        Cp needs the least-squares fit of all the columns. It is NaN if they are as many as the
        rows, or are sparse and more than 4,000.
        """
        of = self.path_criteria
        columns = {
            "df": of.df,
            "rss": of.rss,
            "rsquared": of.rsquared,
            "adjr2": of.adjr2,
            "cp": of.cp(self.noise_variance),
            "aic": of.aic,
            "bic": of.bic,
        }
        return pd.DataFrame(columns, self._index)

    @named_keywords
    @partitionwise
    def predict(self, data: Any = None, *, which: str = "response", offset: Any = None) -> Any:
        """Predict new rows, or the training rows.

        Parameters
        ----------
        data : DataFrame or array, optional
            Columns are matched by name.
        which : {"response", "link", "class"}
        offset : array, optional
            For a fit whose offset was given as values.

        Returns
        -------
        Series
            One value for each row of `data`, on its index; NaN where a needed value is missing.
            A multinomial fit gives a DataFrame with a column a class, unless ``which="class"``.
        """
        checks.one_of("which", which, ("response", "link", "class"))
        if which == "class" and self.training.spec.classes is None:
            raise PenregError("which='class' needs a binomial or multinomial fit.")
        if data is None:
            design = self._own_design(offset)
            return self._presented(self._training_link(), design.kept, design.index, which)
        new = new_rows(self.training.spec, data, offset)
        eta = self.chosen.link(new.x, new.offset)[:, 0]
        return self._presented(eta, new.complete, new.index, which)

    @property
    def fittedvalues(self) -> Any:
        """The fitted response for each kept row."""
        design = self.training.needed("fittedvalues")
        return self._presented(self._training_link(), slice(None), design.labels)

    @property
    def resid(self) -> Any:
        """The response less its fitted value, for each kept row."""
        return coded(self.training.needed("resid"), self.family).y - self.fittedvalues

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self.training.tally.used

    @property
    def rsquared(self) -> float:
        """R² on the training rows."""
        return float(self.chosen.explained[0])

    @property
    def rsquared_adj(self) -> float:
        """R², adjusted for the degrees of freedom."""
        return float(self.point_criteria.adjr2[0])

    @property
    def aic(self) -> float:
        """Akaike's criterion, with the value of R's ``AIC``."""
        return float(self.point_criteria.aic[0])

    @property
    def bic(self) -> float:
        """Schwarz's criterion, with the value of R's ``BIC``."""
        return float(self.point_criteria.bic[0])

    @property
    def notes(self) -> list[str]:
        """Sentences on what a user should know about this fit."""
        return [*self.training.notes, *self.remarks()]

    def remarks(self) -> list[str]:
        """The method's own notes."""
        return []

    def df_of(self, path: Path) -> Floats:
        """Degrees of freedom without the intercept."""
        return path.nonzero if path.df is None else path.df  # type: ignore[return-value]

    @property
    def chosen(self) -> Path:
        """`point`, or an error saying how to choose one."""
        if self.point is None:
            raise PenregError(
                f"This fit has a path but no chosen {self.axis}, since cv=None. "
                f"Choose one with at(), or see them all in .path."
            )
        return self.point

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self.solution.tuning, name=self.axis, copy=True)

    @property
    def _names(self) -> pd.Index:
        spec = self.training.spec
        return pd.Index(("(Intercept)",) * spec.intercept + tuple(spec.names))

    def parameters_of(self, path: Path) -> Floats:
        """The intercept and slopes of each model in `path`: (L, parameters), or with K classes."""
        first = int(self.training.spec.intercept)
        values = np.zeros((first + path.width, *path.intercepts.shape))
        values[:first] = path.intercepts
        values[first + path.columns] = path.coefs
        return values.swapaxes(0, 1)

    def _data(self, purpose: str) -> Data:
        """The training data, for another solve."""
        if self.moments:
            return self.moments
        self.training.rows(purpose)  # Refuses an array that was edited since the fit.
        return coded(self.training.needed(purpose), self.family)

    def _criteria(self, path: Path) -> Criteria:
        training = self.training
        return Criteria(
            path.deviance,
            self.df_of(path),
            path.null_deviance,
            self.nobs,
            training.spec.intercept,
            training.log_weights,
        )

    @cached_property
    def path_criteria(self) -> Criteria:
        """The criteria of every model in `solution`."""
        return self._criteria(self.solution)

    @cached_property
    def point_criteria(self) -> Criteria:
        """The criteria of the chosen model."""
        return self._criteria(self.chosen)

    @cached_property
    def noise_variance(self) -> float:
        """The error variance of least squares on all the columns, for Cp; NaN if out of reach."""
        from penreg.solvers.triangle import error_variance

        if self.noise is not None:
            return self.noise
        if self.solution.width >= self.nobs:
            return np.nan
        data = self._data("Cp")
        if isinstance(data, Rows) and is_sparse(data.x):
            if self.solution.width > MOST_SPARSE_COLUMNS:
                return np.nan
            data = Moments.of(data)
        return error_variance(data, self.training.spec.intercept)

    def _own_design(self, offset: Any) -> Design:
        """The training rows, for a ``predict`` that was given no others."""
        if offset is not None:
            raise PenregError("offset is for new rows. Pass them too, as data.")
        return self.training.needed("predict() without data")

    def _training_link(self) -> Floats:
        rows = self.training.rows("Fitted values")
        return self.chosen.link(rows.x, rows.offset)[:, 0]

    def _presented(self, eta: Floats, at: Any, index: pd.Index, which: str = "response") -> Any:
        """Predictions for the rows `at`, with NaN for the rest of `index`."""
        classes = list(self.training.spec.classes or ())
        if which == "class":
            codes = np.full(len(index), -1)
            codes[at] = self.family.classify(eta)
            return pd.Series(classes).reindex(codes).set_axis(index)
        values = np.full((len(index), *eta.shape[1:]), np.nan)
        values[at] = eta if which == "link" else self.family.mean(eta)
        if values.ndim == 2:
            return pd.DataFrame(values, index, classes, copy=False)
        return pd.Series(values, index, copy=False)
