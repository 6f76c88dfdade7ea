"""Series and frames that are numbered by component, and print under the pls package's labels."""

from typing import Any

import numpy as np
import pandas as pd

from penreg.core.arrays import Floats
from penreg.r.objects import RFrame, RSeries
from penreg.r.state import settings
from penreg.report import rformat
from penreg.report.components import count_label


class _Slice(RSeries):
    """One model's values. Its name is the response, and ``attrs`` has its number of components."""

    def __repr__(self) -> str:
        return _slice_text(self, self.name, self.attrs["ncomp"])


class _Slices(RFrame):
    """A column for each number of components. ``attrs`` has the response."""

    @property
    def _constructor(self) -> Any:
        return RFrame

    def __repr__(self) -> str:
        response = self.attrs["response"]
        return "\n".join(_slice_text(values, response, count) for count, values in self.items())


class ByComponent(RSeries):
    """A value for each component, indexed by its number."""

    def __repr__(self) -> str:
        return repr(RSeries(self.to_numpy(), [f"Comp {k}" for k in self.index]))


def by_component(values: Floats) -> ByComponent:
    """Number the values from 1."""
    return ByComponent(values, pd.RangeIndex(1, len(values) + 1), copy=True)


def by_model(values: Floats, rows: Any, counts: list[int], response: str, one: bool) -> Any:
    """R's array of rows × response × models: a Series for `one` model, otherwise a DataFrame."""
    if one:
        series = _Slice(values[:, 0], rows, name=response, copy=True)
        series.attrs["ncomp"] = counts[0]
        return series
    frame = _Slices(values, rows, pd.Index(counts, name="ncomp"), copy=True)
    frame.attrs["response"] = response
    return frame


class Loadings(RFrame):
    """Loadings, printed as R does: small ones blank, and their sums of squares below."""

    @property
    def _constructor(self) -> Any:
        return RFrame

    def __repr__(self) -> str:
        values, width = self.to_numpy(float), settings().width
        cells = np.reshape(rformat.format_numbers(values.round(3), settings().digits), values.shape)
        cells[np.abs(values) < 0.1] = " " * len(cells[0, 0])
        table = rformat.table_text(
            cells.T.tolist(), self.index, self.columns, width=width, right=False
        )
        squares = (values**2).sum(axis=0)
        sums = np.array([squares, squares / len(values), squares.cumsum() / len(values)])
        rows = ["SS loadings", "Proportion Var", "Cumulative Var"]
        return f"\nLoadings:\n{table}\n\n{RFrame(sums.round(3), rows, self.columns)!r}"


def _slice_text(values: pd.Series, response: Any, count: Any) -> str:
    column = RFrame(values.to_numpy(), values.index, [response])
    return f", , {count_label(count)}\n\n{column!r}\n"
