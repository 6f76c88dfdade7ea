"""One view of the kinds of data that people hold, and their columns as R's vectors."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from penreg.core.arrays import Bools
from penreg.core.errors import DataError
from penreg.core.spec import Label
from penreg.formula.values import Value, any_in_row, collation_key, level_name

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_POLARS_TEXT = {"String", "Categorical", "Enum"}
_TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period"}


class Table:
    """Named columns of equal length. It never changes the data that it wraps.

    Attributes
    ----------
    names : The column names as text, repeats included.
    index : The caller's row labels, or 0, 1, ... where `labelled` is False.
    fetched : The columns that `fetch` read. Every entry of theirs is finite.
    """

    def __init__(self, data: Any) -> None:
        if isinstance(data, pd.Series):
            data = data.to_frame().T
        elif isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
            data = pd.DataFrame(data)
        self.data = data
        keys, self.index, self.labelled = _layout(data)
        self.names = [str(key) for key in keys]
        self.keys = dict(zip(self.names, keys, strict=True))
        self.fetched: dict[str, Value] = {}

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, name: object) -> bool:
        return name in self.keys

    def raw(self, name: str) -> Any:
        """A column as the caller holds it, in the table's row order."""
        if len(self.keys) < len(self.names) and (times := Counter(self.names)[name]) > 1:
            raise DataError(f"The data has {times} columns named {name!r}. Rename or drop one.")
        column = self.data[self.keys[name]]
        if not isinstance(self.data, Mapping):
            return column
        if np.ndim(column) == 0:
            return [column] * len(self)
        return aligned(column, name, self.index, self.labelled)

    def missing(self, name: str) -> Bools:
        """Which rows lack a value in a column of any type."""
        column = self.raw(name)
        return any_in_row(
            np.asarray(pd.isna(column if is_table(column) else _as_array(column, name)))
        )

    def value(self, name: str) -> Value:
        """A column as a vector, or as a matrix where a dict holds one."""
        return self.fetched.get(name) or read_column(self.raw(name), name)

    def fetch(self, names: Collection[str]) -> None:
        """Read many short columns of numbers at once. pandas is slow to give them one by one."""
        frame, unique = self.data, len(self.keys) == len(self.names)
        if not (isinstance(frame, pd.DataFrame) and unique and len(names) > 50):
            return
        if len(self) >= 5_000:
            return
        kinds = [dtype.kind for dtype in frame.dtypes.tolist()]
        places = [j for j, name in enumerate(self.names) if name in names and kinds[j] in "iuf"]
        block = frame.take(places, axis=1).to_numpy(dtype=float, na_value=np.nan)
        block = np.asfortranarray(block)
        for j, column, finite in zip(places, block.T, np.isfinite(block).all(axis=0), strict=True):
            if finite:
                self.fetched[self.names[j]] = Value("number", column, whole=kinds[j] != "f")


def library(data: Any) -> str:
    """The package that an object's type comes from, found without importing it."""
    return type(data).__module__.partition(".")[0]


def is_table(data: Any) -> bool:
    """Whether `data` has named columns."""
    if library(data) in ("polars", "pyarrow"):
        return len(getattr(data, "shape", ())) == 2
    # A sparse matrix in the DOK format is a dict.
    return isinstance(data, pd.DataFrame | Mapping) and library(data) != "scipy"


def _layout(data: Any) -> tuple[list[Any], pd.Index, bool]:
    if isinstance(data, pd.DataFrame):
        return data.columns.tolist(), data.index, True
    if isinstance(data, Mapping):
        for column in data.values():
            if isinstance(column, pd.Series | pd.DataFrame):
                return list(data), column.index, True
        lengths = (len(column) for column in data.values() if np.ndim(column))
        return list(data), pd.RangeIndex(next(lengths, min(len(data), 1))), False
    if is_table(data):
        names = data.columns if library(data) == "polars" else data.column_names
        return list(names), pd.RangeIndex(len(data)), False
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names), pd.RangeIndex(len(data)), False
    advice = {
        "str": "To use a file, read it first, as with pandas.read_csv.",
        "LazyFrame": "Call its collect() first.",
        "ndarray": "A matrix can be one term, as in {'y': y, 'x': matrix}.",
    }.get(type(data).__name__, "")
    if library(data) == "dask":
        advice = (
            "Call its compute() first; only lasso, ridge, elastic_net, lm, best_subset, pcr, plsr "
            "and vif take a Dask frame."
        )
    raise DataError(
        "data must be a pandas or polars DataFrame, a pyarrow Table or a dict of arrays, "
        f"not {library(data)}.{type(data).__name__}. {advice}".replace("builtins.", "").rstrip()
    )


