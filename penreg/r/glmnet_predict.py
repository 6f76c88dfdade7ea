"""`coef` and `predict` for the results of `glmnet` and `cv_glmnet`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Bools, Floats
from penreg.core.errors import PenregError, warn
from penreg.core.families import MULTINOMIAL
from penreg.core.path import Path
from penreg.core.work import working
from penreg.formula import new_rows
from penreg.r.arguments import abbreviated, unsupported
from penreg.r.containers import RColumn, RList
from penreg.r.generics import coef, method, predict, summary
from penreg.r.glmnet_cv_result import CvGlmnet
from penreg.r.glmnet_fit import Glmnet, passes_on
from penreg.r.glmnet_setup import Paths, Setup, lambdas
from penreg.r.objects import RFrame, RQuoted, RSparse
from penreg.r.state import settings
from penreg.report import rformat

_TYPES = ("link", "response", "coefficients", "nonzero", "class")
#: What R needs again for ``exact=TRUE``. Here they may be given, and otherwise are remembered.
_RESUPPLIED = ("x", "y", "weights", "offset", "penalty_factor", "lower_limits", "upper_limits")
#: A lambda typed from a printout may miss the grid's end by this share of it.
_ROUNDING = 1e-6


@method(summary, Glmnet, CvGlmnet)
def _summary(fit: Glmnet | CvGlmnet) -> None:
    advice = "R's only lists its fields. Use print(fit), coef(fit) or fit.exact().summary()."
    raise unsupported("summary", "a glmnet fit", advice)


@method(coef, Glmnet, CvGlmnet)
@passes_on(_RESUPPLIED)
def _coef(
    fit: Glmnet | CvGlmnet, s: Any = None, exact: bool = False, gamma: Any = None, **again: Any
) -> Any:
    return _predict(fit, None, s, "coefficients", exact, gamma=gamma, **again)


@method(predict, Glmnet, CvGlmnet)
@passes_on(_RESUPPLIED)
def _predict(
    fit: Glmnet | CvGlmnet,
    newx: Any = None,
    s: Any = None,
    type: str = "link",
    exact: bool = False,
    newoffset: Any = None,
    gamma: Any = None,
    **again: Any,
) -> Any:
    kind = abbreviated("type", type, _TYPES)
    if again and not checks.flag("exact", exact):
        raise PenregError(f"{next(iter(again))}= is only for a refit, with exact=True.")
    if isinstance(fit, CvGlmnet):
        fit, s, gamma = fit.glmnet_fit, *_chosen(fit, s, gamma)
    with working():
        path, labels = _models(fit, s, gamma_for(fit, gamma), checks.flag("exact", exact), again)
        if kind == "coefficients":
            return _coefficients(fit, path, labels)
        if kind == "nonzero":
            return fit._by_class(path.coefs, lambda coefs: _nonzero(path, coefs, labels))
        if newx is None:
            raise PenregError(f"predict() needs newx, the rows to predict for, for type={kind!r}.")
        return _predictions(fit, path, labels, kind, newx, newoffset)


def gamma_for(fit: Glmnet, gamma: Any) -> float:
    """The share of the penalised fit in a relaxed one: all of it by default."""
    if gamma is not None and fit._paths.relaxed is None:
        raise PenregError("gamma is only for a fit with relax=True.")
    return 1.0 if gamma is None else checks.number("gamma", gamma, 0, 1)


def _chosen(cv: CvGlmnet, s: Any, gamma: Any) -> tuple[Any, Any]:
    """Values in place of the names of a validation's choices."""
    s, relaxed = "lambda.1se" if s is None else s, cv.relaxed
    if isinstance(s, str):
        s = checks.one_of("s", s.replace("_", "."), ("lambda.1se", "lambda.min"))
    if relaxed is None:
        return ({s: cv[s]} if isinstance(s, str) else s), gamma
    if gamma is None:
        gamma = s.replace("lambda", "gamma") if isinstance(s, str) else "gamma.1se"
    if isinstance(gamma, str):
        gamma = relaxed[checks.one_of("gamma", gamma.replace("_", "."), ("gamma.1se", "gamma.min"))]
    return relaxed[s] if isinstance(s, str) else s, gamma


