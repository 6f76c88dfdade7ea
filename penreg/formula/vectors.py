"""Functions that learn nothing: row by row, on constants, or summaries of a whole column."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.errors import listing, warn
from penreg.formula.operators import MAX_SEQUENCE, conform, elementwise, sequence
from penreg.formula.values import (
    Unusable,
    Value,
    as_coded,
    collation_key,
    count,
    flag,
    level_name,
    numbers,
    read_number,
    reals,
    recode,
    vector,
)

#: NumPy's names for the nine definitions of Hyndman and Fan (1996).
_QUANTILE_TYPES: Any = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
)


def log(x: Value, base: Value | None = None) -> Value:
    """R's ``log``."""
    if base is None:
        return elementwise(np.log, x)
    exact = {(2.0,): np.log2, (10.0,): np.log10}.get(() if base.per_row else tuple(base.data.flat))
    if exact and not base.coded:
        return elementwise(exact, x)
    return elementwise(lambda a, b: np.log(a) / np.log(b), x, base)


def round_(x: Value, digits: Value | None = None) -> Value:
    """R's ``round``: the nearer of the two candidates as doubles, and the even one on a tie."""
    places = count(digits, "digits", 0, -300, 300)

    def rounded(a: Floats) -> Floats:
        power = 10.0**places
        below = np.floor(a * power)
        down, up = below / power, np.ceil(a * power) / power
        take_down = (a - down < up - a) | ((a - down == up - a) & (below % 2 == 0))
        return np.where(np.abs(below) < 1e15, np.where(take_down, down, up), a)

    return elementwise(rounded, x)._replace(whole=x.whole)


def parallel(keep: np.ufunc, skip: np.ufunc) -> Callable[..., Value]:
    """R's ``pmin`` or ``pmax``, from the NumPy functions that keep and that skip NaN."""

    def extreme(x: Value, *more: Value, na_rm: Value | None = None) -> Value:
        pick = skip if flag(na_rm, "na.rm") else keep
        return elementwise(lambda *arrays: reduce(pick, arrays), x, *more)

    return extreme


def is_na(x: Value) -> Value:
    """R's ``is.na``."""
    absent = x.data < 0 if x.coded else np.isnan(x.data)
    return Value("logical", absent.astype(float), x.per_row, names=x.names)


def ifelse(test: Value, yes: Value, no: Value) -> Value:
    """R's ``ifelse``. As there, a factor gives its level numbers."""
    yes, no = _common([unclass(yes), unclass(no)])
    values = [test, yes, no]
    condition, a, b = conform(values, [numbers(test), yes.data, no.data])
    if not test.per_row and (yes.per_row or no.per_row):
        raise Unusable("its test must be a column if its answers are")
    data = np.where(np.isnan(condition), -1 if yes.coded else np.nan, np.where(condition, a, b))
    if yes.coded and data.ndim > 1:
        raise Unusable("a matrix cannot hold text")
    return Value(yes.kind, data, test.per_row, yes.levels, whole=yes.whole)


def _common(values: Sequence[Value]) -> list[Value]:
    """Values coerced to the one kind that can hold them all."""
    if any(value.coded for value in values):
        texts = [as_character(value) for value in values]
        levels = tuple(dict.fromkeys(level for text in texts for level in text.levels))
        return [Value("text", recode(text, levels), text.per_row, levels) for text in texts]
    kind: Any = "logical" if all(value.kind == "logical" for value in values) else "number"
    whole = all(value.whole or value.kind == "logical" for value in values)
    return [value._replace(kind=kind, whole=whole and kind == "number") for value in values]


def as_character(x: Value) -> Value:
    """R's ``as.character``."""
    coded = as_coded(x)
    names = [level_name(level) for level in coded.levels]
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    codes = np.array([*(places[name] for name in names), -1])[coded.data]
    return Value("text", codes, x.per_row, tuple(places))


def unclass(x: Value) -> Value:
    """R's ``unclass``: a factor's level numbers, from 1."""
    if x.kind != "factor":
        return x
    return Value("number", np.where(x.data < 0, np.nan, x.data + 1.0), x.per_row, whole=True)


def as_numeric(x: Value) -> Value:
    """R's ``as.numeric``: a factor's level numbers, or the numbers that text spells."""
    if x.kind != "text":
        return Value("number", vector(unclass(x)).data, x.per_row)
    read = [read_number(level) for level in x.levels]
    if odd := [level for level, number in zip(x.levels, read, strict=True) if number is None]:
        warn(f"Text that is not a number became NA: {listing(map(repr, odd), 3)}.")
    return Value("number", np.array([*read, None], float)[x.data], x.per_row)


def as_integer(x: Value) -> Value:
    """R's ``as.integer``."""
    data = as_numeric(x).data
    return Value("number", np.trunc(data), x.per_row, whole=not np.isinf(data).any())


def as_logical(x: Value) -> Value:
    """R's ``as.logical``, for numbers."""
    return elementwise(lambda a: np.abs(np.sign(a)), x, kind="logical")


def c(*items: Value) -> Value:
    """R's ``c``, for constants."""
    if not items or any(item.per_row for item in items):
        raise Unusable("it joins one or more constants; to put columns side by side, use cbind()")
    if sum(item.data.size for item in items) > MAX_SEQUENCE:
        raise Unusable(f"a constant can have up to {MAX_SEQUENCE:,} values")
    parts = _common(items)
    return parts[0]._replace(data=np.concatenate([part.data.ravel() for part in parts]), names=())


