"""Values and functions that the user supplies through `env`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from penreg.core.errors import FormulaError
from penreg.formula.syntax import Node
from penreg.formula.table import Table, aligned, is_sequence, read_column
from penreg.formula.values import Unusable, Value, entries


def read_outside(value: Any, name: str, table: Table) -> Value:
    """A value from `env`: a column if it has an entry for each row, otherwise a constant."""
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if not is_sequence(value):
        if not pd.api.types.is_scalar(value):
            raise Unusable(f"env holds a {type(value).__name__} for it, not numbers or text")
        return read_column([value], name)._replace(per_row=False)
    if len(value) == len(table):
        return read_column(aligned(value, name, table.index, table.labelled), name)
    return read_column(value, name)._replace(per_row=False)


def is_own_function(value: Any) -> bool:
    """Whether `value` overrides a built-in. ``env=globals()`` may hold namesakes that must not."""
    home = getattr(value, "__module__", None) or ""
    return callable(value) and home.partition(".")[0] not in ("penreg", "patsy")


def call_outside(
    function: Callable[..., Any], node: Node, arguments: list[Value], n_rows: int
) -> Value:
    """Call a user's function with NumPy arrays, and read what it returns."""
    pairs = list(zip(node.tags, map(_for_python, arguments), strict=True))
    try:
        result = function(*(a for tag, a in pairs if not tag), **{t: a for t, a in pairs if t})
    except Exception as error:
        raise FormulaError(f"{node.text} raised {type(error).__name__}: {error}") from error
    if not is_sequence(result):
        return read_column([result], node.text)._replace(per_row=False)
    per_row = len(result) == n_rows and any(argument.per_row for argument in arguments)
    return read_column(result, node.text)._replace(per_row=per_row)


def depends_on_other_rows(
    function: Callable[..., Any], node: Node, arguments: list[Value], result: Value
) -> bool:
    """Whether the function gives other values when it sees only some rows, as centring would."""
    n_rows = len(result.data)
    if not result.per_row or n_rows < 4:
        return False
    for rows in np.arange(n_rows - 1, 0, -3)[:100], np.array([n_rows // 2, 0]):
        some = [value.take(rows) if value.per_row else value for value in arguments]
        try:
            alone = call_outside(function, node, some, len(rows))
        except FormulaError:
            return True
        if not _same(alone, result.take(rows)):
            return True
    return False


def _same(a: Value, b: Value) -> bool:
    if a.data.shape != b.data.shape:
        return False
    if a.coded or b.coded:
        return entries(a._replace(per_row=False), "") == entries(b._replace(per_row=False), "")
    return bool(np.allclose(a.data, b.data, rtol=1e-9, atol=0, equal_nan=True))


def _for_python(value: Value) -> Any:
    """Copies, so that a function cannot change the caller's data."""
    if not value.per_row and len(value.data) == 1:
        single = entries(value, "")[0]
        # R's 2 is a float, but Python's functions often want an int.
        return int(single) if isinstance(single, float) and single.is_integer() else single
    if value.coded:
        return np.array([*value.levels, None], dtype=object)[value.data]
    complete_logical = value.kind == "logical" and not value.missing().any()
    return value.data.astype(bool if complete_logical else float)
