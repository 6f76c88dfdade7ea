"""Columns and names that suggest a mistake, and what to say about each."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from penreg.core.errors import DataError, FormulaError, listing, suggestion, warn
from penreg.formula.misread import why_absent
from penreg.formula.syntax import quote_name
from penreg.formula.table import Table
from penreg.formula.values import Value, odd_one, read_number

_NUMBER_LIKE = re.compile(
    r"""[\s'"(<>~=+\-−–]*+(?:[$€£¥₹]|USD|EUR|GBP|CHF)?[\s+\-−–]*+
    [.,]?\d[\d.,'’\s]*+(?:[eE][+-]?\d+)?
    (?:[%$€£¥₹kKM]|USD|EUR|GBP|CHF|(?<=\s)[a-zµ°/]{1,4})?[\s'")*\-]*""",
    re.VERBOSE,
)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})([ T]\d\d?:\d\d.*)?")
_ROW_NUMBERS = re.compile(r"Unnamed: 0(\.\d+)?|rownames|row\.names|\.\.\.1")
_COUNTERS = {"index", "level_0", "id", "row", "obs", "no"}
_MISSING_WORDS = {"", "?", ".", "-", "--", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null"}
_MISSING_WORDS |= {"missing", "\\n", "#null!", "#value!", "#div/0!", "#ref!"}


def unknown_column(name: str, table: Table, env: Mapping[str, Any]) -> FormulaError:
    """The error for a name that is not in the data, with the likeliest reason."""
    if name == ".":
        return FormulaError("A . stands for other columns only as a term, not inside a call.")
    if name in table.index.names:
        return FormulaError(f"{name!r} is the data's index, not a column. Pass data.reset_index().")
    near = suggestion(name, [*table.names, *map(str, env)])
    reason = why_absent(name, table) or _needs_backticks(name, table) or near
    reason = reason or (
        f" Its columns are {listing(map(repr, table.names))}. "
        f"A value from outside the data comes through env={{{name!r}: ...}}."
    )
    return FormulaError(f"The data has no column {name!r}.{reason}")


def _needs_backticks(name: str, table: Table) -> str:
    piece = re.compile(rf"(?<![\w.]){re.escape(name)}(?![\w.])")
    for column in table.names:
        if column.strip() != name and piece.search(column):
            return f" A name such as {column!r} needs backticks: {quote_name(column)}."
    return ""


def check_not_numbers(label: str, value: Value) -> bool:
    """Refuse text that is mostly numbers. Where it has few values, warn and return False."""
    levels = [str(level) for level in value.levels[:1000]]
    # Among few values, a unit that they share makes labels, such as "36 months" and "60 months".
    unit = _usual_ending(levels) if len(levels) > 10 else ""
    like = np.array(
        [bool(_NUMBER_LIKE.fullmatch(text.removesuffix(unit))) for text in levels], bool
    )
    if not like.any():
        return True
    rows = np.bincount(value.data + 1, minlength=len(levels) + 1)[1 : len(levels) + 1]
    if like.mean() <= 0.5 and rows[like].sum() <= rows.sum() / 2:
        return True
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
    return False


def _usual_ending(levels: list[str]) -> str:
    """What most often follows the last digit."""
    return Counter(re.split(r"\d", level)[-1] for level in levels).most_common(1)[0][0]


def check_text(label: str, value: Value, dotted: bool) -> None:
    """Check a column of text that is about to become a factor."""
    if check_not_numbers(label, value):
        _check_missing_words(label, value)
    n_levels = len(value.levels)
    if dotted and n_levels > 10 and n_levels >= 0.9 * (n_rows := int((value.data >= 0).sum())):
        raise DataError(
            f"{label} is text with {n_levels:,} different values in {n_rows:,} rows, such as "
            f"{value.levels[0]!r}, so it would get a column for nearly every row. Leave it out "
            f"with '. - {label}', or write factor({label}) if that is meant."
        )
    if n_levels > 10 and all(_DATE.fullmatch(str(level)) for level in value.levels):
        warn(
            f"{label} holds dates as text, such as {value.levels[0]!r}, so each of the "
            f"{n_levels:,} is a level of its own. For a trend, convert it to a number, by way of "
            f"pandas.to_datetime; if levels are meant, write factor({label})."
        )


def _check_missing_words(label: str, value: Value) -> None:
    words = _MISSING_WORDS - {"-"} if "+" in value.levels else _MISSING_WORDS
    if found := [level for level in value.levels if str(level).strip().casefold() in words]:
        warn(
            f"{label} holds {listing(map(repr, found))}, which is fitted as a level of its own. "
            f"If it means missing, read the file with na_values={found[:8]}; if it is a "
            f"category, write factor({label})."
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


def check_row_numbers(label: str, name: str, value: Value) -> None:
    """Warn of a column that ``.`` reached and that seems to be saved row numbers."""
    counts = value.whole and (name == "X" or name.casefold() in _COUNTERS) and len(value.data) > 10
    if _ROW_NUMBERS.fullmatch(name) or (counts and _counts_rows(value.data)):
        warn(
            f"{label} looks like row numbers, and . makes it a predictor. Leave it out with "
            f"'. - {label}', or read the file with index_col=0."
        )


def _counts_rows(data: Any) -> bool:
    return data.ndim == 1 and data[0] in (0, 1) and bool((np.diff(data) == 1).all())
