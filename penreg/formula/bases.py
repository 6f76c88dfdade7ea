"""scale, poly and the splines. Each learns plain tuples, which its ``apply_`` function reads."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from penreg.core.arrays import Floats
from penreg.formula.matrix import memory_limit
from penreg.formula.values import State, Unusable, Value, count, flag, numbers, reals, vector
from penreg.formula.vectors import sample_quantiles

MAX_DEGREE, MAX_BASIS = 50, 2_000


def scale(x: Value, center: Value | None = None, scale: Value | None = None) -> State:
    """R's ``scale``: each column's centre and divisor."""
    columns = [_finite(column) for column in _columns([x])]
    centres = _per_column(center, "center", [column.mean() for column in columns], 0.0)
    spreads = [
        np.linalg.norm(column - centre) / math.sqrt(max(len(column) - 1, 1))
        for column, centre in zip(columns, centres, strict=True)
    ]
    divisors = _per_column(scale, "scale", spreads, 1.0)
    if 0 in divisors:
        raise Unusable("a constant column cannot be scaled")
    return centres, divisors


def apply_scale(state: State, x: Value) -> Value:
    """Subtract the training centre and divide by the training spread."""
    centres, divisors = state
    return Value("number", (numbers(x) - centres) / divisors, names=x.names)


def _per_column(given: Value | None, name: str, own: list[Any], neutral: float) -> State:
    if given is None or given.kind == "logical":
        return tuple(map(float, own)) if flag(given, name, True) else (neutral,) * len(own)
    if len(values := reals(given, name)) != len(own):
        raise Unusable(f"{name} needs one value for each column")
    return tuple(values.tolist())


def poly(
    x: Value,
    *more: Value,
    degree: Value | None = None,
    raw: Value | None = None,
    simple: Value | None = None,
) -> State:
    """R's ``poly``: the degree, and each column's recurrence unless the powers are raw."""
    if len(more) == 1 and not more[0].per_row:
        degree, more = more[0], ()
    if not all(value.per_row for value in (x, *more)):
        raise Unusable("name the constant arguments, as in poly(x, z, degree = 2, raw = TRUE)")
    flag(simple, "simple")
    top, columns = count(degree, "degree", 1, high=MAX_DEGREE), _columns([x, *more])
    _check_width(math.comb(top + len(columns), top) - 1, x)
    return top, None if flag(raw, "raw") else tuple(recurrence(_finite(c), top) for c in columns)


def recurrence(data: Floats, degree: int, weights: Floats | None = None) -> State:
    """Stieltjes' procedure for orthonormal polynomials: a centre, then two numbers a degree."""
    if len(np.unique(data[:1000])) <= degree and len(np.unique(data)) <= degree:
        raise Unusable(f"the degree must be below the {len(np.unique(data))} distinct values")
    weights = np.ones(len(data)) if weights is None else weights
    centre = float(np.average(data, weights=weights))
    x, shifts, norms = data - centre, [], [math.sqrt(weights.sum())]
    before, current = np.zeros_like(x), np.sqrt(weights) / norms[0]
    for _ in range(degree):
        shifts.append(float((x * current) @ current))
        following = (x - shifts[-1]) * current - norms[-1] * before
        norms.append(float(np.linalg.norm(following)))
        before, current = current, following / norms[-1]
    return centre, tuple(shifts), tuple(norms)


def _polynomials(data: Floats, degree: int, learned: State | None) -> list[Floats]:
    """Degrees 1 and up."""
    if learned is None:
        return [data**power for power in range(1, degree + 1)]
    centre, shifts, norms = learned
    x, found = data - centre, [np.zeros_like(data), np.full(len(data), 1 / norms[0])]
    for k, shift in enumerate(shifts):
        found.append(((x - shift) * found[-1] - norms[k] * found[-2]) / norms[k + 1])
    return found[2:]


def apply_poly(state: State, *values: Value) -> Value:
    """All products of the columns' polynomials, up to the total degree."""
    degree, recurrences = state
    products: list[tuple[tuple[int, ...], Any]] = [((), 1.0)]
    for j, column in enumerate(_columns(values)):
        own = [1.0, *_polynomials(column, degree, recurrences and recurrences[j])]
        products = [
            ((*powers, power), earlier * own[power] if power else earlier)
            for power in range(degree + 1)
            for powers, earlier in products
            if sum(powers) + power <= degree
        ]
    names = tuple(".".join(map(str, powers)) for powers, _ in products[1:])
    return Value("number", np.array([data for _, data in products[1:]]).T, names=names)


