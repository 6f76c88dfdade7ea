"""The matrix for new rows, from a spec alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core.arrays import Bools, Floats, Ints, Matrix
from penreg.core.errors import DataError, listing, suggestion
from penreg.core.spec import DesignSpec
from penreg.formula import matrix, selection
from penreg.formula.classes import in_class_order
from penreg.formula.evaluate import Evaluator
from penreg.formula.frame import Frame, encode
from penreg.formula.from_arrays import copy_rows, numbered, read_exog, scan
from penreg.formula.parser import parse_expression
from penreg.formula.table import Table, aligned, is_table, read_column


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to predict for.

    Attributes
    ----------
    x, offset : For the complete rows only. `x` is sparse if the data or the spec is.
    complete : Which of the rows given have every value that the model needs.
    index : The caller's index, for all the rows given.
    """

    x: Matrix
    offset: Floats | None
    complete: Bools
    index: pd.Index


def new_rows(spec: DesignSpec, data: Any, offset: Any = None) -> NewRows:
    """Build the columns of `spec` for `data`. No row depends on any other.

    Frames are matched by column name, and arrays by position. `offset` is needed, as values or
    a column's name, exactly when the fit was given offset values.
    """
    if spec.needs_offset and offset is None:
        raise DataError("The model was fitted with an offset, so new rows need offset= too.")
    if offset is not None and not spec.needs_offset:
        reason = "reads its offset from the new rows" if spec.offsets else "has no offset"
        raise DataError(f"The model {reason}, so leave offset= out.")
    new = (_from_arrays if spec.formula is None else _from_formula)(spec, data, offset)
    return replace(new, offset=in_class_order(new.offset, offset, spec.classes))


def _from_formula(spec: DesignSpec, data: Any, offset: Any) -> NewRows:
    if isinstance(data, np.ndarray) and not data.dtype.names:
        raise DataError(
            "The model was fitted with a formula, so new rows need their columns' names. "
            "Give a frame or a dict, not an array."
        )
    table = Table(data)
    frame = Frame(Evaluator(table, spec=spec))
    table.fetch({column.name for column in spec.columns})
    for variable in spec.variables:
        frame.add(parse_expression(variable.source))
    nodes = [parse_expression(source) for source in spec.offsets]
    parts = [selection.row_numbers(frame.add(node), node.text, True) for node in nodes]
    given = _given_offset(offset, table.data, table.index, table.labelled)
    complete, kept = _complete(list(frame.missing.values()), given, table.index)
    frame.check(kept)
    matrix.check_size(spec.terms, {v.label: v for v in spec.variables}, len(kept), spec.sparse)
    x = matrix.build(spec, encode(spec.variables, frame.rows(frame.values, kept)), len(kept))
    total = selection.add_offsets([part[kept] for part in (*parts, given) if part is not None])
    return NewRows(x, total, complete, table.index)


def _from_arrays(spec: DesignSpec, data: Any, offset: Any) -> NewRows:
    p = len(spec.names)
    if isinstance(data, pd.Series) and p > 1:
        data = data.to_frame().T
    only = _by_name(spec, Table(data)) if is_table(data) else None
    x, _ = read_exog(data, "the new data", [offset] if isinstance(offset, str) else [], only)
    if p > 1 and x.shape == (p, 1) and np.ndim(data) == 1:
        x = copy_rows(x.T, np.arange(1))
    if x.shape[1] != p:
        advice = " Leave out any column of ones." * (x.shape[1] == p + 1 and spec.intercept)
        raise DataError(
            f"The new data has {x.shape[1]:,} columns, but the model has {p:,}.{advice}"
        )
    labelled = isinstance(data, pd.Series | pd.DataFrame)
    index = data.index if labelled else pd.RangeIndex(x.shape[0])
    faults, given = scan(x, spec.names), _given_offset(offset, data, index, labelled)
    complete, kept = _complete(list(faults.missing.values()), given, index)
    faults.check(kept, index)
    x = x if complete.all() else copy_rows(x, kept)
    return NewRows(x, None if given is None else given[kept], complete, index)


def _by_name(spec: DesignSpec, table: Table) -> tuple[str, ...] | None:
    """The columns to pick, or None to take them by position."""
    if tuple(table.names) == spec.names:
        return None
    wanted = spec.names
    if spec.named and _has_default_labels(spec, table):
        wanted = tuple(map(str, range(len(wanted))))
    absent = [name for name in wanted if name not in table]
    if absent and not spec.named:
        return None
    if absent:
        raise DataError(
            f"The new data has no column {listing(map(repr, absent))}, which the model uses."
            + (suggestion(absent[0], table.names) or " An array would be matched by position.")
        )
    if len(set(spec.names)) < len(spec.names):
        raise DataError("The model has repeated column names, so give the same columns in order.")
    return wanted


def _has_default_labels(spec: DesignSpec, table: Table) -> bool:
    """Whether `table` labels from 0, as pandas does, the columns that the fit numbered from 1."""
    names = spec.names
    if not names or names[0] in table or names != numbered(names[0][:1], len(names)):
        return False
    return any(name.isdigit() for name in table.names)


def _given_offset(offset: Any, data: Any, index: pd.Index, labelled: bool) -> Floats | None:
    if offset is None:
        return None
    if isinstance(offset, str) and is_table(data) and offset in (table := Table(data)):
        offset = table.raw(offset)
    value = read_column(aligned(offset, "offset", index, labelled), "offset")
    return selection.row_numbers(value, "offset", matrix=True)


def _complete(missing: list[Bools], offset: Floats | None, index: pd.Index) -> tuple[Bools, Ints]:
    if offset is not None:
        missing = [*missing, read_column(offset, "offset").missing()]
    complete = ~np.logical_or.reduce([np.zeros(len(index), bool), *missing])
    kept = np.flatnonzero(complete)
    if offset is not None:
        selection.check_finite("offset", offset, kept, index)
    return complete, kept
