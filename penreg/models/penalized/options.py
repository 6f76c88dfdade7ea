"""The arguments of a penalised fit, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError
from penreg.core.families import FAMILIES, Family
from penreg.core.spec import DesignSpec
from penreg.models.columns import ColumnFinder
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.tuning.measures import measure_for
from penreg.tuning.relax import GAMMAS

MOST_LAMBDAS = 10_000


@dataclass(frozen=True, eq=False)
class Options:
    """What was asked for. Values by column wait for `penalties`, when the columns are known.

    Attributes
    ----------
    single : Whether `lam` was one number, which asks for no validation.
    gammas : Ascending; empty unless the fit is relaxed.
    """

    family: Family
    measure: str | None
    grid: Grid
    single: bool
    mixes: tuple[float, ...]
    gammas: tuple[float, ...]
    standardize: bool
    penalty_factor: Any
    lower: Any
    upper: Any

    @staticmethod
    def of(given: Mapping[str, Any], l1_ratio: Any) -> "Options":
        """From a constructor's arguments."""
        family = _family(given["family"])
        measure_for(family, given["measure"])
        lam, relax = given["lam"], given["relax"]
        gammas: tuple[float, ...]
        if isinstance(relax, bool | np.bool_):
            gammas = GAMMAS if relax else ()
        elif np.ndim(relax) == 1:
            gammas = tuple(sorted(_shares("Each gamma in relax", relax)))
        else:
            raise PenregError(f"relax must be True, False or a list of gammas, not {relax!r}.")
        return Options(
            family,
            given["measure"],
            _grid(lam, given["n_lambda"], given["lambda_min_ratio"]),
            lam is not None and np.ndim(lam) == 0,
            _shares("l1_ratio", l1_ratio),
            gammas,
            checks.flag("standardize", given["standardize"]),
            given["penalty_factor"],
            given["lower"],
            given["upper"],
        )

    def penalties(self, spec: DesignSpec) -> list[Penalty]:
        """The penalty on the columns of `spec`, for each mix."""
        factors = penalty_factors(self.penalty_factor, spec)
        lower, upper = limits(self.lower, self.upper, spec)
        return [
            Penalty(mix, factors, lower, upper, self.standardize, spec.intercept)
            for mix in self.mixes
        ]


def lambdas(value: Any, name: str = "lam") -> Floats:
    """One lambda or several, as distinct values from the largest."""
    values = _numbers(name, value).ravel()
    if not 0 < len(values) <= MOST_LAMBDAS:
        raise PenregError(f"{name} must have 1 to {MOST_LAMBDAS:,} values, not {len(values):,}.")
    bad = values[~np.isfinite(values) | (values < 0)]
    if len(bad):
        raise PenregError(f"{name} must be finite and at least 0, not {bad[0]:g}.")
    return np.unique(values)[::-1].copy()


def penalty_factors(value: Any, spec: DesignSpec, name: str = "penalty_factor") -> Floats | None:
    """A factor for each column, from a number, a sequence, or a mapping by column or term."""
    factors = _by_column(name, value, spec, 1.0)
    if factors is not None:
        _require(name, factors, factors >= 0, "at least 0", spec)
        if not ((factors > 0) & np.isfinite(factors)).any():
            raise PenregError(
                f"{name} is 0 or infinite for every column, so nothing is penalised. "
                "Give some column a positive factor; for no penalty, set lambda to 0."
            )
    return factors


def limits(
    lower: Any, upper: Any, spec: DesignSpec, names: tuple[str, str] = ("lower", "upper")
) -> tuple[Floats | None, Floats | None]:
    """Each column's limits, given as for `penalty_factors`; None for a side that has none."""
    found = []
    for name, value, sign in zip(names, (lower, upper), (-1, 1), strict=True):
        limit = _by_column(name, value, spec, sign * np.inf)
        if limit is not None:
            rule = f"at {'least' if sign > 0 else 'most'} 0, since a path starts from zero slopes"
            _require(name, limit, sign * limit >= 0, rule, spec)
        found.append(None if limit is None or np.isinf(limit).all() else limit)
    return found[0], found[1]