def bs(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> State:
    """R's ``bs``: the full knot sequence, the degree, and whether the first spline stays."""
    power, constant = count(degree, "degree", 3, high=MAX_DEGREE), flag(intercept, "intercept")
    inner = count(df, "df", 1, high=MAX_BASIS) - power - constant
    return _knots(x, inner, knots, Boundary_knots, power), power, constant


def ns(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> State:
    """R's ``ns``: the full knot sequence, and whether the first spline stays."""
    constant = flag(intercept, "intercept")
    inner = count(df, "df", 1, high=MAX_BASIS) - 1 - constant
    return _knots(x, inner, knots, Boundary_knots, 3), constant


def _knots(x: Value, inner: int, knots: Value | None, ends: Value | None, degree: int) -> State:
    data = _finite(numbers(vector(x)))
    bounds = np.array([data.min(), data.max()]) if ends is None else reals(ends, "Boundary.knots")
    if len(bounds) != 2 or bounds[0] == bounds[1] or not np.isfinite(bounds).all():
        raise Unusable("it needs two different boundary knots, so the column cannot be constant")
    low, high = np.sort(bounds)
    if knots is not None:
        places = np.sort(reals(knots, "knots"))
    else:
        inside = _finite(data[(data >= low) & (data <= high)])
        places = sample_quantiles(inside, np.linspace(0, 1, max(inner, 0) + 2)[1:-1])
        # Ties can put a quantile on the boundary. R moves it an eighth of the way to the next.
        for end in (low, high):
            if (others := places[places != end]).size:
                places[places == end] = end + (others[np.abs(others - end).argmin()] - end) / 8
    if ((places <= low) | (places >= high)).any():
        raise Unusable(
            f"its knots must lie strictly between the boundary knots, {low:g} and {high:g}"
            + ("" if knots is not None else ", and too many values are tied there; give knots")
        )
    _check_width(len(places) + degree, x)
    return tuple(np.r_[[low] * (degree + 1), places, [high] * (degree + 1)].tolist())


def _splines(knots: State, degree: int, first: int) -> Any:
    from scipy.interpolate import BSpline

    return BSpline(np.array(knots), np.eye(len(knots) - degree - 1)[:, first:], degree)


def apply_bs(state: State, x: Value) -> Value:
    """B-splines, continued as polynomials beyond the boundary."""
    knots, degree, constant = state
    return _numbered(_splines(knots, degree, 0 if constant else 1)(numbers(vector(x))))


def apply_ns(state: State, x: Value) -> Value:
    """Cubic B-splines held to zero curvature at the boundary, and continued linearly beyond."""
    knots, constant = state
    splines, data = _splines(knots, 3, 0 if constant else 1), numbers(vector(x))
    nearest = np.clip(data, knots[0], knots[-1])
    basis, outside = splines(nearest), (data < knots[0]) | (data > knots[-1])
    basis[outside] += (data - nearest)[outside, None] * splines(nearest[outside], nu=1)
    rotation = np.linalg.qr(splines([knots[0], knots[-1]], nu=2).T, mode="complete").Q
    return _numbered(basis @ rotation[:, 2:])


def _numbered(basis: Floats) -> Value:
    return Value("number", basis, names=tuple(map(str, range(1, basis.shape[1] + 1))))


def _columns(values: Sequence[Value]) -> list[Floats]:
    return [column for value in values for column in np.atleast_2d(numbers(value).T)]


def _finite(data: Floats) -> Floats:
    if not (finite := data[np.isfinite(data)]).size:
        raise Unusable("it has no finite values to learn from")
    return finite


def _check_width(width: int, x: Value) -> None:
    if width > MAX_BASIS:
        raise Unusable(f"it makes {width:,} columns; the limit is {MAX_BASIS:,}")
    if (size := 16 * width * len(x.data)) > (limit := memory_limit()):
        raise Unusable(f"it takes {size / 1e9:,.1f} GB, and this computer has {limit / 1e9:,.1f}")
