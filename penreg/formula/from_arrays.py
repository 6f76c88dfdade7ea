"""A response and a matrix, made into a Design without copying the matrix."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from penreg.core.arrays import Bools, Floats, Ints, Matrix, is_sparse
from penreg.core.checks import flag
from penreg.core.design import Design, column_digest
from penreg.core.errors import DataError
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec
from penreg.formula import selection
from penreg.formula.classes import with_classes
from penreg.formula.matrix import canonical
from penreg.formula.table import Table, aligned, is_sequence, is_table, library, read_column
from penreg.formula.values import Value, odd_one


@dataclass(frozen=True, eq=False)
class ArrayInput:
    """Arrays as the caller gave them.

    Columns without names get `prefix` and a number. `called` has the caller's own words for
    `endog` and `exog`, for messages.
    """

    endog: Any
    exog: Any
    weights: Any = None
    offset: Any = None
    subset: Any = None
    intercept: bool = True
    prefix: str = "x"
    called: tuple[str, str] = ("endog", "exog")

    def design(
        self,
        *,
        response: str = "numeric",
        reserved: Collection[str] = (),
        sparse: bool = False,
        keep_weightless: bool = False,
    ) -> Design:
        """Check the arrays and choose the rows; see `FormulaInput.design`.

        Columns of a frame that are `reserved`, or named by `weights` or `offset`, are left out.
        """
        taken = {*reserved, *(v for v in (self.weights, self.offset) if isinstance(v, str))}
        y_name, x_name = self.called
        x, names = read_exog(self.exog, x_name, without=taken)
        if is_sparse(x) and not sparse:
            raise DataError(
                f"{x_name} is sparse, which only lasso, ridge and elastic_net take. "
                f"For this fit, pass {x_name}.toarray()."
            )
        index, labelled = self._index(x.shape[0])
        given = {"weights": self.weights, "offset": self.offset}
        values = {k: self._read(v, k, index, labelled) for k, v in given.items() if v is not None}
        label = "" if response == "none" else _response_label(self.endog)
        endog = None if response == "none" else self._read(self.endog, y_name, index, labelled)
        numbers = {k: selection.row_numbers(v, k, k == "offset") for k, v in values.items()}
        spec_names = names or numbered(self.prefix, x.shape[1])
        faults = scan(x, spec_names)
        missing = dict(faults.missing)
        for name, value in [*([(label, endog)] if endog else []), *values.items()]:
            if (lacking := value.missing()).any():
                missing[name] = missing.get(name, False) | lacking
        chosen = selection.subset_positions(self.subset, index, labelled)
        weights, offset = numbers.get("weights"), numbers.get("offset")
        kept, tally = selection.select_rows(index, chosen, missing, weights, keep_weightless)
        selection.check_some_left(tally)
        faults.check(kept, index)
        y, classes = np.zeros(len(kept)), None
        if endog is not None:
            selection.check_finite(label, endog.data, kept, index)
            y, classes = selection.code_response(label, endog.take(kept), response)
        if offset is not None:
            selection.check_finite("offset", offset, kept, index)
        spec = DesignSpec(
            None,
            label,
            spec_names,
            flag("intercept", self.intercept),
            classes=classes,
            needs_offset=offset is not None,
            named=is_table(self.exog) or bool(names),
        )
        whole = np.array_equal(kept, np.arange(len(index)))
        weights, offset = (None if v is None else v[kept] for v in (weights, offset))
        rows = Rows(x if whole else copy_rows(x, kept), y, weights, offset)
        digest = faults.digest if whole else None
        design = Design(rows, spec, kept, index, tally, selection.row_notes(tally), digest)
        return with_classes(design, endog, self.offset, self.endog)

    def per_row(self, value: Any, name: str, design: Design) -> Any:
        """A column's name, a Series or an array with an entry a row, cut down to the kept rows."""
        index, labelled = self._index(len(design.index))
        return selection.kept_entries(self._column(value, name), name, index, labelled, design.kept)

    def _index(self, n: int) -> tuple[pd.Index, bool]:
        for given in (self.exog, self.endog):
            if isinstance(given, pd.Series | pd.DataFrame) and len(given) == n:
                return given.index.copy(deep=True), True
        return pd.RangeIndex(n), False

    def _column(self, value: Any, name: str) -> Any:
        if not isinstance(value, str):
            return value
        if name != self.called[0] and is_table(self.exog) and value in (table := Table(self.exog)):
            return table.raw(value)
        advice = {"endog": "For a formula, use from_formula.", "y": "Pass the column itself."}.get(
            name, f"{self.called[1]} has no such column."
        )
        raise DataError(f"{name} must have one entry for each row, not be {value!r:.60}. {advice}")

    def _read(self, value: Any, name: str, index: pd.Index, labelled: bool) -> Value:
        return read_column(aligned(self._column(value, name), name, index, labelled), name)


