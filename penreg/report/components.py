"""R's summaries of component regressions and of principal components."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats
from penreg.report import rformat
from penreg.report.summary import Summary
from penreg.report.tables import Column, Table


def count_label(count: int) -> str:
    """How the pls package heads the model with `count` components."""
    return f"{count} comps" if count else "(Intercept)"


def number_table(
    title: str, rows: Sequence[str], heads: Iterable[str], values: Floats, digits: int
) -> Table:
    """A matrix whose columns are each formatted as R formats them."""
    columns = [
        Column(head, column, rformat.format_numbers(column, digits))
        for head, column in zip(heads, values.T.tolist(), strict=True)
    ]
    return Table(rows, columns, title)


def table_text(table: Table, width: int, gap: int) -> str:
    """R's printout of a `number_table`, without its title."""
    cells, heads = [c.cells for c in table.columns], [c.head for c in table.columns]
    return rformat.table_text(cells, table.rows, heads, width=width, gap=gap)


@dataclass(frozen=True, eq=False)
class RegressionReport:
    """What the pls package's summary shows.

    Attributes
    ----------
    shape : The rows used, and the columns.
    dropped : The rows given but not used.
    segments : The sentence on the folds, or nothing.
    rmsep : (2, k + 1) or None
        CV and adjCV.
    explained : (2, k)
        Cumulative percentages, of the predictors and of the response.
    """

    title: str
    method: str
    response: str
    shape: tuple[int, int]
    dropped: int
    segments: str
    rmsep: Floats | None
    explained: Floats
    notes: Sequence[str] = ()

    def summary(self, width: int, digits: int = 4, gap: int = 2, what: str = "all") -> Summary:
        """The summary, whose text is R's. `what` may be "validation" or "training" alone."""
        (n, p), k = self.shape, self.explained.shape[1]
        heads, tables = [count_label(count) for count in range(k + 1)], []
        facts = [("X dimension", f"{n} × {p}"), ("Y dimension", f"{n} × 1")]
        facts += [("Fit method", self.method), ("Number of components considered", str(k))]
        lines = [f"Data: \tX dimension: {n} {p} ", f"\tY dimension: {n} 1"]
        lines += [f"{name}: {value}" for name, value in facts[2:]]
        if self.rmsep is not None and what != "training":
            table = number_table("VALIDATION: RMSEP", ["CV", "adjCV"], heads, self.rmsep, digits)
            lines += ["", table.title, self.segments, table_text(table, width, gap)]
            lines += [""] * (what == "all")
            facts.append(("Validation", self.segments))
            tables.append(table)
        if what != "validation":
            title, rows = "TRAINING: % variance explained", ["X", self.response]
            table = number_table(title, rows, heads[1:], self.explained, digits)
            lines += [table.title, table_text(table, width, gap)]
            tables.append(table)
        if self.dropped:
            lines.append(f"({self.dropped} observations deleted due to missingness)")
        return Summary(self.title, facts, tables, self.notes, "\n".join(lines))


IMPORTANCE = ("Standard deviation", "Proportion of Variance", "Cumulative Proportion")


def importance(deviations: Floats, decimals: int | None = None) -> Floats:
    """(3, k), the rows of `IMPORTANCE`. R rounds the shares to five `decimals`."""
    shares = deviations**2 / (deviations @ deviations or np.nan)
    both = np.array([shares, shares.cumsum()])
    return np.vstack([deviations, both if decimals is None else both.round(decimals)])


def importance_table(deviations: Floats, shown: int, digits: int) -> Table:
    """What ``summary(prcomp(...))`` shows, for the first `shown` components."""
    whole = shown == len(deviations)
    which = "components" if whole else f"first k={shown} (out of {len(deviations)}) components"
    heads = [f"PC{k}" for k in range(1, shown + 1)]
    values = importance(deviations, 5)[:, :shown]
    return number_table(f"Importance of {which}:", IMPORTANCE, heads, values, digits)


def importance_text(table: Table, width: int) -> str:
    """R's printout of an `importance_table`."""
    return f"{table.title}\n{table_text(table, width, 1)}"
