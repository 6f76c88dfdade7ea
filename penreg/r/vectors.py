"""The pieces of base R that course code uses to get its data ready."""

import math
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from penreg.core.arrays import Floats, Ints
from penreg.core.checks import count, number
from penreg.core.errors import DataError, PenregError, listing
from penreg.r.arguments import r_function
from penreg.r.objects import RFrame, RSeries

_LONGEST = 2**31 - 1


@r_function
def na_omit(object: Any) -> Any:
    """R's ``na.omit``: the rows with no missing value. A frame or Series keeps its labels.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import na_omit
    >>> na_omit(datasets.load("Hitters")).shape
    (263, 20)
    """
    if isinstance(object, pd.DataFrame | pd.Series):
        return object.dropna()
    values = np.atleast_1d(object if isinstance(object, np.ndarray) else np.array(object, "O"))
    complete = values[~pd.isna(values).any(axis=tuple(range(1, values.ndim)))]
    return complete if values is object else np.array(complete.tolist())


@r_function
def complement(positions: ArrayLike, n: int) -> Ints:
    """The positions below `n` that are not among `positions`, in order: R's ``x[-train, ]``.

    Parameters
    ----------
    positions : array_like
        Positions from 0, or a True or False for each of the `n`.
    n : int

    Examples
    --------
    >>> from penreg.r import complement
    >>> complement([3, 0], 5)
    array([1, 2, 4])
    """
    given, left = np.ravel(positions), np.ones(count("n", n, 0, _LONGEST), bool)
    if given.dtype == bool:
        if len(given) != n:
            raise PenregError(f"positions has {len(given):,} True or False values, but n is {n:,}.")
        return np.flatnonzero(~given)
    if given.dtype.kind not in "iuf" or (given != np.floor(given)).any():
        raise PenregError("positions must be whole numbers, or True and False.")
    if (outside := given[(given < 0) | (given >= n)]).size:
        raise PenregError(
            f"positions must be from 0 to {n - 1:,}, not {listing(outside)}. "
            "sample(range(n), size) draws positions; sample(n, size) counts from 1."
        )
    left[given.astype(np.intp)] = False
    return np.flatnonzero(left)


@r_function
def rep(
    x: ArrayLike,
    times: ArrayLike = 1,
    length_out: float | None = None,
    each: float = 1,
    *,
    length: float | None = None,
) -> NDArray[Any]:
    """R's ``rep``.

    Parameters
    ----------
    x : scalar or array_like
    times : number or array_like
        How often the whole is repeated, or how often each value is.
    length_out : number, optional
        Repeat the whole up to this length, whatever `times` says.
    each : number
        How often each value is repeated first.
    length : number, optional
        R's usual abbreviation of `length_out`.

    Examples
    --------
    >>> from penreg.r import rep, seq
    >>> rep(seq(1, 3), length_out=7)
    array([1, 2, 3, 1, 2, 3, 1])
    """
    values = np.repeat(np.ravel(x, order="F"), _length("each", each))
    if (size := _either(length_out, length)) is not None:
        return np.resize(values, _length("length_out", size))
    counts = [_length("times", value) for value in np.ravel(times).tolist()]
    if len(counts) not in (1, len(values)):
        raise PenregError(f"times has {len(counts):,} values; it needs 1 or {len(values):,}.")
    return np.tile(values, counts[0]) if len(counts) == 1 else np.repeat(values, counts)