def _models(
    fit: Glmnet, s: Any, gamma: float, exact: bool, again: Mapping[str, Any]
) -> tuple[Path, list[str]]:
    """The models at `s`, and R's heading for each."""
    path = fit._paths.blended(gamma)
    if s is None:
        return path, fit._labels
    if isinstance(s, str):
        raise PenregError(f"s={s!r} needs the result of cv_glmnet. For this fit, give a number.")
    values = lambdas("s", list(s.values()) if isinstance(s, Mapping) else s)
    labels = [f"s={text}" for text in rformat.format_numbers(values, settings().digits)]
    labels = list(s) if isinstance(s, Mapping) else labels
    solved = ~np.isin(values, path.tuning) if exact else _beyond(fit, values)
    if not solved.any():
        return path.interpolated(values), labels
    refit = _refit(fit, values[solved], again).blended(gamma).interpolated(values)
    if exact or solved.all():
        return refit, labels
    near = path.interpolated(values)
    intercepts, coefs = refit.intercepts.copy(), refit.dense().copy()
    intercepts[~solved], coefs[:, ~solved] = near.intercepts[~solved], near.dense()[:, ~solved]
    return replace(refit, intercepts=intercepts, columns=np.arange(path.width), coefs=coefs), labels


def _beyond(fit: Glmnet, values: Floats) -> Bools:
    """Where R would silently give the model at an end of the grid in place of the one asked for."""
    path, setup = fit._path, fit._setup
    first, last = path.tuning[[0, -1]]
    below, above = values < last * (1 - _ROUNDING), values > first * (1 + _ROUNDING)
    # Past a model that has already lost every slope, nothing changes.
    above &= setup.grid.values is not None and bool(path.coefs[:, 0].any())
    for outside, side, end in (below, "below", last), (above, "above", first):
        if outside.any():
            warn(
                f"s={values[outside][0]:g} is {side} the fitted lambdas, so the model was refitted "
                f"there, as with exact=True. R would have used lambda={end:.7g} in its place."
            )
    return below | above


def _refit(fit: Glmnet, values: Floats, again: Mapping[str, Any]) -> Paths:
    """As in R, the whole path again with the new lambdas among the old, for their warm starts."""
    setup = fit._setup
    if "x" not in again:
        setup.design.verified()
    if again:
        setup = Setup.of({**setup.arguments, **again})
        if len(setup.design.spec.names) != fit.dim[0]:
            raise PenregError(f"x must have the {fit.dim[0]:,} columns that the fit had.")
    grid = replace(setup.grid, values=np.union1d(fit._path.tuning, values)[::-1].copy())
    paths = replace(setup, grid=grid).fit(setup.rows)
    if (path := paths.penalized).tuning[-1] > values.min():
        raise PenregError(f"There is no model at s={values.min():g}: before it, {path.ended}.")
    return paths


def _coefficients(fit: Glmnet, path: Path, labels: list[str]) -> Any:
    names = pd.Index(["(Intercept)", *fit._setup.design.spec.names])
    table = np.concatenate([path.intercepts[None], path.dense()])
    return fit._by_class(table, lambda values: _labelled(RSparse, values, names, labels))


def _nonzero(path: Path, coefs: Floats, labels: list[str]) -> Any:
    used = [path.columns[model != 0] for model in coefs.T]
    return used[0] if len(used) == 1 else RList(zip(labels, used, strict=True))


def _predictions(
    fit: Glmnet, path: Path, labels: list[str], kind: str, newx: Any, newoffset: Any
) -> Any:
    family = fit._setup.family
    if fit.offset != (newoffset is not None):
        raise PenregError(
            "The model was fitted with an offset, so predict() needs newoffset too."
            if fit.offset
            else "The model has no offset, so leave newoffset out."
        )
    new = new_rows(replace(fit._setup.design.spec, classes=fit._setup.classnames), newx, newoffset)
    found = path.link(new.x, new.offset)
    if kind == "class":
        positions = family.classify(found)
        found = pd.Index(fit.classnames, tupleize_cols=False).to_numpy()[positions]
    elif kind == "response":
        found = family.mean(found)
    if not new.complete.all():
        given = np.full(
            (len(new.index), *found.shape[1:]), np.nan, float if kind != "class" else "O"
        )
        given[new.complete], found = found, given
    labelled = isinstance(newx, pd.DataFrame | pd.Series)
    if family == MULTINOMIAL and kind != "class":
        if len(labels) > 1:
            return found.transpose(0, 2, 1)
        return RFrame(found[:, 0], new.index, fit.classnames) if labelled else found[:, 0]
    if labelled:
        return _labelled(RQuoted if kind == "class" else RFrame, found, new.index, labels)
    return found[:, 0] if len(labels) == 1 else found


def _labelled(kind: type[RFrame], values: Any, index: pd.Index, labels: list[str]) -> Any:
    """A table with a column a model; or for one model, a Series that prints as such a table."""
    if len(labels) > 1:
        return kind(values, index, labels)
    return RColumn.of(kind, values[:, 0], index, labels[0])
