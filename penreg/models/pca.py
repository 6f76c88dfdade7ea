"""Principal component analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.components import Components
from penreg.core.errors import DataError, FormulaError, PenregError
from penreg.core.work import working
from penreg.formula import ArrayInput, FormulaInput, Input
from penreg.models.attributes import Signposted
from penreg.models.components.scores import Scored, require_columns, require_rank
from penreg.models.keywords import named_keywords
from penreg.models.lazy import is_dask
from penreg.models.results import Saveable
from penreg.models.training import Training
from penreg.report.components import IMPORTANCE, importance, importance_table, importance_text
from penreg.report.summary import Summary
from penreg.report.tables import Table
from penreg.solvers.components.find import Recipe, find_components


@dataclass(frozen=True, eq=False, repr=False)
class PCAResults(Scored, Saveable, Signposted):
    """Principal components. In each, the loading of largest magnitude is positive."""

    prefix: ClassVar[str] = "PC"

    training: Training
    components: Components
    #: The weighted sum of squares along every principal axis, kept or not, up to the rank.
    squares: Floats

    @property
    def ncomp(self) -> int:
        """The number of components kept."""
        return len(self.components)

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self.training.tally.used

    @property
    def rank(self) -> int:
        """The number of singular values that are more than rounding error."""
        return len(self.squares)

    @property
    def singular_values(self) -> pd.Series:
        """All of them, for the centred and scaled matrix. Those past the rank are 0."""
        return self._numbered(self._values, "singular value")

    @property
    def sdev(self) -> pd.Series:
        """The standard deviation along each principal axis: ``prcomp``'s ``sdev``."""
        return self._numbered(self.deviations, "standard deviation")

    @property
    def importance(self) -> pd.DataFrame:
        """Each kept component's standard deviation, share of the variance and cumulative share."""
        values = importance(self.deviations)[:, : self.ncomp]
        return pd.DataFrame(values, list(IMPORTANCE), self.heads)

    @property
    def notes(self) -> list[str]:
        """Sentences on what a user should know about this fit."""
        return [*self.training.notes, *self._constant_notes("loadings")]

    def approximate(self, k: int) -> pd.DataFrame:
        """The best approximation to the rows from `k` components, in their original units.

        The means are added back, so use ``center=False`` for a matrix whose own rank is `k`.
        """
        most = len(self._values) if self.ncomp == self.rank else self.ncomp
        found = self.components.first(checks.count("k", k, 0, most))
        design = self.training.needed("approximate()")
        values = found.scores(design.verified().x) @ (found.loadings.T * found.divisors)
        values += found.centre[:-1]
        return pd.DataFrame(values, design.labels, list(design.spec.names), copy=False)

    def summary(self, width: int = 80) -> Summary:
        """The table of R's ``summary(prcomp(...))``, wrapped at `width`, and any notes."""
        table = self.summary_table(4)
        text = importance_text(table, checks.count("width", width, 10, 10_000))
        facts = [("Rows used", self.nobs), ("Rank", self.rank)]
        text = "\n".join([text, *self.notes])
        return Summary("Principal components", facts, [table], self.notes, text)

    def summary_table(self, digits: int) -> Table:
        """The summary's table. A fit that stops at the rank counts as leaving nothing out."""
        counted = self.deviations[: self.rank] if self.ncomp == self.rank else self.deviations
        return importance_table(counted, self.ncomp, digits)

    def plot(self, kind: str = "scree", ax: Any = None, *, comps: Any = None) -> Any:
        """Draw the components, and return the matplotlib Axes.

        Parameters
        ----------
        kind : {"scree", "biplot", "scores", "loadings"}
        ax : Axes, optional
        comps : int or sequence of int, optional
            The components to show, numbered from 1, in all but the scree plot. By default two.
        """
        from penreg.report import component_plots

        if checks.one_of("kind", kind, ("scree", "biplot", "scores", "loadings")) == "scree":
            return component_plots.scree(ax, importance(self.deviations)[1, : self.ncomp])
        if kind != "biplot":
            return (self._score_plot if kind == "scores" else self._loading_plot)(ax, comps)
        at, labels = self._picked(comps, 2)
        if len(at) < 2:
            raise PenregError("A biplot needs two components.")
        scores, loadings = self.scores.to_numpy()[:, at], self.components.loadings[:, at]
        return component_plots.biplot(ax, scores, loadings, self.training.spec.names, labels)

    def __repr__(self) -> str:
        size = f"{self.nobs:,} × {len(self.training.spec.names):,}"
        return f"<pca of {size} data: ncomp={self.ncomp:,}; see .summary()>"

    @property
    def _values(self) -> Floats:
        values = np.zeros(min(self.nobs, len(self.training.spec.names)))
        values[: self.rank] = np.sqrt(self.squares * self.nobs / self.components.weight)
        return values

    @property
    def deviations(self) -> Floats:
        """`sdev` as a new array."""
        return self._values / np.sqrt(max(self.nobs - 1, 1))

    def _numbered(self, values: Floats, name: str) -> pd.Series:
        return pd.Series(values, pd.RangeIndex(1, len(values) + 1, name="component"), name=name)


