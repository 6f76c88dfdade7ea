"""What `compare` returns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import listing
from penreg.models.results import Saveable
from penreg.models.training import Training
from penreg.report.summary import Summary
from penreg.report.tables import Column, Table, shown


@dataclass(frozen=True)
class Entry:
    """One method's row. Its numbers are NaN if it could not run, and `note` then says why.

    Attributes
    ----------
    unit : What `size` counts.
    excess_se : The standard error of its difference from the best method, fold by fold.
    size : The chosen models' mean size.
    """

    label: str
    unit: str
    note: str
    mse: float = math.nan
    se: float = math.nan
    excess_se: float = math.nan
    size: float = math.nan

    @property
    def ran(self) -> bool:
        """Whether the method could be fitted in every fold."""
        return not math.isnan(self.mse)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Saveable):
    """The held-out error of several methods. It shows itself as its summary."""

    training: Training
    entries: tuple[Entry, ...]
    choice: str
    n_folds: int
    inner_cv: int
    #: (folds, entries) Each outer fold's mean squared error; None in a loaded result.
    losses: Floats | None = None

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method, the best first.

        ``mse`` and ``se`` are the held-out mean squared error and its standard error. ``excess``
        is how far that lies above the best method's, and ``excess_se`` the standard error of
        this paired difference. ``size`` is the mean number of columns, or of components, in the
        chosen models. ``note`` says why a method could not run, or what was decided for it.
        """
        ranked = self._ranked
        rows = [(e.mse, e.se, e.mse - ranked[0].mse, e.excess_se, e.size, e.note) for e in ranked]
        index = pd.Index([entry.label for entry in ranked], name="method")
        return pd.DataFrame(rows, index, ["mse", "se", "excess", "excess_se", "size", "note"])

    @property
    def best(self) -> str:
        """The method with the least held-out error."""
        return self._ranked[0].label

    @property
    def fold_errors(self) -> pd.DataFrame:
        """Each outer fold's mean squared error, a column a method."""
        self.training.needed("fold_errors")
        assert self.training.folds
        index = pd.Index(self.training.folds.names, name="fold", copy=True)
        return pd.DataFrame(self.losses, index, [entry.label for entry in self.entries], copy=True)

    @property
    def folds(self) -> pd.Series:
        """Each kept row's outer fold."""
        return self.training.fold_labels()

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self.training.tally.used

    @property
    def notes(self) -> list[str]:
        """Sentences on what a user should know about this comparison."""
        best, *others = self._ran
        notes = [f"{e.label} could not run. {e.note}" for e in self.entries if not e.ran]
        if close := [e.label for e in others if e.mse - best.mse <= 2 * e.excess_se]:
            notes.append(
                f"Within two standard errors of {best.label}, and so not clearly worse: "
                f"{listing(close)}."
            )
        return [*self.training.notes, *notes]

    def summary(self) -> Summary:
        """The table, with how it was made and the notes."""
        table, ranked = self.table, self._ranked
        heads = {"mse": "MSE", "se": "SE", "excess": "Excess", "excess_se": "Excess SE"}
        # One number of decimals for all, chosen by the least error.
        least = ranked[0].mse
        style = f",.{max(3 - int(math.log10(least)), 0)}f" if 1e-3 <= least < 1e9 else ".3e"
        columns = []
        for name, head in heads.items():
            values = [None if math.isnan(value) else value for value in table[name]]
            texts = ["" if value is None else format(value, style) for value in values]
            columns.append(Column(head, values, texts))
        sizes = [entry.size if entry.ran else None for entry in ranked]
        columns.append(Column("Size", sizes, [shown(size, 1) for size in sizes]))
        columns.append(Column("Note", [_brief(entry) for entry in ranked], left=True))
        facts = [
            ("Formula", self.training.spec.formula),
            ("Rows used", self.nobs),
            ("Columns", len(self.training.spec.names)),
            ("Least error", self.best),
            ("Outer folds", self.n_folds),
            ("Inner folds", self.inner_cv),
            ("Tuned at", self.choice),
        ]
        tables = [Table(table.index, columns, corner="Method")]
        return Summary("Held-out error by method", facts, tables, self.notes)

    def plot(self, kind: str = "error", ax: Any = None) -> Any:
        """Draw each method's error with one standard error either side, and return the Axes.

        Parameters
        ----------
        kind : {"error", "excess"}
            The mean squared error, or its paired difference from the best method's.
        ax : Axes, optional
        """
        from penreg.report.comparison import ranking

        if checks.one_of("kind", kind, ("error", "excess")) == "error":
            names, label = ["mse", "se"], "Held-out mean squared error"
        else:
            names, label = ["excess", "excess_se"], "Excess over the least mean squared error"
        table = self.table
        values, errors = np.array(table[names]).T
        return ranking(ax, list(table.index), values, errors, f"{label}, ± 1 standard error")

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    @property
    def _ran(self) -> list[Entry]:
        return sorted((entry for entry in self.entries if entry.ran), key=lambda e: e.mse)

    @property
    def _ranked(self) -> list[Entry]:
        return self._ran + [entry for entry in self.entries if not entry.ran]


def _brief(entry: Entry) -> str:
    """The note, short enough for a line of the summary."""
    if not entry.ran:
        return "could not run"
    return entry.unit if entry.unit != "columns" else entry.note.rstrip(".").lower()
