"""Signs that a file was read wrongly, and how to read it instead."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from penreg.core.arrays import Ints
from penreg.core.errors import listing, warn
from penreg.formula.table import Table, row_label
from penreg.formula.values import Value, read_number

_SEPARATORS = {";": "';'", "\t": r"'\t'", "|": "'|'", ",": "','", " ": r"r'\s+'"}
_MISSING_CODES = np.array([-99, -999, -9999, -99999, 999, 9999, 99999], float)
#: Codes for missing values are sought in this many rows, and then confirmed in all.
_FIRST_ROWS = 2_000


def why_absent(name: str, table: Table) -> str:
    """How a misreading would explain that `table` lacks the column `name`; or nothing."""
    names = table.names
    if names and names[0].startswith("sep="):
        return f" The file seems to start with the line {names[0]!r}; read it with skiprows=1."
    for separator, spelling in _SEPARATORS.items() if 0 < len(names) < 3 else ():
        parts = [part.strip(" \"'") for part in names[0].split(separator)]
        if name in parts and len(parts) > (2 if separator == " " else 1):
            return (
                f" Its first column is named {names[0][:60]!r}, so the file seems to have been "
                f"read with the wrong separator. Try pandas.read_csv(path, sep={spelling})."
                + (" It may need decimal=',' and thousands='.' too." if separator == ";" else "")
            )
    unnamed = sum(column.startswith("Unnamed: ") for column in names)
    if unnamed > max(len(names) / 2, 1) or _is_in_first_rows(name, table):
        return (
            f" Its columns are {listing(map(repr, names), 3)}, so a title or an empty row seems "
            "to have been read as the header. Pass skiprows= to pandas.read_csv."
        )
    if names and sum(read_number(column) is not None for column in names) > len(names) / 2:
        return (
            f" Its columns are {listing(map(repr, names), 3)}, so the header row seems to be "
            "missing. Pass names= to pandas.read_csv, or name the columns."
        )
    return ""


def _is_in_first_rows(name: str, table: Table) -> bool:
    if not hasattr(table.data, "iloc"):
        return False
    top = table.data.iloc[:6, :200]
    return any(name in map(str, np.ravel(row)) for row in (*top.to_numpy(), *top.index))


def check_shift(data: Any) -> None:
    """Warn of what pandas makes of a file whose rows, but not header, end in a separator."""
    if not isinstance(data, pd.DataFrame) or data.empty or data.index.name is not None:
        return
    index = data.index
    # Distinct whole numbers are what filtering leaves, unless they count the rows from 1.
    if index.dtype.kind in "iu" and index.is_unique and (index[0], index[-1]) != (1, len(index)):
        return
    if data.iloc[:, -1].isna().all():
        warn(
            f"The last column, {data.columns[-1]!r}, is empty and the index holds values such as "
            f"{row_label(index, 0)}. If the file's rows end in a separator, each column now has "
            "its neighbour's name; read it with index_col=False."
        )


def check_totals(name: str, column: Value, kept: Ints, index: pd.Index) -> None:
    """Warn if the last row in use is the sum of those above it, as in a spreadsheet."""
    if column.kind != "number" or column.data.ndim > 1:
        return
    last = kept.max()
    above, total = column.data[:last], column.data[last]
    with np.errstate(all="ignore"):
        summed = abs(np.nansum(above) - total) < 1e-4 * total
    if summed and (above > 0).sum() >= 8 and not (above < 0).any():
        warn(
            f"In row {row_label(index, last)}, {name} is the sum of the rows above, so that seems "
            "to be a row of totals. It is fitted like any other; skipfooter=1 would leave it out."
        )


def check_codes(columns: Mapping[str, Value], kept: Ints, formula: str) -> None:
    """Warn of a value such as -999 that stands far from the rest of its column."""
    names = [name for name, v in columns.items() if v.kind == "number" and v.data.ndim == 1]
    if not names:
        return
    top = np.array([columns[name].data[:_FIRST_ROWS] for name in names])
    extremes = np.array([np.fmin.reduce(top, axis=1), np.fmax.reduce(top, axis=1)])
    for side, j in np.argwhere((extremes[:, :, None] == _MISSING_CODES).any(axis=2)):
        code, data = extremes[side, j], columns[names[j]].data[kept]
        others = data[(data != code) & ~np.isnan(data)]
        apart = others.size and (others / code).max() < 0.1
        if apart and code in data and f"{abs(code):.0f}" not in formula:
            warn(
                f"{names[j]} holds {code:.0f}, far from its other values, and it is fitted as a "
                f"number. If it means missing, read the file with na_values=[{code:.0f}]."
            )
