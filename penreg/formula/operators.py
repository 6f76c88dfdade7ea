"""R's operators on vectors, with its rules for NA."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from penreg.core.arrays import Floats
from penreg.formula.values import (
    Unusable,
    Value,
    as_coded,
    collation_key,
    level_key,
    numbers,
    reals,
    recode,
    vector,
)

MAX_SEQUENCE = 1_000_000

ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": lambda a, b: np.where(b == 0, a / b, np.floor_divide(a, b)),
}
_COMPARISONS = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def unary(operator: str, value: Value) -> Value:
    """``-x``, ``+x`` or ``!x``."""
    if operator == "!":
        return elementwise(lambda a: _unless_na(a == 0, a), value, kind="logical")
    return elementwise(np.negative if operator == "-" else np.positive, value)


def binary(operator: str, left: Value, right: Value) -> Value:
    """``left operator right``."""
    if operator in ARITHMETIC:
        whole = left.whole and right.whole and operator in ("+", "-", "*")
        return elementwise(ARITHMETIC[operator], left, right)._replace(whole=whole)
    if operator in _COMPARISONS:
        return _compare(operator, left, right)
    if operator in ("&", "|"):
        return elementwise(_and if operator == "&" else _or, left, right, kind="logical")
    if operator == "%in%":
        return _member(left, right)
    if operator == ":":
        if left.per_row or right.per_row:
            raise Unusable("inside a call, : makes a sequence such as 1:3; use * or interaction()")
        start, stop = reals(left, "the start"), reals(right, "the end")
        if len(start) != 1 or len(stop) != 1:
            raise Unusable("a sequence needs one start and one end")
        return sequence(start[0], stop[0], 1.0 if stop[0] >= start[0] else -1.0)
    if operator in ("&&", "||"):
        raise Unusable(f"{operator} takes single values; for columns write {operator[0]}")
    raise Unusable(f"there is no operator {operator}")


def elementwise(function: Callable[..., Any], *values: Value, kind: Any = "number") -> Value:
    """Apply a NumPy function to numbers, repeating single constants as needed."""
    arrays = conform(values, [numbers(value) for value in values])
    data = np.asarray(function(*arrays), dtype=float)
    names = next((v.names for v in values if v.names and v.data.shape == data.shape), ())
    return Value(kind, data, any(value.per_row for value in values), names=names)


def conform(values: Sequence[Value], arrays: list[Any]) -> list[Any]:
    """Shape the values' arrays so that they broadcast. R would recycle; that is refused."""
    lengths = {len(value.data) for value in values if not value.per_row} - {1}
    if lengths and (len(lengths) > 1 or any(value.per_row for value in values)):
        raise Unusable(
            f"a vector of {max(lengths):,} values does not match what it is combined with "
            "(to test against several values, use %in%)"
        )
    widths = {array.shape[1] for array in arrays if array.ndim == 2}
    if len(widths - {1}) > 1:
        raise Unusable("its matrices differ in their number of columns")
    return [array[:, None] if widths and array.ndim == 1 else array for array in arrays]


def sequence(start: float, stop: float, step: float) -> Value:
    """``seq(start, stop, by = step)``."""
    steps = 0.0 if start == stop else np.divide(stop - start, step) + 1e-10
    if not 0 <= steps < MAX_SEQUENCE:
        raise Unusable(f"a sequence must reach its end within {MAX_SEQUENCE:,} steps")
    data = start + np.arange(int(steps) + 1) * step
    data = np.minimum(data, stop) if step > 0 else np.maximum(data, stop)
    return Value("number", data, False, whole=bool(start % 1 == 0 and abs(step) == 1))


def _unless_na(result: Any, *arrays: Floats) -> Floats:
    for array in arrays:
        result = np.where(np.isnan(array), np.nan, result)
    return result


def _and(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, _unless_na(1.0, a, b))


def _or(a: Floats, b: Floats) -> Floats:
    return np.where((np.abs(a) > 0) | (np.abs(b) > 0), 1.0, _unless_na(0.0, a, b))


def _compare(operator: str, left: Value, right: Value) -> Value:
    if left.coded or right.coded:
        left, right = _ranked(left, right, ordering=operator not in ("==", "!="))
    test = _COMPARISONS[operator]
    return elementwise(lambda a, b: _unless_na(test(a, b), a, b), left, right, kind="logical")


def _ranked(left: Value, right: Value, ordering: bool) -> list[Value]:
    """Text or factors as numbers that compare in the same way."""
    _check_truth_spelling(left, right)
    pair = [as_coded(left), as_coded(right)]
    order: Sequence[Any] = list({level_key(level) for value in pair for level in value.levels})
    if ordering and (left.ordered or right.ordered):
        order = left.levels if left.ordered else right.levels
    elif ordering and left.kind == right.kind == "text":
        order = sorted(order, key=collation_key)
    elif ordering:
        # R would compare text with a number as text, so that "10" < 9.
        numbers(left if left.coded else right)
    ranks = [recode(value, order) for value in pair]
    return [
        Value("number", np.where(rank < 0, np.nan, rank), value.per_row)
        for rank, value in zip(ranks, pair, strict=True)
    ]


def _check_truth_spelling(left: Value, right: Value) -> None:
    """Refuse a test that could only fail. Dask makes such text of a logical column with gaps."""
    text, other = (left, right) if left.coded else (right, left)
    if other.coded or other.missing().all():
        return
    for word in ("True", "False", "true", "false"):
        if word in text.levels:
            raise Unusable(
                f"the text {word!r} equals no logical value or number. Compare text with text, "
                "or give the column the dtype 'boolean' when you read it"
            )


def _member(left: Value, right: Value) -> Value:
    if right.per_row:
        raise Unusable("the right side of %in% must be a constant, such as c(1, 2)")
    if left.coded or right.coded:
        _check_truth_spelling(left, right)
        choices = as_coded(right)
        levels = [choices.levels[code] for code in choices.data if code >= 0]
        found = recode(left, levels, strict=False) >= 0
    else:
        found = np.isin(vector(left).data, right.data)
    if right.missing().any():
        found |= left.missing()
    return Value("logical", found.astype(float), left.per_row)
