"""The plots of R's pls package."""

from typing import Any

from penreg.core import checks
from penreg.core.errors import PenregError
from penreg.models.components.scores import counts
from penreg.r.arguments import r_function, unsupported
from penreg.r.generics import method, plot
from penreg.r.pls_errors import MvrVal, estimates, on_test_set
from penreg.r.pls_result import Mvr
from penreg.report.components import count_label


@r_function
def validationplot(
    object: Mvr,
    val_type: str = "RMSEP",
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    legendpos: str | None = None,
    main: str | None = None,
    ax: Any = None,
) -> Any:
    """Plot `RMSEP`, `MSEP` or `R2`, and return the Axes: R's ``validationplot``.

    `legendpos` is a position such as "topright", and `main` the title.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import pcr, validationplot
    >>> fit = pcr("Salary ~ .", data=datasets.load("Hitters"), scale=True, validation="CV")
    >>> validationplot(fit, val_type="MSEP").get_ylabel()
    'MSEP'
    """
    kind = checks.one_of("val_type", val_type, ("RMSEP", "MSEP", "R2"))
    values = estimates(kind, object, estimate, newdata, ncomp, intercept)
    title = object._response if main is None else main
    return _plot_values(values, legendpos=legendpos, main=title, ax=ax)


_CORNERS = {
    f"{row}{side}" or "center": f"{level} {side or 'center'}".replace("center center", "center")
    for row, level in (("top", "upper"), ("", "center"), ("bottom", "lower"))
    for side in ("left", "", "right")
}


@method(plot, MvrVal)
def _plot_values(
    values: MvrVal, *, legendpos: str | None = None, main: str = "", ax: Any = None
) -> Any:
    from penreg.report import component_plots, plots

    corner = legendpos and _CORNERS[checks.one_of("legendpos", legendpos, _CORNERS)]
    curves = {str(name): row.to_numpy() for name, row in values.val.iterrows()}
    ax = component_plots.error_curves(ax, values.comps, curves, values.type, {})
    ax.set(xlabel="number of components", title=plots.literal(main))
    ax.legend(loc=corner, fontsize="small")
    return ax


@method(plot, Mvr)
def _plot(fit: Mvr, plottype: str = "prediction", **options: Any) -> Any:
    drawers = {
        "prediction": _plot_predictions,
        "validation": validationplot,
        "coefficients": _plot_coefficients,
        "scores": _plot_scores,
        "loadings": _plot_loadings,
    }
    if plottype not in drawers:
        raise unsupported("plot", f'plottype="{plottype}"', f"It has {', '.join(drawers)}.")
    return r_function(drawers[plottype], "plot")(fit, **options)  # type: ignore[arg-type]


def _plot_predictions(
    fit: Mvr,
    *,
    ncomp: int | None = None,
    which: str | None = None,
    newdata: Any = None,
    ax: Any = None,
) -> Any:
    from penreg.report import component_plots, plots

    count = fit.ncomp if ncomp is None else checks.count("ncomp", ncomp, 1, fit.ncomp)
    usual = "test" if newdata is not None else "validation" if fit._result.validation else "train"
    which = checks.one_of("which", which or usual, ("train", "validation", "test"))
    if which != "test":
        y, values = fit._y, fit._fitted if which == "train" else fit._held_out
    elif newdata is None:
        raise PenregError('which="test" needs newdata.')
    else:
        y, values = on_test_set(fit, newdata)
    title = f"{plots.literal(fit._response)}, {count} comps, {which}"
    return component_plots.predictions(ax, y, values[:, count], title, "Predicted")


def _plot_coefficients(fit: Mvr, *, ncomp: Any = None, ax: Any = None) -> Any:
    from penreg.report import component_plots

    chosen = counts("ncomp", fit.ncomp if ncomp is None else ncomp, 1, fit.ncomp)
    values = fit._coefficients(chosen, intercept=False, one=False).to_numpy()
    labels = [count_label(count) for count in chosen]
    return component_plots.profiles(ax, values, fit._names, labels, "Regression coefficient")


def _plot_scores(fit: Mvr, *, comps: Any = None, ax: Any = None) -> Any:
    return fit._signed.plot("scores", ax, comps=comps)


def _plot_loadings(fit: Mvr, *, comps: Any = None, ax: Any = None) -> Any:
    return fit._signed.plot("loadings", ax, comps=comps)
