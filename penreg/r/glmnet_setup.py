"""glmnet's arguments, checked and put in the solver's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Bools, Floats
from penreg.core.design import Design
from penreg.core.errors import PenregError, listing, warn
from penreg.core.families import BINOMIAL, FAMILIES, GAUSSIAN, Family
from penreg.core.moments import Data, shape
from penreg.core.path import Path
from penreg.core.responses import coded
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec
from penreg.core.work import run
from penreg.formula import ArrayInput
from penreg.models.penalized import PenalizedResults, fit_design, options
from penreg.models.penalized.problem import Problem
from penreg.models.training import require_variation
from penreg.r.arguments import unsupported
from penreg.r.state import stream
from penreg.solvers.descent.rule import Rule
from penreg.solvers.elastic_net import path_seconds, solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.solvers.refit import refit
from penreg.tuning.folds import Folds
from penreg.tuning.relax import GAMMAS, blend

_CONTROLS = ("thresh", "maxit", "dfmax", "pmax", "fdev", "trace_it")
#: Arguments that are accepted only at R's default.
_FIXED = {"type_logistic": "Newton", "type_multinomial": "ungrouped", "standardize_response": False}


@dataclass(frozen=True, eq=False)
class Paths:
    """A path and, with ``relax=True``, the refit of each of its models without a penalty."""

    penalized: Path
    relaxed: Path | None = None

    @property
    def refits(self) -> Path:
        """A refit at every lambda. As in R, the last stands in for models too large for one."""
        return self.relaxed.interpolated(self.penalized.tuning) if self.relaxed else self.penalized

    def blended(self, *gammas: float) -> Path:
        """The mix for each gamma in turn. R never gives the penalised part a share under 1e-5."""
        if self.relaxed is None:
            return self.penalized
        return blend(self.penalized, self.refits, [max(gamma, 1e-5) for gamma in gammas])


@dataclass(frozen=True, eq=False)
class Setup:
    """One call of `glmnet`, ready to be solved on all its rows or on a fold's.

    Attributes
    ----------
    arguments : All of them, as they were given.
    rows : The design's rows, as the family takes them.
    """

    arguments: Mapping[str, Any]
    source: ArrayInput
    design: Design
    rows: Rows
    family: Family
    penalty: Penalty
    grid: Grid
    rule: Rule
    relax: bool

    @staticmethod
    def of(given: Mapping[str, Any]) -> "Setup":
        """From a value for every argument of `glmnet`."""
        for name, default in _FIXED.items():
            if given[name] != default:
                raise unsupported("glmnet", f"{name}={given[name]!r}")
        family = _family(given["family"])
        intercept = checks.flag("intercept", given["intercept"])
        data = given["y"], given["x"], given["weights"], given["offset"]
        source = ArrayInput(*data, intercept=intercept, prefix="V", called=("y", "x"))
        design = _design(source, family)
        penalty = _penalty(given, design.spec)
        controls = _controls(given)
        grid = _grid(given, controls, penalty)
        rule = _rule(controls, given["type_gaussian"], len(design.spec.names))
        relax = checks.flag("relax", given["relax"])
        return Setup(
            given, source, design, coded(design, family), family, penalty, grid, rule, relax
        )

    @property
    def classnames(self) -> tuple[object, ...] | None:
        """The classes in R's order: the user's labels, or those of the columns of counts."""
        return self.design.counted or self.design.spec.classes

    def solve(self, data: Data) -> Paths:
        """The fit to some of the rows. An error if it has no model at all."""
        # R counts the rows of weight zero when it compares their number with that of the columns.
        n, p = shape(data)
        ratio = self.grid.ratio(round(n * len(self.rows.y) / shape(self.rows)[0]), p)
        grid = replace(self.grid, min_ratio=ratio)
        path = solve_path(data, self.family, self.penalty, grid, self.rule)
        if not len(path):
            raise PenregError(f"No model was fitted: {path.ended}. Raise maxit, or pmax.")
        refits = refit(data, self.family, self.penalty, path, self.rule) if self.relax else None
        return Paths(path, refits)

    def seconds(self, data: Data) -> float:
        """A rough guess at the time of `solve`. Whoever raises `maxit` expects it to be long."""
        effort = max(5, self.rule.most_passes / 20_000)
        return path_seconds(data) * effort * (10 if self.relax else 1)

    def fit(self, data: Data) -> Paths:
        """`solve`, for the fit that is reported: it can be interrupted, and it warns."""
        # Ctrl-C must also work on a path that uses up all its passes.
        paths = run(lambda: self.solve(data), 40 * self.seconds(data))
        path = paths.penalized
        if path.unsolved:
            warn(
                f"The path ends before lambda number {len(path) + 1} ({path.unsolved[0]:.4g}), "
                f"where {path.ended}. The models at larger lambdas are returned."
            )
        if paths.relaxed is not None:
            lacking = ~np.isin(path.tuning, paths.relaxed.tuning)
            if (lacking & (path.nonzero <= shape(data)[0] - 3)).any():
                warn("Some refits ran into maxit or pmax, so the nearest models stand in.")
        if self.grid.values is not None and path.tuning[-1] == 0:
            problem, last = Problem(self.family, self.penalty), path.select([-1])
            if run(lambda: problem.separating(data, last), self.seconds(data)):
                warn(
                    "The predictors separate the response, so there is no finite estimate at "
                    "lambda 0. The coefficients there show only where glmnet stops iterating."
                )
        return paths

    def draw(self, fits: int) -> None:
        """Keep the random stream in step with R, which draws a value a column for a relaxed fit."""
        for _ in range(fits if self.relax else 0):
            stream().rnorm(len(self.design.spec.names))

    def exact(
        self,
        lambdas: Floats,
        folds: Folds | None = None,
        measure: str | None = None,
        gammas: Sequence[float] = GAMMAS,
    ) -> PenalizedResults:
        """The same problem, solved to the optimum at `lambdas`."""
        self.design.verified()
        grid, tried = Grid(np.unique(lambdas)[::-1].copy()), gammas if self.relax else None
        return fit_design(self.design, self.family, self.penalty, grid, folds, measure, tried)


def _family(name: object) -> Family:
    if not isinstance(name, str) or name in ("cox", "mgaussian"):
        raise unsupported("glmnet", f"family={name!r}", f"It takes {listing(map(repr, FAMILIES))}.")
    return FAMILIES[checks.one_of("family", name, FAMILIES)]


def _design(source: ArrayInput, family: Family) -> Design:
    design = source.design(response=family.response, sparse=True, keep_weightless=True)
    if not design.spec.names:
        raise PenregError("x has no columns.")
    if family == GAUSSIAN:
        require_variation(design)
    for note in design.notes:
        warn(note)
    if family == BINOMIAL and design.rows.y.ndim == 2:
        # The event is glmnet's second column of counts, but glm's and penreg's first.
        return replace(design, rows=replace(design.rows, y=design.rows.y[:, ::-1]))
    return design


def _penalty(given: Mapping[str, Any], spec: DesignSpec) -> Penalty:
    factors = options.penalty_factors(given["penalty_factor"], spec)
    if given["exclude"] is not None:
        excluded = _excluded(given["exclude"], spec.names)
        if excluded.all():
            raise PenregError("exclude leaves out every column of x.")
        factors = np.where(excluded, np.inf, 1.0 if factors is None else factors)
    names = "lower_limits", "upper_limits"
    return Penalty(
        checks.number("alpha", given["alpha"], 0, 1),
        factors,
        *options.limits(given["lower_limits"], given["upper_limits"], spec, names),
        checks.flag("standardize", given["standardize"]),
        spec.intercept,
    )


def _excluded(exclude: Any, names: tuple[str, ...]) -> Bools:
    if callable(exclude):
        raise unsupported("glmnet", "a function as exclude", "Give the columns themselves.")
    items, p = np.ravel(exclude), len(names)
    if items.dtype == bool and len(items) == p:
        return items
    known = np.arange(p) if items.dtype.kind in "iuf" else np.array(names, object)
    if len(unknown := items[~pd.Index(items).isin(known)]):
        raise PenregError(
            f"exclude takes names of columns of x, or their positions from 0 to {p - 1:,}, "
            f"not {listing(map(repr, unknown.tolist()))}."
        )
    return pd.Index(known).isin(items)


def _controls(given: Mapping[str, Any]) -> dict[str, Any]:
    """glmnet 5 takes these in `control`, and still by themselves."""
    control = given["control"] or {}
    if not isinstance(control, Mapping):
        raise PenregError(f"control must be a dict, such as {{'thresh': 1e-12}}, not {control!r}.")
    controls = {name: given.get(name, Grid.least_gain) for name in _CONTROLS}
    for key, value in control.items():
        if (name := str(key).replace(".", "_")) not in controls:
            raise unsupported("glmnet", f"{key!r} in control", f"It takes {listing(_CONTROLS)}.")
        controls[name] = value
    if controls["trace_it"] not in (0, 1):
        raise PenregError(f"trace_it must be 0 or 1, not {controls['trace_it']!r}.")
    return controls


def lambdas(name: str, values: Any) -> Floats:
    """One lambda or several, checked, and with their order and repeats kept."""
    options.lambdas(values, name)
    return np.ravel(values).astype(float)


def _grid(given: Mapping[str, Any], controls: Mapping[str, Any], penalty: Penalty) -> Grid:
    values, ratio, dfmax = given["lambda_"], given["lambda_min_ratio"], controls["dfmax"]
    if ratio is not None and checks.number("lambda_min_ratio", ratio, 0, 1) == 1:
        raise PenregError("lambda_min_ratio must be less than 1.")
    # A limit of 0 can hold the fit still for a while, so R then ends a path only when the fit gets
    # worse. Rounding error does not count here, as it does there.
    pinned = any(limit is not None and not limit.all() for limit in (penalty.lower, penalty.upper))
    return Grid(
        None if values is None else -np.sort(-lambdas("lambda_", values)),
        checks.count("nlambda", given["nlambda"], 1, options.MOST_LAMBDAS),
        None if ratio is None else max(float(ratio), 1e-6),
        None if dfmax is None else checks.count("dfmax", dfmax),
        -1e-12 if pinned else checks.number("fdev", controls["fdev"], 0, 1),
    )


def _rule(controls: Mapping[str, Any], kind: str | None, p: int) -> Rule:
    pmax, dfmax = controls["pmax"], controls["dfmax"]
    if pmax is None and dfmax is not None:
        pmax = 2 * dfmax + 20
    if kind is not None:
        checks.one_of("type_gaussian", kind, ("covariance", "naive"))
    return Rule(
        checks.number("thresh", controls["thresh"], 0),
        checks.count("maxit", controls["maxit"], 1, 2**62),
        None if pmax is None else checks.count("pmax", pmax, 0, 2**62),
        p >= 500 if kind is None else kind == "naive",
    )
