"""Columns and names that suggest a mistake, and what to say about each."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from penreg.core.errors import DataError, FormulaError, listing, suggestion, warn
from penreg.formula.syntax import quote_name
from penreg.formula.table import Table
from penreg.formula.values import Value, odd_one, read_number

_NUMBER_LIKE = re.compile(
    r"""[\s'"(<>~=+\-−–]*+(?:[$€£¥₹]|USD|EUR|GBP|CHF)?[\s+\-−–]*+
    [.,]?\d[\d.,'’\s]*+(?:[eE][+-]?\d+)?
    (?:[%$€£¥₹kKM]|USD|EUR|GBP|CHF|(?<=\s)[a-zµ°/]{1,4})?[\s'")*\-]*""",
    re.VERBOSE,
)
_ROW_NUMBERS = re.compile(r"Unnamed: 0(\.\d+)?|rownames|row\.names|\.\.\.1")
_SEPARATORS = {";": "';'", "\t": r"'\t'", "|": "'|'", ",": "','", " ": r"r'\s+'"}


def unknown_column(name: str, table: Table, env: Mapping[str, Any]) -> FormulaError:
    """The error for a name that is not in the data, with the likeliest reason."""
    if name == ".":
        return FormulaError("A . stands for other columns only as a term, not inside a call.")
    near = suggestion(name, [*table.names, *map(str, env)])
    reason = _misread(name, table) or _needs_backticks(name, table) or near
    reason = reason or (
        f" Its columns are {listing(map(repr, table.names))}. "
        f"A value from outside the data comes through env={{{name!r}: ...}}."
    )
    return FormulaError(f"The data has no column {name!r}.{reason}")


def _misread(name: str, table: Table) -> str:
    """How the file seems to have been misread, if it was."""
    names = table.names
    if names and names[0].startswith("sep="):
        return f" The file seems to start with the line {names[0]!r}; read it with skiprows=1."
    for separator, spelling in _SEPARATORS.items() if 0 < len(names) < 3 else ():
        parts = [part.strip(" \"'") for part in names[0].split(separator)]
        if name in parts and len(parts) > (2 if separator == " " else 1):
            return (
                f" Its first column is named {names[0][:60]!r}, so the file seems to have been "
                f"read with the wrong separator. Try pandas.read_csv(path, sep={spelling})."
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


def _needs_backticks(name: str, table: Table) -> str:
    piece = re.compile(rf"(?<![\w.]){re.escape(name)}(?![\w.])")
    for column in table.names:
        if column.strip() != name and piece.search(column):
            return f" A name such as {column!r} needs backticks: {quote_name(column)}."
    return ""


def check_not_numbers(label: str, value: Value) -> None:
    """Refuse text that is mostly numbers, or warn where it has few values."""
    levels = [str(level) for level in value.levels[:1000]]
    like = np.array([_NUMBER_LIKE.fullmatch(level) is not None for level in levels], bool)
    if not like.any():
        return
    rows = np.bincount(value.data + 1, minlength=len(levels) + 1)[1 : len(levels) + 1]
    if like.mean() <= 0.5 and rows[like].sum() <= rows.sum() / 2:
        return
    example = odd_one(levels)
    message = (
        f"{label} looks like numbers, but is stored as text because of values such as "
        f"{example!r}. Convert it, as with pandas.to_numeric or the decimal=, thousands= and "
        f"na_values= of pandas.read_csv. If it is meant as categories, write factor({label})."
    )
    if len(levels) > 10:
        raise DataError(message)
    if read_number(example) is None:
        warn(message)


def check_text(label: str, value: Value, dotted: bool) -> None:
    """Check a column of text that is about to become a factor."""
    check_not_numbers(label, value)
    n_levels = len(value.levels)
    if dotted and n_levels > 10 and n_levels >= 0.9 * (n_rows := int((value.data >= 0).sum())):
        raise DataError(
            f"{label} is text with {n_levels:,} different values in {n_rows:,} rows, such as "
            f"{value.levels[0]!r}, so it would get a column for nearly every row. Leave it out "
            f"with '. - {label}', or write factor({label}) if that is meant."
        )


def check_levels(label: str, levels: tuple[Any, ...]) -> None:
    """Warn of levels that differ only by case or outer spaces."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        if isinstance(level, str):
            groups.setdefault(level.strip().casefold(), []).append(level)
    alike = [level for group in groups.values() if len(group) > 1 for level in group]
    if alike:
        warn(
            f"{label} has levels that differ only by case or spaces: {listing(map(repr, alike))}. "
            "They are kept apart, as in R; .str.strip().str.lower() would merge them."
        )


def check_row_numbers(label: str, name: str) -> None:
    """Warn of a column that ``.`` reached and whose name marks it as saved row numbers."""
    if _ROW_NUMBERS.fullmatch(name):
        warn(
            f"{label} looks like row numbers, and . makes it a predictor. Leave it out with "
            f"'. - {label}', or read the file with index_col=0."
        )