def _family(name: Any) -> Family:
    if isinstance(name, str) and name.lower() in ("logistic", "logit", "bernoulli"):
        raise PenregError("For logistic regression, use family='binomial'.")
    if (kind := type(name).__name__.lower()) in FAMILIES:
        raise PenregError(f"Give the family by its name: family={kind!r}.")
    return FAMILIES[checks.one_of("family", name, FAMILIES)]


def _grid(lam: Any, n_lambda: Any, min_ratio: Any) -> Grid:
    count = checks.count("n_lambda", n_lambda, 1, MOST_LAMBDAS)
    if min_ratio is not None and not 0 < checks.number("lambda_min_ratio", min_ratio) < 1:
        raise PenregError(f"lambda_min_ratio must be above 0 and below 1, not {min_ratio!r}.")
    if isinstance(lam, str) and lam.replace("_", ".").removeprefix("lambda.") in ("min", "1se"):
        raise PenregError(f"lam takes numbers. Leave it out, then choose with fit.at({lam!r}).")
    ratio = None if min_ratio is None else float(min_ratio)
    return Grid(None if lam is None else lambdas(lam), count, ratio)


def _shares(name: str, value: Any) -> tuple[float, ...]:
    """One number from 0 to 1 or several, without repeats."""
    values = _numbers(name, value).ravel().tolist()
    if not values:
        raise PenregError(f"{name} must be a number from 0 to 1, but the list is empty.")
    return tuple(dict.fromkeys(checks.number(name, each, 0, 1) for each in values))


def _numbers(name: str, value: Any, kinds: str = "iuf") -> Floats:
    """A new array of one number or a list of them."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.array(None)
    real = array.dtype.kind == "O" and all(isinstance(each, Real) for each in array.flat)
    if array.squeeze().ndim > 1 or not (real or array.dtype.kind in kinds):
        raise PenregError(f"{name} must be a number or a list of numbers, not {value!r:.60}.")
    return array.astype(float)


def _by_column(name: str, value: Any, spec: DesignSpec, default: float) -> Floats | None:
    if value is None:
        return None
    p = len(spec.names)
    if isinstance(value, pd.Series):
        positional = value.index.equals(pd.RangeIndex(len(value))) and "0" not in spec.names
        if not positional and tuple(value.index) != spec.names:
            return _by_name(name, value, spec, default)
    elif isinstance(value, Mapping):
        return _by_name(name, value, spec, default)
    values = _numbers(name, value, "biuf")
    if values.ndim and values.size != p:
        extra = " The intercept takes none." if values.size == p + 1 else ""
        raise PenregError(
            f"{name} has {values.size:,} values, but the model has {p:,} columns.{extra} "
            f"A dict sets them by column or term, as in {{{spec.names[0]!r}: 0}}."
        )
    return np.broadcast_to(values.ravel(), p).copy()


def _by_name(name: str, given: Any, spec: DesignSpec, default: float) -> Floats:
    """A term's name sets all its columns, and a column's own name outranks it."""
    find = ColumnFinder(name, spec)
    if isinstance(given, pd.Series) and not given.index.is_unique:
        repeated = given.index[given.index.duplicated()][0]
        raise PenregError(f"{name} names {repeated!r} more than once.")
    values = np.full(len(spec.names), default)
    pairs = [(str(key), number) for key, number in given.items()]
    for key, number in sorted(pairs, key=lambda pair: pair[0] in find.columns):
        at = find(key, " The intercept is never penalised or limited." * (key == "(Intercept)"))
        if not isinstance(number, Real | np.bool_):
            raise PenregError(f"{name}[{key!r}] must be a number, not {number!r:.60}.")
        values[at] = number
    return values


def _require(name: str, values: Floats, good: Any, rule: str, spec: DesignSpec) -> None:
    if not good.all():
        j = int(good.argmin())
        raise PenregError(f"{name} must be {rule}, but it is {values[j]:g} for {spec.names[j]!r}.")