def aligned(values: Any, name: str, index: pd.Index, labelled: bool) -> Any:
    """`values` with an entry for each row: by label where both sides have labels."""
    if labelled and isinstance(values, pd.Series | pd.DataFrame):
        if values.index.equals(index):
            return values
        advice = "Give it the data's index, or pass its .to_numpy() to match by position."
        if not (values.index.is_unique and index.is_unique):
            raise DataError(
                f"The index of {name} differs from the data's, and repeated labels make the "
                f"match ambiguous. {advice}"
            )
        same_depth = values.index.nlevels == index.nlevels
        places = values.index.get_indexer(index) if same_depth else np.full(len(index), -1)
        if (places < 0).any():
            raise DataError(
                f"The index of {name} lacks {(places < 0).sum():,} of the data's row labels, "
                f"such as {row_label(index, int(np.argmin(places)))}. {advice}"
            )
        return values.iloc[places]
    if not is_sequence(values):
        raise DataError(f"{name} must have one entry for each row, not be {values!r:.60}.")
    if len(values) != len(index):
        raise DataError(f"{name} has {len(values):,} entries, but there are {len(index):,} rows.")
    return values


def is_sequence(values: Any) -> bool:
    """Whether `values` is a list, an array or the like, of one dimension or more."""
    return (
        hasattr(values, "__len__")
        and not isinstance(values, str | bytes | Mapping | set | frozenset | type)
        and getattr(values, "ndim", 1) > 0
        and library(values) != "scipy"
    )


def row_label(index: pd.Index, position: int) -> str:
    """A row's label, for a message."""
    return repr(index[position : position + 1].tolist()[0])


def read_column(column: Any, name: str) -> Value:
    """Any kind of column as a Value. Its numbers may share the caller's memory."""
    if not isinstance(column, pd.Series) and is_table(column):
        return _read_matrix(Table(column), name)
    if library(column) == "polars" and type(column.dtype).__name__ in _POLARS_TEXT:
        return _read_polars_text(column)
    column = _as_array(column, name)
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        return read_column(column.__arrow_array__(), name)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = tuple(map(plain_label, dtype.categories.tolist()))
        return Value("factor", column.codes, True, levels, bool(dtype.ordered))
    if dtype.kind in "biuf":
        return _read_numbers(column)
    return _read_objects(column, name)


def _as_array(column: Any, name: str) -> Any:
    if isinstance(column, pd.Series | pd.Index):
        return column.values if isinstance(column.dtype, np.dtype) else column.array
    if library(column) == "pyarrow":
        return _from_arrow(column, name)
    if library(column) == "polars":
        return _from_polars(column)
    if isinstance(column, pd.api.extensions.ExtensionArray):
        return column
    if isinstance(column, np.ma.MaskedArray):
        return np.array(column.tolist(), dtype=object)
    try:
        array = np.asarray(column)
    except ValueError:
        raise DataError(f"The rows of {name} differ in length.") from None
    if array.ndim > 2:
        raise DataError(f"{name} has {array.ndim} dimensions; it can have one or two.")
    # Beside a NaN in a list, NumPy would turn True into 1; beside a string, NaN into "nan".
    logical = isinstance(column, list) and array.dtype.kind == "f" and bool in map(type, column)
    return np.array(column, dtype=object) if logical or array.dtype.kind in "UST" else array


def _from_arrow(column: Any, name: str) -> Any:
    from pyarrow import types

    if types.is_integer(column.type) and column.null_count:
        return pd.arrays.ArrowExtensionArray(column)
    if types.is_integer(column.type) or types.is_floating(column.type):
        return column.to_numpy(zero_copy_only=False)
    return _as_array(column.to_pandas(), name)


