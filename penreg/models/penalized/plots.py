"""The plots of a penalised fit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError
from penreg.core.families import BINOMIAL
from penreg.core.path import Path
from penreg.models.penalized.results import PenalizedResults
from penreg.models.penalized.summary import explained_name
from penreg.report import plots

_LOG_LAMBDA = "log(λ)"


def draw(fit: PenalizedResults, kind: str | None, ax: Any, xvar: str, standardize: bool) -> Axes:
    """Check the arguments of `PenalizedResults.plot`, and draw."""
    if kind is None:
        kind = "coef" if len(fit.solution) == 1 else "cv" if fit.validation else "path"
    checks.one_of("kind", kind, ("cv", "path", "coef", "roc"))
    checks.one_of("xvar", xvar, ("lambda", "norm", "dev"))
    checks.flag("standardize", standardize)
    if kind == "roc" and fit.family != BINOMIAL:
        raise PenregError("plot('roc') needs a fit with family='binomial'.")
    if kind in ("cv", "roc") and not fit.validation:
        raise PenregError(
            f"plot({kind!r}) needs validation, but this fit had cv=None or a single lam. "
            "Try plot('path') or plot('coef')."
        )
    if kind == "path":
        return _path(fit, ax, xvar, standardize)
    if kind == "coef":
        return _coefficients(fit, ax, standardize)
    return _validation(fit, ax) if kind == "cv" else _roc(fit, ax)


def _log_lambda(fit: PenalizedResults) -> Floats:
    """Without a last lambda of 0, which has no place on the axis."""
    lambdas = fit.solution.tuning
    if not lambdas[0]:
        raise PenregError("The only lambda is 0, which has no logarithm. Try plot('coef').")
    return np.log(lambdas[lambdas > 0])


def _marks(fit: PenalizedResults, x: Floats) -> dict[str, float]:
    """Each choice's name and place, given that of each lambda."""
    marks = {}
    for choice in fit.choices:
        model = fit.at(choice.name)
        gamma = f", γ = {model.gamma:g}" * bool(fit.relaxation)
        if choice.position < len(x):
            marks[f"{choice.name}: λ = {model.lam:.4g}{gamma}"] = x[choice.position]
    return marks


def _validation(fit: PenalizedResults, ax: Any) -> Axes:
    assert fit.validation
    x, label = _log_lambda(fit), fit.validation.label
    ax, shown = plots.axes(ax), slice(len(x))
    if fit.relaxation:
        for gamma, each in zip(fit.relaxation.gammas, fit.relaxation.validations, strict=True):
            mean, se = each.mean[shown], each.se[shown]
            (line,) = ax.plot(x, mean, label=f"γ = {gamma:g}")
            if gamma == fit.gamma:
                ax.fill_between(x, mean - se, mean + se, color=line.get_color(), alpha=0.15, lw=0)
        ax.set(xlabel=_LOG_LAMBDA, ylabel=label)
    else:
        mean, se = fit.validation.mean[shown], fit.validation.se[shown]
        plots.curve(ax, x, mean, se, xlabel=_LOG_LAMBDA, ylabel=label)
    plots.counts_on_top(ax, x, fit.solution.nonzero)
    return plots.mark(ax, _marks(fit, x))


def _slopes(path: Path, standardize: bool) -> tuple[Floats, str]:
    """The path's `coefs` on the scale that was asked for, and that scale's name."""
    if not standardize:
        return path.coefs, "Coefficient"
    assert path.deviations is not None
    return (path.coefs.T * path.deviations[path.columns]).T, "Standardised coefficient"


def _path(fit: PenalizedResults, ax: Any, xvar: str, standardize: bool) -> Axes:
    path, spec = fit.solution, fit.training.spec
    coefs, ylabel = _slopes(path, standardize)
    names = [spec.names[j] for j in path.columns]
    if coefs.ndim == 3:
        names = [f"{name} ({label})" for label in spec.classes or () for name in names]
        coefs = np.concatenate(np.moveaxis(coefs, 2, 0))
    if xvar == "lambda":
        x, xlabel = _log_lambda(fit), _LOG_LAMBDA
    elif xvar == "norm":
        x, xlabel = np.abs(coefs).sum(axis=0), "L1 norm"
    else:
        x, xlabel = path.explained, explained_name(fit)
    ylabel += f" at γ = {fit.gamma:g}" * bool(fit.relaxation)
    # What validation chose matters more than what is large where the fit is least penalised.
    at = min(max((choice.position for choice in fit.choices), default=len(x)), len(x) - 1)
    coefs = coefs[:, : len(x)]
    ax = plots.traces(plots.axes(ax), x, coefs, names, xlabel=xlabel, ylabel=ylabel, at=at)
    plots.counts_on_top(ax, x, path.nonzero)
    # The names are at one side. At the other, the traces start from zero and leave a corner free.
    height = "upper" if sum(ax.get_ylim()) > 0 else "lower"
    return plots.mark(ax, _marks(fit, x), f"{height} {'right' if xvar == 'lambda' else 'left'}")


def _coefficients(fit: PenalizedResults, ax: Any, standardize: bool) -> Axes:
    point, spec = fit.chosen, fit.training.spec
    coefs, label = _slopes(point, standardize)
    return plots.coefficients(
        ax,
        [spec.names[j] for j in point.columns],
        coefs[:, 0],
        xlabel=f"{label} at λ = {fit.lam:.4g}" + f", γ = {fit.gamma:g}" * bool(fit.relaxation),
        groups=spec.classes if coefs.ndim == 3 else None,
    )


def _roc(fit: PenalizedResults, ax: Any) -> Axes:
    ax = plots.axes(ax, (5, 5))
    ax.plot([0, 1], [0, 1], color="0.6", linewidth=0.8, linestyle=":")
    for choice in fit.choices:
        assert choice.roc
        label = f"{choice.name}: area {choice.roc.area:.3f}"
        ax.plot(choice.roc.false, choice.roc.true, label=label)
    assert fit.training.spec.classes
    event = plots.literal(fit.training.spec.classes[1])
    ax.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    ax.set_title(f"Held-out predictions of the event: {event}", fontsize="medium")
    ax.legend(loc="lower right", fontsize="small")
    return ax