def _response_label(endog: Any) -> str:
    if isinstance(endog, pd.DataFrame) and endog.shape[1] == 1:
        return str(endog.columns[0])
    name = getattr(endog, "name", None)
    return name if isinstance(name, str) and name else "y"


@lru_cache(maxsize=8)
def numbered(prefix: str, count: int) -> tuple[str, ...]:
    """Names for columns that have none."""
    return tuple([f"{prefix}{j}" for j in range(1, count + 1)])


def read_exog(
    exog: Any, name: str, without: Collection[str] = (), only: Sequence[str] | None = None
) -> tuple[Matrix, tuple[str, ...]]:
    """Predictors as a `Matrix`, and their names if they have any. `only` picks from a table."""
    if library(exog) == "scipy" and hasattr(exog, "nnz"):
        if exog.dtype.kind not in "biuf" or exog.ndim > 2:
            raise DataError(f"{name} must be a matrix of real numbers.")
        return canonical(exog if exog.ndim == 2 else exog.reshape(-1, 1)), ()
    if library(exog) == "dask":
        raise DataError(
            f"{name} is a Dask collection, but arrays must be in memory. Call its compute(), or "
            "give the frame to a fit with a formula, as in lasso('y ~ .', frame)."
        )
    if isinstance(exog, str):
        raise DataError(
            f"{name} must be a matrix of numbers, not str. model_matrix makes one from a formula."
        )
    if isinstance(exog, pd.Series) and exog.name is not None:
        exog = exog.to_frame()
    if is_table(exog):
        return _read_table(Table(exog), name, without, only)
    if not is_sequence(exog):
        raise DataError(f"{name} must be a matrix of numbers, not {type(exog).__name__}.")
    data = _numbers(read_column(exog, name), name)
    return _contiguous(data[:, None] if data.ndim == 1 else data), ()


def _read_table(
    table: Table, name: str, without: Collection[str], only: Sequence[str] | None
) -> tuple[Matrix, tuple[str, ...]]:
    names = table.names if only is None else list(only)
    if without:
        names = [column for column in names if column not in without]
    frame, named = table.data, True
    if isinstance(frame, pd.DataFrame):
        named = not frame.columns.equals(pd.RangeIndex(len(names)))
        if names != table.names and len(table.keys) == len(table.names):
            frame = frame[[table.keys[column] for column in names]]
        kinds = set(frame.dtypes.tolist())
        if frame.shape[1] == len(names) and (names == table.names or frame is not table.data):
            if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
                return _contiguous(frame.to_numpy(dtype=float)), tuple(names) if named else ()
            if all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in kinds):
                return canonical(frame.sparse.to_coo()), tuple(names) if named else ()
    x = np.empty((len(table), len(names)), order="F")
    for j, column in enumerate(names):
        what = f"Column {column!r} of {name}"
        x[:, j] = selection.row_numbers(Value("number", _numbers(table.value(column), what)), what)
    return x, tuple(names) if named else ()


def _numbers(value: Value, name: str) -> Floats:
    if value.coded:
        sample = f" such as {odd_one(value.levels)!r}" if value.levels else ""
        raise DataError(
            f"{name} holds text or categories{sample}, not numbers. Convert it, or use a "
            "formula, which turns categories into columns."
        )
    return value.data


def _contiguous(x: Floats) -> Floats:
    return x if x.flags.f_contiguous or x.flags.c_contiguous else np.ascontiguousarray(x)


def copy_rows(x: Matrix, rows: Ints) -> Matrix:
    """A copy of some rows, dense or sparse as `x` is."""
    return canonical(x[rows]) if is_sparse(x) else _contiguous(x[rows])


class Faults(NamedTuple):
    """Where a matrix is not finite, by column name; and its digest, if it is dense."""

    missing: dict[str, Bools]
    infinite: dict[str, Bools]
    digest: Floats | None

    def check(self, kept: Ints, index: pd.Index) -> None:
        """Refuse infinity in the kept rows."""
        for name, rows in self.infinite.items():
            selection.check_finite(name, np.where(rows, np.inf, 0.0), kept, index)


def scan(x: Matrix, names: Sequence[str]) -> Faults:
    """One pass over `x`, and a closer look at only those columns that it shows to need one."""
    if is_sparse(x):
        entries = np.flatnonzero(~np.isfinite(x.data))
        digest, suspect = None, np.unique(np.searchsorted(x.indptr, entries, side="right") - 1)
    else:
        digest = column_digest(x)
        suspect = np.flatnonzero(~np.isfinite(digest))
    faults = Faults({}, {}, digest)
    for j in suspect:
        column = x[:, [j]].toarray()[:, 0] if is_sparse(x) else x[:, j]
        for found, rows in (faults.missing, np.isnan(column)), (faults.infinite, np.isinf(column)):
            if rows.any():
                found[names[j]] = found.get(names[j], False) | rows
    return faults