def cbind(*items: Value) -> Value:
    """R's ``cbind``. A vector's `names` holds the name that the call gave it."""
    rows = [len(item.data) for item in items if item.per_row]
    if not rows:
        raise Unusable("it needs a column of the data")
    conform(items, [])
    blocks = [np.atleast_2d(numbers(unclass(item)).T) for item in items]
    data = np.vstack([np.broadcast_to(block, (len(block), rows[0])) for block in blocks]).T
    pairs = zip(items, blocks, strict=True)
    names = tuple(name for item, block in pairs for name in item.names or [""] * len(block))
    return Value("number", data, names=names if any(names) else ())


def across(function: Callable[..., Any]) -> Callable[..., Value]:
    """R's ``rowSums`` or ``rowMeans``."""
    return lambda x: Value("number", function(np.atleast_2d(numbers(x).T), axis=0), x.per_row)


def seq(
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
) -> Value:
    """R's ``seq``."""
    start, stop, step = map(_real, (from_, to, by))
    if length_out is None:
        if stop is None and (start is None or step is not None):
            raise Unusable("it needs an end or a length.out")
        start, stop = (1.0, start) if stop is None else (1.0 if start is None else start, stop)
        return sequence(start, stop, (1.0 if stop >= start else -1.0) if step is None else step)
    size = count(length_out, "length.out", 1, high=MAX_SEQUENCE)
    if start is not None and stop is not None:
        if step is not None:
            raise Unusable("give by or length.out, not both")
        return Value("number", np.linspace(start, stop, size), False)
    steps = np.arange(size) * (1.0 if step is None else step)
    data = (1.0 if start is None else start) + steps if stop is None else stop - steps[::-1]
    return Value("number", data, False)


def _real(value: Value | None) -> Any:
    if value is None:
        return None
    if len(found := reals(value, "each argument")) != 1:
        raise Unusable("each argument must be one number")
    return found[0]


def unique(x: Value) -> Value:
    """R's ``unique``."""
    first = np.unique(as_coded(x).data, return_index=True)[1]
    return vector(x).take(np.sort(first))._replace(per_row=False)


def levels(x: Value) -> Value:
    """R's ``levels``."""
    if x.kind != "factor":
        raise Unusable("only a factor has levels")
    return as_character(x._replace(data=np.arange(len(x.levels)), per_row=False))


def sort(x: Value, decreasing: Value | None = None) -> Value:
    """R's ``sort``, for constants."""
    data = _constant(x).data
    key = (lambda i: collation_key(x.levels[data[i]])) if x.kind == "text" else data.__getitem__
    order = sorted(np.flatnonzero(~x.missing()), key=key, reverse=flag(decreasing, "decreasing"))
    return x.take(np.array(order, np.intp))


def rev(x: Value) -> Value:
    """R's ``rev``, for constants."""
    return x._replace(data=_constant(x).data[::-1])


def _constant(x: Value) -> Value:
    if x.per_row:
        raise Unusable("it would move values between rows")
    return vector(x)


def _observed(values: Sequence[Value], na_rm: Value | None) -> Floats:
    data = np.concatenate([numbers(value).ravel() for value in values])
    present = data[~np.isnan(data)]
    if not flag(na_rm, "na.rm") and len(present) < len(data):
        # R would answer NA, and then lose every row.
        raise Unusable("there are missing values, so add na.rm = TRUE")
    if not present.size:
        raise Unusable("there are no values")
    return present


def _summary(result: Any) -> Value:
    return Value("number", np.atleast_1d(result).astype(float), False)


def of_one(function: Callable[[Floats], Any]) -> Callable[..., Value]:
    """A summary of one column, such as R's ``median``."""
    return lambda x, na_rm=None: _summary(function(_observed([x], na_rm)))


def of_all(function: Callable[[Floats], Any]) -> Callable[..., Value]:
    """A summary of all its arguments together, such as R's ``max``."""
    return lambda x, *more, na_rm=None: _summary(function(_observed([x, *more], na_rm)))


def variance(data: Floats) -> Any:
    """With the divisor n - 1."""
    return np.square(data - data.mean()).sum() / np.float64(len(data) - 1)


def mean(x: Value, trim: Value | None = None, na_rm: Value | None = None) -> Value:
    """R's ``mean``."""
    data = _observed([x], na_rm)
    if trim is not None:
        dropped = min(int(len(data) * np.clip(_real(trim), 0, 0.5)), (len(data) - 1) // 2)
        data = np.sort(data)[dropped : len(data) - dropped]
    return _summary(data.mean())


def quantile(
    x: Value,
    probs: Value | None = None,
    na_rm: Value | None = None,
    names: Value | None = None,
    type_: Value | None = None,
) -> Value:
    """R's ``quantile``."""
    data, kind = _observed([x], na_rm), count(type_, "type", 7, high=9)
    shares = np.linspace(0, 1, 5) if probs is None else reals(probs, "probs")
    if ((shares < 0) | (shares > 1)).any():
        raise Unusable("probs must lie from 0 to 1")
    if kind == 7:
        return _summary(sample_quantiles(data, shares))
    return _summary(np.quantile(data, shares, method=_QUANTILE_TYPES[kind - 1]))


def sample_quantiles(data: Floats, shares: Floats) -> Floats:
    """The default quantiles. NumPy's round differently, which moves rows across a ``cut``."""
    ordered, place = np.sort(data), 1 + (len(data) - 1) * shares
    below, above = (ordered[end(place).astype(np.intp) - 1] for end in (np.floor, np.ceil))
    part = place - np.floor(place)
    return np.where(below == above, below, (1 - part) * below + part * above)