@r_function
def seq(
    from_: float | None = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    *,
    length: float | None = None,
) -> NDArray[Any]:
    """R's ``seq``, which includes both ends. ``seq(a, b)`` is also R's ``a:b``.

    Parameters
    ----------
    from_, to, by, length_out : number
        Any three at most. ``seq(n)`` is 1 to n.
    length : number
        R's usual abbreviation of `length_out`.

    Returns
    -------
    ndarray
        Integers if the start and the step are.

    Examples
    --------
    >>> from penreg.r import seq
    >>> seq(1, 4), seq(1, 0, length=3)
    (array([1, 2, 3, 4]), array([1. , 0.5, 0. ]))
    """
    for name, value in (("from_", from_), ("to", to), ("by", by)):
        if value is not None:
            number(name, value)
    if (size := _either(length_out, length)) is not None:
        return _counted(from_, to, by, math.ceil(number("length_out", size, 0, _LONGEST)))
    if to is None and by is None:
        from_, to = 1, from_
    start, end = (1 if value is None else value for value in (from_, to))
    step = (1 if end >= start else -1) if by is None else by
    steps = 0 if end == start else (end - start) / step if step else math.inf
    if not 0 <= steps < _LONGEST:
        raise PenregError(f"Steps of {step} do not lead from {start} to {end} in 2^31 values.")
    values = start + step * np.arange(int(steps + 1e-10) + 1)
    whole = isinstance(start, Integral) and isinstance(step, Integral)
    return values if whole else values.clip(min(start, end), max(start, end))


@r_function
def scale(x: Any, center: bool | ArrayLike = True, scale: bool | ArrayLike = True) -> Any:
    """R's ``scale``: centre each column, then divide it by its n - 1 root mean square.

    Parameters
    ----------
    x : array_like, Series or DataFrame
        Missing values stay missing, and take no part in the means and scales.
    center, scale : bool or array_like
        Whether to do that step, or the value to use for each column.

    Returns
    -------
    ndarray, Series or DataFrame
        The same kind as `x`. The last two have ``attrs["scaled:center"]`` and
        ``attrs["scaled:scale"]``.

    Examples
    --------
    >>> from penreg.r import scale
    >>> scale([1, 2, 3])
    array([-1.,  0.,  1.])
    """
    frame = pd.DataFrame(x).infer_objects()
    if others := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]:
        raise DataError(f"scale() needs numbers, and these columns are not: {listing(others)}.")
    frame, used = frame.astype(float), {}
    if (shift := _by_column("center", center, frame.mean())) is not None:
        frame, used["scaled:center"] = frame - shift, shift.tolist()
    spread = (frame.pow(2).sum() / (frame.count() - 1).clip(lower=1)) ** 0.5
    if (divisor := _by_column("scale", scale, spread)) is not None:
        frame, used["scaled:scale"] = frame / divisor, divisor.tolist()
    if not isinstance(x, pd.DataFrame | pd.Series):
        return frame.to_numpy(copy=True).reshape(np.shape(x))
    result = RFrame(frame) if x.ndim == 2 else RSeries(frame.iloc[:, 0]).rename(x.name)
    result.attrs = used
    return result


def _either(length_out: float | None, length: float | None) -> float | None:
    if length is not None and length_out is not None:
        raise PenregError("length is short for length_out: give only one of them.")
    return length_out if length is None else length


def _length(name: str, value: object) -> int:
    return int(number(name, value, 0, _LONGEST))


def _counted(start: float | None, end: float | None, step: float | None, n: int) -> NDArray[Any]:
    """`n` evenly spaced values."""
    if start is not None and end is not None:
        if step is not None:
            raise PenregError("seq() takes at most three of from_, to, by and length_out.")
        return np.linspace(start, end, n)
    offsets = np.arange(n) * (1 if step is None else step)
    return (1 if start is None else start) + offsets if end is None else end - offsets[::-1]


def _by_column(name: str, choice: Any, default: pd.Series) -> Floats | None:
    """What a `center` or `scale` argument asks for. A Series is matched to the columns by name."""
    if isinstance(choice, bool | np.bool_):
        return default.to_numpy() if choice else None
    if isinstance(choice, pd.Series) and set(choice.index) == set(default.index):
        choice = choice[default.index]
    values = np.ravel(choice)
    if values.dtype.kind not in "iuf" or len(values) != len(default):
        raise PenregError(f"{name} must be True, False or {len(default):,} numbers, one a column.")
    return values.astype(float)