@named_keywords
def pca(
    x: Any,
    data: Any = None,
    *,
    ncomp: int | None = None,
    center: bool = True,
    scale: bool = False,
    weights: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> PCAResults:
    """Find the directions in which the columns vary most. R's ``prcomp``.

    Parameters
    ----------
    x : str, DataFrame or array
        A one-sided formula such as ``"~ . - Salary"``, or the numbers themselves.
    data : DataFrame, optional
        For a formula.
    ncomp : int, optional
        How many components to keep; by default, the rank.
    center, scale : bool
        Whether to subtract each column's mean, and whether to divide by its standard deviation.
        Without centring, the divisor is the root mean square, as in R.
    weights, subset, env, n_jobs, progress
        As for `pcr`.

    Returns
    -------
    PCAResults

    Examples
    --------
    >>> from penreg import datasets, pca
    >>> pca("~ expend + ratio + salary + frac", datasets.load("SAT"), scale=True).summary()
    Importance of components:
                             PC1    PC2    PC3     PC4
    Standard deviation     1.572 1.0009 0.6888 0.22727
    Proportion of Variance 0.618 0.2505 0.1186 0.01291
    Cumulative Proportion  0.618 0.8685 0.9871 1.00000
    """
    ncomp = None if ncomp is None else checks.count("ncomp", ncomp, 1)
    center, scale = checks.flag("center", center), checks.flag("scale", scale)
    with working(n_jobs, progress):
        design = matrix_source(x, data, weights, subset, env).design(response="none")
        return fit_pca(Training.of(design), ncomp, center, scale)


def matrix_source(
    x: Any, data: Any, weights: Any, subset: Any, env: Mapping[str, Any] | None
) -> Input:
    """The input for a one-sided formula and its data, or for a matrix."""
    if is_dask(x):
        raise DataError("Principal components need the rows in memory. Call compute() first.")
    if not isinstance(x, str):
        if data is not None:
            raise PenregError(
                "data goes with a formula; a frame or a matrix comes alone. Give options by name, "
                "as in ncomp=2."
            )
        return ArrayInput(None, x, weights, None, subset, called=("y", "x"))
    if data is None:
        raise DataError("A formula needs data.")
    source = FormulaInput(x, data, weights, None, subset, env)
    if source.expansion().response:
        raise FormulaError(f"Principal components have no response: start {x!r} with the ~.")
    return source


def fit_pca(training: Training, ncomp: int | None, center: bool, scale: bool) -> PCAResults:
    """The principal components of prepared data."""
    require_columns(training.spec)
    rows = training.rows("pca")
    recipe = Recipe(False, min(rows.x.shape), scale, center, about_zero=not center, axes=ncomp)
    found = find_components(rows, None, recipe)
    require_rank(len(found), ncomp)
    return PCAResults(training, found.first(ncomp or len(found)).upright(), found.squares)
