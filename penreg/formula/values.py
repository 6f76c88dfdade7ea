"""R's vectors as expressions pass them around, and the rules for factor levels."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.errors import listing, suggestion
from penreg.core.spec import Contrast, Label
from penreg.formula.syntax import format_number

#: What a function learns from the training rows: nested tuples of numbers, text and None.
State: TypeAlias = tuple[Any, ...]

_PUNCTUATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_LETTERS = {"æ": "ae", "œ": "oe", "ø": "o\u0338", "đ": "d\u0335", "ł": "l\u0335", "ð": "d\u0336"}
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"


class Unusable(Exception):
    """A value that an operation cannot take. Whoever catches it knows which expression to name."""


class Value(NamedTuple):
    """A vector, or a matrix of numbers.

    Attributes
    ----------
    data : Floats with NaN for NA; for text and factors, positions in `levels` with -1 for NA.
    per_row : Whether it has an entry for each row of the data, or is a constant.
    levels : A factor's levels in order, or the distinct strings of text in any order.
    names : A matrix's column names, if it has any.
    whole : Whether the numbers are integers by type, which shows in their labels.
    """

    kind: Literal["number", "logical", "text", "factor"]
    data: NDArray[Any]
    per_row: bool = True
    levels: tuple[Label, ...] = ()
    ordered: bool = False
    contrast: Contrast | None = None
    names: tuple[str, ...] = ()
    whole: bool = False

    @property
    def coded(self) -> bool:
        """Whether `data` holds positions in `levels`."""
        return self.kind in ("text", "factor")

    def missing(self) -> Bools:
        """Which rows hold an NA."""
        return self.data < 0 if self.coded else any_in_row(np.isnan(self.data))

    def take(self, positions: Ints) -> "Value":
        """Some of the rows."""
        return Value(self.kind, self.data[positions], *self[2:])


def any_in_row(mask: Bools) -> Bools:
    """One flag a row, from a vector or a matrix of them."""
    return mask if mask.ndim == 1 else np.asarray(mask.any(axis=1))


def constant(value: Label) -> Value:
    """A vector of length one."""
    if isinstance(value, str):
        return Value("text", np.zeros(1, np.intp), False, (value,))
    if isinstance(value, bool) or value != value:
        return Value("logical", np.array([float(value)]), False)
    return Value("number", np.array([float(value)]), False, whole=isinstance(value, int))


def numbers(value: Value) -> Floats:
    """The entries of a numeric or logical value."""
    if value.coded:
        sample = f" such as {odd_one(value.levels)!r}" if value.levels else ""
        found = "text" if value.kind == "text" else "a factor with levels"
        raise Unusable(f"numbers are needed, but it got {found}{sample}")
    return value.data


def odd_one(labels: Sequence[Label]) -> Label:
    """The first label that is not a plain number, or else the first."""
    return next((label for label in labels if read_number(label) is None), labels[0])


def read_number(label: Label) -> float | None:
    """The number that a label spells, if it does."""
    try:
        return None if "_" in str(label) else float(label)
    except ValueError:
        return None


def vector(value: Value) -> Value:
    """`value`, if it is not a matrix of several columns."""
    if value.data.ndim == 1:
        return value
    if value.data.shape[1] != 1:
        raise Unusable(f"one column is needed, but it got {value.data.shape[1]}")
    return value._replace(data=value.data[:, 0], names=())


def entries(value: Value, name: str) -> list[Any]:
    """A constant argument as a list of Python values, with None for NA."""
    if value.per_row:
        raise Unusable(f"{name} must be a constant, not a column")
    coded = as_coded(value)
    return [None if code < 0 else coded.levels[code] for code in coded.data]


def scalar(value: Value | None, name: str, default: Any = None) -> Any:
    """A constant argument of length one."""
    if value is None:
        return default
    found = entries(value, name)
    if len(found) != 1 or found[0] is None:
        raise Unusable(f"{name} must be one value")
    return found[0]


def flag(value: Value | None, name: str, default: bool = False) -> bool:
    """A constant TRUE or FALSE."""
    found = scalar(value, name, default)
    if isinstance(found, str):
        raise Unusable(f"{name} must be TRUE or FALSE")
    return bool(found)


def count(value: Value | None, name: str, default: int, low: int = 1, high: int = 10_000) -> int:
    """A constant whole number."""
    found = scalar(value, name, default)
    if isinstance(found, str) or not low <= found <= high or found % 1:
        raise Unusable(f"{name} must be a whole number from {low:,} to {high:,}")
    return int(found)


def reals(value: Value, name: str) -> Floats:
    """A constant vector of numbers, none of them missing."""
    if value.per_row or value.coded or np.isnan(value.data).any():
        raise Unusable(f"{name} must be constant numbers without NA, such as c(1, 2)")
    return value.data.ravel()


def as_coded(value: Value) -> Value:
    """Any vector as positions in its distinct values. Numbers come sorted."""
    if value.coded:
        return value
    data = vector(value).data
    present = ~np.isnan(data)
    distinct, positions = np.unique(data[present], return_inverse=True)
    if value.whole and np.abs(distinct).max(initial=0) > 2**53:
        raise Unusable("whole numbers this long lose digits; make the column text or categories")
    codes = np.full(len(data), -1)
    codes[present] = positions
    kind: type = bool if value.kind == "logical" else int if value.whole else float
    return Value("factor", codes, value.per_row, tuple(map(kind, distinct.tolist())))


def used_levels(value: Value) -> tuple[Label, ...]:
    """The levels that occur, in the order that R's ``factor()`` would give them."""
    coded = as_coded(value)
    seen = np.zeros(len(coded.levels) + 1, bool)
    seen[coded.data] = True
    levels = [level for level, used in zip(coded.levels, seen[:-1].tolist(), strict=True) if used]
    if value.kind == "text":
        return tuple(sorted(levels, key=collation_key))
    return tuple({level_key(level): level for level in levels}.values())


