"""Scores and loadings as tables, for the regressions and for `pca` alike."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.components import Components
from penreg.core.errors import DataError, PenregError, listing
from penreg.core.spec import DesignSpec
from penreg.formula import new_rows
from penreg.models.lazy import partitionwise
from penreg.models.training import Training
from penreg.solvers.components.singular import lapack_signs


class Scored:
    """What a result with components offers."""

    #: What a component's number follows in its name.
    prefix: ClassVar[str]
    training: Training
    components: Components

    @property
    def scores(self) -> pd.DataFrame:
        """The training rows' value on each component."""
        design = self.training.needed("scores")
        values = self.components.scores(design.verified().x)
        return pd.DataFrame(values, design.labels, self.heads, copy=False)

    @property
    def loadings(self) -> pd.DataFrame:
        """How each centred, and perhaps scaled, column is made up of the components."""
        names = list(self.training.spec.names)
        return pd.DataFrame(self.components.loadings, names, self.heads, copy=True)

    @partitionwise
    def transform(self, data: Any) -> pd.DataFrame:
        """The scores of new rows, on their index; NaN where a needed value is missing."""
        return self.scores_by(self.training.spec, data)

    def scores_by(self, spec: DesignSpec, data: Any) -> pd.DataFrame:
        """`transform`, with the columns built as `spec` says."""
        new = new_rows(replace(spec, offsets=(), needs_offset=False), data)
        values = np.full((len(new.index), len(self.components)), np.nan)
        values[new.complete] = self.components.scores(new.x)
        return pd.DataFrame(values, new.index, self.heads, copy=False)

    def with_lapack_signs(self) -> Self:
        """The same principal components, with the signs that LAPACK gives to R."""
        signs = lapack_signs(self.training.rows("R's signs").x, self.components)
        return replace(self, components=self.components.signed(signs))  # type: ignore[type-var]

    @property
    def heads(self) -> list[str]:
        """The components' names."""
        return [f"{self.prefix}{k}" for k in range(1, len(self.components) + 1)]

    def _picked(self, comps: Any, most: int | None = None) -> tuple[list[int], list[str]]:
        """The positions of the components that a plot is to show, and their axis labels."""
        found = self.components
        numbers = range(1, min(len(found), 2) + 1) if comps is None else comps
        at = [k - 1 for k in counts("comps", numbers, 1, len(found))]
        if most and len(at) > most:
            raise PenregError(f"This plot shows at most {most} components, not {len(at)}.")
        shares = 100 * found.x_squares / found.x_total
        return at, [f"{self.prefix}{k + 1} ({shares[k]:.1f}%)" for k in at]

    def _score_plot(self, ax: Any, comps: Any) -> Any:
        from penreg.report import component_plots

        at, labels = self._picked(comps, 2)
        return component_plots.points(ax, self.scores.to_numpy()[:, at], labels)

    def _loading_plot(self, ax: Any, comps: Any) -> Any:
        from penreg.report import component_plots

        (at, labels), names = self._picked(comps), self.training.spec.names
        return component_plots.profiles(
            ax, self.components.loadings[:, at], names, labels, "Loading"
        )

    def _constant_notes(self, outcome: str) -> list[str]:
        names = self.training.spec.names
        constant = [names[j] for j in np.flatnonzero(self.components.stretch == 0)]
        return [f"Constant, so with {outcome} of 0: {listing(constant)}."] if constant else []


def counts(name: str, given: Any, low: int, high: int) -> list[int]:
    """One number of components, or several, as a list."""
    several = isinstance(given, Iterable) and not isinstance(given, str | Real)
    found = [checks.count(name, k, low, high) for k in (given if several else [given])]
    if not found:
        raise PenregError(f"{name} is empty.")
    return found


def require_columns(spec: DesignSpec) -> None:
    """Refuse a model without columns."""
    if not spec.names:
        raise DataError("There are no predictors to make components from.")


def require_rank(rank: int, ncomp: int | None) -> None:
    """Refuse to go beyond the rank."""
    if not rank:
        raise DataError("Every column is constant, so there are no components.")
    if ncomp and ncomp > rank:
        raise PenregError(
            f"ncomp={ncomp:,} is more than the rank of the columns, {rank:,}: further components "
            "would be rounding error. Ask for fewer, or leave ncomp out."
        )
