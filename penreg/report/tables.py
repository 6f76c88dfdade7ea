"""Plain tables: what a summary is made of, before any format is chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any


def shown(value: Any, digits: int = 4) -> str:
    """A value as a table shows it: `digits` decimals, or an exponent where those would mislead."""
    if isinstance(value, str):
        return value
    if isinstance(value, Integral):
        return f"{value:,}"
    if value is None or not math.isfinite(value):
        return "" if value is None else str(float(value))
    if value != 0 and not 1e-3 <= abs(value) < 1e9:
        return f"{value:.{digits - 1}e}"
    return f"{value + 0.0:.{digits if abs(value) < 1e4 else 1}f}"


@dataclass(frozen=True, eq=False)
class Column:
    """A column of a table.

    Attributes
    ----------
    values : Numbers, text, or None for an empty cell. CSV gets numbers in full.
    texts : What the other formats show; by default `shown` of each value.
    left : Whether it is aligned to the left.
    """

    head: str
    values: Sequence[Any] | Any
    texts: Sequence[str] | None = None
    left: bool = False

    @property
    def cells(self) -> Sequence[str]:
        """The text of each cell."""
        return [shown(value) for value in self.values] if self.texts is None else self.texts


@dataclass(frozen=True, eq=False)
class Table:
    """Labelled rows. `corner` heads the labels."""

    rows: Sequence[Any] | Any
    columns: Sequence[Column]
    title: str = ""
    corner: str = ""

    @staticmethod
    def of(frame: Any, title: str = "") -> "Table":
        """The table for a DataFrame."""
        columns = [Column(str(head), values.tolist()) for head, values in frame.items()]
        return Table(frame.index, columns, title, str(frame.index.name or ""))

    @property
    def labelled(self) -> list[Column]:
        """The columns, with the row labels as the first."""
        return [Column(self.corner, [str(row) for row in self.rows], left=True), *self.columns]