def _from_polars(column: Any) -> Any:
    if not column.dtype.is_integer():
        return column.to_numpy()
    if str(column.dtype).endswith("128"):
        return np.array(column.to_list(), dtype=object)
    if not column.null_count():
        return column.to_numpy()
    return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())


def _read_polars_text(column: Any) -> Value:
    """Coded by polars, which spares making a Python string for every row."""
    import polars as pl

    kind: Any = "text" if column.dtype == pl.String else "factor"
    if column.dtype != pl.Enum:
        column = column.cast(pl.String)
        column = column.cast(pl.Enum(sorted(column.unique().drop_nulls(), key=collation_key)))
    codes = column.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return Value(kind, codes, True, tuple(column.dtype.categories))


def _read_matrix(table: Table, name: str) -> Value:
    columns = [table.value(column) for column in table.names]
    if len(columns) == 1:
        return columns[0]
    if not columns or any(column.coded or column.data.ndim > 1 for column in columns):
        raise DataError(f"{name} must be one column, or several columns of numbers.")
    data = np.column_stack([column.data for column in columns])
    return Value("number", data, names=tuple(table.names))


def _read_numbers(column: Any) -> Value:
    kind: Any = "logical" if column.dtype.kind == "b" else "number"
    if isinstance(column, np.ndarray):
        data = column.astype(float, copy=False)
    else:
        data = column.to_numpy(dtype=float, na_value=np.nan)
    return Value(kind, data, whole=column.dtype.kind in "iu")


def _read_objects(column: Any, name: str) -> Value:
    """Text, or Python objects that may turn out to be numbers."""
    if column.dtype.kind in "mM":
        raise _time_error(name, "timedelta" if column.dtype.kind == "m" else "date")
    try:
        codes, distinct = pd.factorize(column.ravel() if column.ndim > 1 else column)
    except (TypeError, NotImplementedError):
        raise DataError(f"{name} holds lists or other objects, not one value a row.") from None
    labels = np.asarray(distinct, dtype=object)
    found = pd.api.types.infer_dtype(labels)
    if found in _TIMES:
        raise _time_error(name, found)
    if found in ("mixed", "mixed-integer") and all(isinstance(x, int | float) for x in labels):
        found = "floating"
    if found in _NUMBERS or found == "boolean":
        data = np.append(labels.astype(float), np.nan)[codes].reshape(column.shape)
        return Value("logical" if found == "boolean" else "number", data, whole=found == "integer")
    if found == "complex" or column.ndim > 1:
        raise DataError(f"{name} must hold real numbers, not values such as {labels[0]!r}.")
    if found == "string":
        return Value("text", codes, True, tuple(map(str, labels)))
    places: dict[str, int] = {}
    merged = [places.setdefault(level_name(plain_label(label)), len(places)) for label in labels]
    return Value("text", np.array([*merged, -1])[codes], True, tuple(places))


def plain_label(label: Any) -> Label:
    """A level or a column's label as text, a number or a truth value."""
    if isinstance(label, np.generic) and label.dtype.kind in "biuf":
        label = label.item()
    if isinstance(label, bytes):
        return label.decode(errors="replace")
    return label if type(label) in (str, int, float, bool) else str(label)


def _time_error(name: str, kind: str) -> DataError:
    column = f"data[{name!r}]"
    if kind.startswith("timedelta"):
        what, fix = "durations", f"pd.to_timedelta({column}).dt.total_seconds()"
    elif kind == "time":
        what, fix = "times of day", f"pd.to_timedelta({column}.astype(str)).dt.total_seconds()"
    else:
        dates = f"{column}.dt.to_timestamp()" if kind == "period" else column
        since = "pd.Timestamp('1970-01-01', tz='UTC')"
        what, fix = "dates", f"(pd.to_datetime({dates}, utc=True) - {since}).dt.days"
    return DataError(
        f"{name} holds {what}, which have no one scale. Leave it out, or make it a number: "
        f"{column} = {fix}"
    )
