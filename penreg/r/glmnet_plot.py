"""`plot` for the results of `glmnet` and `cv_glmnet`."""

from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError
from penreg.core.families import MULTINOMIAL
from penreg.r.generics import method, plot
from penreg.r.glmnet_cv_result import CvGlmnet
from penreg.r.glmnet_fit import Glmnet
from penreg.r.glmnet_predict import gamma_for

#: The first six colours of R's palette, which ``matplot`` cycles through.
_PALETTE = ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC")


@method(plot, Glmnet)
def _plot_path(
    fit: Glmnet,
    xvar: str = "lambda",
    label: bool = False,
    sign_lambda: int = -1,
    gamma: float | None = None,
    type_coef: str = "coef",
    *,
    main: str | None = None,
    ax: Any = None,
) -> Any:
    """The coefficients' profiles. A multinomial fit gives a list of Axes, one a class."""
    from penreg.report import plots

    path, label = fit._paths.blended(gamma_for(fit, gamma)), checks.flag("label", label)
    if checks.one_of("xvar", xvar, ("lambda", "norm", "dev")) == "lambda":
        x, xlabel = _log_lambda(path.tuning, sign_lambda)
    elif xvar == "dev":
        x, xlabel = fit._path.explained, "Fraction Deviance Explained"
    else:
        x, xlabel = np.abs(path.coefs).sum(axis=0).reshape(len(path), -1).sum(axis=1), "L1 Norm"

    def draw(ax: Any, coefs: Floats, ylabel: str) -> Any:
        from matplotlib.collections import LineCollection

        ax, shown, used = plots.axes(ax), np.isfinite(x), np.flatnonzero(coefs.any(axis=1))
        at, coefs = x[shown], coefs[used][:, shown]
        lines = np.stack(np.broadcast_arrays(at, coefs), axis=-1)
        ax.add_collection(LineCollection(list(lines), colors=_PALETTE, linewidths=1))
        ax.update_datalim([(at[0], 0), (at[-1], 0)])
        ax.autoscale_view()
        side, align = (3, "left") if at[-1] >= at[0] else (-3, "right")
        style = {"textcoords": "offset points", "fontsize": "xx-small", "va": "center", "ha": align}
        for number, end in zip(path.columns[used] + 1, coefs[:, -1], strict=True) if label else ():
            ax.annotate(str(number), (at[-1], end), (side, 0), **style)
        return _framed(ax, at, np.count_nonzero(coefs, axis=0), xlabel, ylabel, main)

    if checks.one_of("type_coef", type_coef, ("coef", "2norm")) == "2norm":
        sizes = np.linalg.norm(np.atleast_3d(path.coefs), axis=2)
        return draw(ax, sizes, "Coefficient 2Norms")
    if fit._setup.family != MULTINOMIAL:
        return draw(ax, path.coefs, "Coefficients")
    names = [f"Coefficients: Response {plots.literal(name)}" for name in fit.classnames or ()]
    panels = [None] * len(names) if ax is None else np.ravel(ax)
    if len(panels) != len(names):
        raise PenregError(f"ax must hold {len(names)} Axes, one for each class.")
    return [draw(panels[k], path.coefs[..., k], name) for k, name in enumerate(names)]


@method(plot, CvGlmnet)
def _plot_validation(
    cv: CvGlmnet,
    sign_lambda: int = -1,
    se_bands: bool = True,
    *,
    main: str | None = None,
    ax: Any = None,
) -> Any:
    """The held-out error, with lines at the two choices. A relaxed fit has a curve a gamma."""
    from penreg.report import plots

    x, xlabel = _log_lambda(cv.lambda_.to_numpy(), sign_lambda)
    se_bands, shown = checks.flag("se_bands", se_bands), np.isfinite(x)
    ax, x = plots.axes(ax), x[shown]
    if cv.relaxed is None:
        ax.errorbar(x, cv.cvm[shown], cv.cvsd[shown], fmt="none", ecolor="darkgrey", capsize=2)
        ax.plot(x, cv.cvm[shown], "o", color="red", markersize=3.5)
    else:
        for gamma, curve in zip(cv.relaxed.gamma, cv.relaxed.statlist.values(), strict=True):
            if se_bands:
                ax.fill_between(x, curve.cvlo[shown], curve.cvup[shown], color="floralwhite")
            ax.plot(x, curve.cvm[shown], label=f"{gamma:g}")
        ax.legend(title=r"$\gamma$", fontsize="small")
    chosen = cv.relaxed or cv
    for value in (chosen.lambda_min, chosen.lambda_1se):
        if value > 0:
            ax.axvline(sign_lambda * np.log(value), color="black", linestyle=":", linewidth=1)
    return _framed(ax, x, cv.nzero.to_numpy()[shown], xlabel, cv.name, main)


def _log_lambda(lambdas: Floats, sign: int) -> tuple[Floats, str]:
    if sign not in (1, -1):
        raise PenregError(f"sign_lambda must be 1 or -1, not {sign!r}.")
    if not lambdas.any():
        raise PenregError("The only lambda is 0, which has no place on a logarithmic axis.")
    with np.errstate(divide="ignore"):
        return sign * np.log(lambdas), "\N{MINUS SIGN}" * (sign < 0) + r"Log($\lambda$)"


def _framed(ax: Any, x: Floats, sizes: Any, xlabel: str, ylabel: str, main: str | None) -> Any:
    from penreg.report import plots

    plots.counts_on_top(ax, x, sizes, label="")
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if main is not None:
        ax.set_title(main, parse_math=False)
    return ax
