"""The four usual plots of a linear model's residuals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from penreg.core.arrays import Floats
from penreg.core.errors import PenregError
from penreg.report.plots import axes, literal

#: The smooth line is fitted to at most this many points, evenly spread along the x axis.
_MOST_SMOOTHED = 2000
_NAMED = 3


@dataclass(frozen=True, eq=False)
class Residuals:
    """The rows of a fit.

    Attributes
    ----------
    values : The residuals, each times the square root of its weight.
    labels : The rows' names.
    variance : The estimate of the error variance.
    rank : The number of coefficients.
    """

    fitted: Floats
    values: Floats
    leverage: Floats
    labels: Any
    variance: float
    rank: int

    @cached_property
    def standardized(self) -> Floats:
        """Each residual over its standard error; NaN for a row that the fit must pass through."""
        room = np.where(self.leverage < 1 - 1e-10, 1 - self.leverage, np.nan)
        return self.values / np.sqrt(self.variance * room)


def residual_plots(rows: Residuals, kinds: Sequence[str], ax: Any = None) -> Any:
    """One plot on its Axes, or several on a grid of them."""
    draw = {"residuals": _raw, "qq": _quantiles, "scale": _scale, "leverage": _leverage}
    if len(kinds) == 1:
        return draw[kinds[0]](axes(ax), rows)
    grid = _panels(ax, len(kinds))
    for kind, panel in zip(kinds, grid.flat, strict=True):
        draw[kind](panel, rows)
    return grid


def _panels(ax: Any, count: int) -> Any:
    if ax is None:
        import matplotlib.pyplot as plt

        rows = (count + 1) // 2
        figure = plt.figure(figsize=(9, 3.5 * rows), layout="constrained")
        ax = [figure.add_subplot(rows, 2, k + 1) for k in range(count)]
        return np.reshape(ax, (-1, 1 if count % 2 else 2))
    grid = np.asarray(ax, object)
    if grid.size != count or not all(isinstance(panel, Axes) for panel in grid.flat):
        raise PenregError(f"ax must hold {count} Axes, one for each plot. Or ask for one plot.")
    return grid


def _raw(ax: Axes, rows: Residuals) -> Axes:
    _points(ax, rows.fitted, rows.values, rows.labels, np.abs(rows.values))
    ax.axhline(0, color="0.6", linewidth=0.8, linestyle=":")
    ax.set(title="Residuals vs Fitted", xlabel="Fitted values", ylabel="Residuals")
    return ax


def _quantiles(ax: Axes, rows: Residuals) -> Axes:
    known = ~np.isnan(rows.standardized)
    y, n = rows.standardized[known], known.sum()
    margin = 3 / 8 if n <= 10 else 1 / 2
    x = ndtri((y.argsort().argsort() + 1 - margin) / (n + 1 - 2 * margin))
    _points(ax, x, y, rows.labels[known], np.abs(y), smooth=False)
    low, high = zip(ndtri([0.25, 0.75]), np.quantile(y, [0.25, 0.75]), strict=True)
    ax.axline(low, high, color="0.5", linewidth=0.8, linestyle=":")
    ax.set(title="Q-Q Residuals", xlabel="Theoretical quantiles", ylabel="Standardized residuals")
    return ax


def _scale(ax: Axes, rows: Residuals) -> Axes:
    y = np.sqrt(np.abs(rows.standardized))
    _points(ax, rows.fitted, y, rows.labels, y)
    ax.set_ylim(bottom=0)
    ax.set(title="Scale-Location", xlabel="Fitted values", ylabel="√|Standardized residuals|")
    return ax


def _leverage(ax: Axes, rows: Residuals) -> Axes:
    y = rows.standardized
    h = np.where(np.isnan(y), np.nan, rows.leverage)
    _points(ax, h, y, rows.labels, y**2 * h / (1 - h))
    ax.axhline(0, color="0.6", linewidth=0.8, linestyle=":")
    right = min(ax.get_xlim()[1], 1)
    ax.set(xlim=(0, right), ylim=ax.get_ylim())
    grid = np.linspace(right / 200, right, 200)
    for distance, style in (0.5, "--"), (1, "-."):
        edge = np.sqrt(distance * rows.rank * (1 - grid) / grid)
        line = {"color": "0.5", "linewidth": 0.8, "linestyle": style}
        ax.plot(grid, edge, label=f"Cook's distance {distance}", **line)  # type: ignore[arg-type]
        ax.plot(grid, -edge, **line)  # type: ignore[arg-type]
    ax.legend(fontsize="x-small")
    ax.set(title="Residuals vs Leverage", xlabel="Leverage", ylabel="Standardized residuals")
    return ax


def _points(
    ax: Axes, x: Floats, y: Floats, labels: Any, extreme: Floats, smooth: bool = True
) -> None:
    """A scatter with its most extreme points named, and a lowess line."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    many = len(x) > _MOST_SMOOTHED
    ax.plot(x, y, "o", markersize=1.5 if many else 4, fillstyle="none", alpha=0.7, rasterized=many)
    known = np.flatnonzero(~np.isnan(y))
    middle = np.mean(ax.get_xlim())
    for i in known[np.argsort(-extreme[known], kind="stable")[:_NAMED]]:
        shift, side = (4, "left") if x[i] < middle else (-4, "right")
        place = {"textcoords": "offset points", "ha": side, "va": "center", "fontsize": "x-small"}
        ax.annotate(literal(labels[i]), (x[i], y[i]), (shift, 0), **place)  # type: ignore[arg-type]
    if smooth and np.ptp(x[known]) > 1e-8 * np.abs(x[known]).max():
        chosen = known[x[known].argsort()][:: 1 + len(known) // _MOST_SMOOTHED]
        with np.errstate(all="ignore"):
            line = lowess(y[chosen], x[chosen], delta=0.01 * np.ptp(x[chosen]))
        ax.plot(*line.T, color="C3", linewidth=1)