def all_levels(value: Value) -> tuple[Label, ...]:
    """The levels of R's ``as.factor()``, which leaves a factor's unused ones in place."""
    return value.levels if value.kind == "factor" else used_levels(value)


def recode(value: Value, levels: Sequence[Label], strict: bool = True) -> Ints:
    """Each entry's position in `levels`. Other values are an error if `strict`, or else NA."""
    coded = as_coded(value)
    if coded.levels is levels:
        return coded.data
    places = {level_key(level): i for i, level in enumerate(levels)}
    unseen = -2 if strict else -1
    table = [places.get(level_key(level), unseen) for level in coded.levels]
    codes = np.array([*table, -1], np.intp)[coded.data]
    if -2 in table and (codes == -2).any():
        new = [coded.levels[code] for code in np.unique(coded.data[codes == -2])]
        known = [level_name(level) for level in levels]
        raise Unusable(
            f"the training rows had no level {listing(map(repr, new))}; "
            f"they had {listing(map(repr, levels))}.{suggestion(level_name(new[0]), known)}"
        )
    return codes


def level_name(level: Label) -> str:
    """A level as R shows it in a column's name."""
    if isinstance(level, bool):
        return "TRUE" if level else "FALSE"
    return format_number(level) if isinstance(level, float) else str(level)


def level_key(level: Label) -> str:
    """What makes two levels the same. It ignores whether a whole number is stored as a float."""
    if isinstance(level, str):
        return level
    return level_name(int(level) if isinstance(level, float) and level.is_integer() else level)


def collation_key(label: Label) -> tuple[Any, ...]:
    """Sorts as ICU's root locale does: by letters, then by accents, then lower case first."""
    text = str(label)
    weights = [weight for char in unicodedata.normalize("NFKD", text) for weight in _weights(char)]
    return [w[0] for w in weights if w[0]], [w[1] for w in weights], [w[2] for w in weights], text


@cache
def _weights(char: str) -> tuple[tuple[int, int, bool], ...]:
    folded = char.casefold()
    return tuple((*_rank(part), char.isupper()) for part in _LETTERS.get(folded, folded))


def _rank(char: str) -> tuple[int, int]:
    if unicodedata.combining(char):
        return 0, _ACCENTS.find(char) + 1 or ord(char)
    if char in _PUNCTUATION:
        return _PUNCTUATION.index(char) + 1, 0
    return ord(char) + (0x200000 if char.isalnum() else 0), 0
