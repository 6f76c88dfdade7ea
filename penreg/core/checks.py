"""Checks of scalar arguments, so that every call words its refusals alike."""

import math
from collections.abc import Collection
from numbers import Real

import numpy as np

from penreg.core.errors import PenregError, suggestion


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """`value`, if it is among `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise PenregError(
        f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}."
        + suggestion(str(value), choices)
    )


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float, if it is finite and between the limits, both included."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if math.isfinite(result) and low <= result <= high:
            return result
    raise PenregError(f"{name} must be a number{_span(low, high)}, not {value!r}.")


def count(name: str, value: object, low: float = 0, high: float = math.inf) -> int:
    """`value` as an int, if it is whole and between the limits. ``10.0`` will do, as in R."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if result.is_integer() and low <= result <= high:
            return int(result)
    raise PenregError(f"{name} must be a whole number{_span(low, high)}, not {value!r}.")


def seed(value: object) -> int:
    """`value` as an int, if R's ``set.seed`` would take it."""
    return count("seed", value, 1 - 2**31, 2**31 - 1)


def flag(name: str, value: object) -> bool:
    """`value`, if it is True or False."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise PenregError(f"{name} must be True or False, not {value!r}.")


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""
