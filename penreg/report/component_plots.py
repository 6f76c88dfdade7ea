"""Plots of scores, loadings and predictions. Import this only when a plot is asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from penreg.core.arrays import Floats
from penreg.report.plots import MOST_BARS, axes, curve, literal, mark


def error_curves(
    ax: Any, counts: Any, curves: Mapping[str, Floats], ylabel: str, marks: Mapping[str, float]
) -> Axes:
    """Estimates of the error against the number of components."""
    ax = axes(ax)
    for k, (name, values) in enumerate(curves.items()):
        curve(ax, counts, values, xlabel="Number of components", ylabel=ylabel, label=name)
        ax.lines[-1].set_linestyle("--" if k else "-")
    return mark(ax, marks)


def points(ax: Any, scores: Floats, labels: Sequence[str]) -> Axes:
    """Two columns of scores against each other, or one against the row number."""
    ax = axes(ax, (6, 5))
    if scores.shape[1] == 1:
        scores, labels = np.column_stack([np.arange(len(scores)), scores]), ["Row", labels[0]]
    else:
        ax.axvline(0, color="0.8", linewidth=0.6, zorder=0)
    ax.axhline(0, color="0.8", linewidth=0.6, zorder=0)
    _cloud(ax, scores[:, 0], scores[:, 1])
    ax.set(xlabel=labels[0], ylabel=labels[1])
    return ax


def profiles(
    ax: Any, values: Floats, names: Sequence[str], labels: Sequence[str], ylabel: str
) -> Axes:
    """A line across the variables for each column of `values`, as a spectrum is drawn."""
    ax, at, few = axes(ax), np.arange(1, len(names) + 1), len(names) <= MOST_BARS
    ax.axhline(0, color="0.6", linewidth=0.6)
    for column, label in zip(values.T, labels, strict=True):
        ax.plot(at, column, marker="o" * few, markersize=4, linewidth=1.2, label=label)
    ticks = at if few else np.linspace(1, len(names), 11).round().astype(int)
    texts = [literal(names[k - 1]) for k in ticks.tolist()]
    ax.set_xticks(ticks, texts, rotation=45, ha="right", rotation_mode="anchor")
    ax.set(xlabel="Variable", ylabel=ylabel)
    return mark(ax, {})


def predictions(ax: Any, measured: Floats, predicted: Floats, title: str, kind: str) -> Axes:
    """Predictions against the response, with the line on which they would be equal."""
    ax = axes(ax, (5.5, 5))
    _cloud(ax, measured, predicted)
    middle = float(np.mean(measured))
    ax.axline((middle, middle), slope=1, color="0.4", linewidth=0.8)
    ax.set(xlabel="Measured", ylabel=kind, title=title)
    return ax


def scree(ax: Any, shares: Floats) -> Axes:
    """Each component's percentage of the variance, and their running total."""
    ax, counts = axes(ax), np.arange(1, len(shares) + 1)
    ax.bar(counts, 100 * shares, color="0.7", label="Each")
    label = "Variance explained (%)"
    return curve(
        ax, counts, 100 * shares.cumsum(), xlabel="Component", ylabel=label, label="Cumulative"
    )


def biplot(
    ax: Any, scores: Floats, loadings: Floats, names: Sequence[str], labels: Sequence[str]
) -> Axes:
    """The rows' two scores, and an arrow for each of the variables that load most on them."""
    ax = points(ax, scores, labels)
    lengths = np.hypot(*loadings.T)
    zoom = 0.8 * np.abs(scores).max() / lengths.max()
    longest = np.argsort(-lengths, kind="stable")[: min(20, np.count_nonzero(lengths))]
    tips, style = zoom * loadings[longest], {"arrowstyle": "->", "color": "C3", "linewidth": 0.8}
    ax.update_datalim(1.3 * tips)
    ax.autoscale_view()
    low, high = ax.get_ylim()
    for right in False, True:
        side, floor = np.flatnonzero((tips[:, 0] >= 0) == right), -np.inf
        for k in side[np.argsort(tips[side, 1])]:
            (x, y), name = tips[k], literal(names[longest[k]])
            floor = max(y, floor + 0.028 * (high - low))
            ax.annotate("", (x, y), (0, 0), arrowprops=style | {"shrinkA": 0, "shrinkB": 0})
            align = "left" if right else "right"
            ax.text(x, floor, f" {name} ", color="C3", fontsize="x-small", ha=align, va="center")
        ax.set_ylim(top=max(ax.get_ylim()[1], floor + 0.04 * (high - low)))
    scales = (lambda score: score / zoom, lambda loading: loading * zoom)
    top = ax.secondary_xaxis("top", functions=scales)
    for extra in top, ax.secondary_yaxis("right", functions=scales):
        extra.tick_params(colors="C3")
    return ax


def _cloud(ax: Axes, x: Floats, y: Floats) -> None:
    many = len(x) > 2000
    ax.plot(x, y, "o", markersize=1.5 if many else 4, alpha=0.6, markeredgewidth=0, rasterized=many)
