"""The pieces that every method's plots are made of. Import this only when a plot is asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from penreg.core.arrays import Floats
from penreg.core.errors import PenregError

#: Bars beyond this many could not be labelled legibly.
MOST_BARS = 30
_LONGEST_LABEL = 36
_MARK_STYLES = ("--", ":", "-.")


def axes(ax: Any = None, size: tuple[float, float] = (7, 4.5)) -> Axes:
    """The caller's Axes, or those of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise PenregError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    return ax


def literal(text: object) -> str:
    """A user's name as a label: cut to fit, never mathematics, and never hidden from a legend."""
    label = " ".join(str(text).split())
    if len(label) > _LONGEST_LABEL:
        half = _LONGEST_LABEL // 2
        label = f"{label[: half - 1]}…{label[-half:]}"
    return " " * label.startswith("_") + label.replace("$", r"\$")


def curve(
    ax: Axes,
    x: Any,
    y: Floats,
    se: Floats | None = None,
    *,
    xlabel: str,
    ylabel: str,
    marks: Mapping[str, float] | None = None,
    label: str | None = None,
) -> Axes:
    """A score along a tuning axis, with error bars, and a named line at each x in `marks`.

    Whole-number `x` gets whole-number ticks. Call it again, with a `label`, for a second curve.
    """
    x = np.asarray(x)
    style = {"marker": "o", "markersize": 3 if len(x) > 30 else 5, "linewidth": 1}
    (line,) = ax.plot(x, y, label=label, zorder=3, **style)  # type: ignore[arg-type]
    if se is not None:
        ax.errorbar(x, y, se, fmt="none", ecolor=line.get_color(), alpha=0.3, capsize=1.5)
    if x.dtype.kind in "iu":
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return mark(ax, marks or {})


def mark(ax: Axes, marks: Mapping[str, float], loc: Any = "best") -> Axes:
    """Draw a named vertical line at each x, and the legend of all that has a name."""
    for k, (name, x) in enumerate(marks.items()):
        ax.axvline(x, color="0.25", linewidth=1, linestyle=_MARK_STYLES[k % 3], label=name)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize="small", loc=loc)
    return ax


def counts_on_top(ax: Axes, x: Floats, counts: Any, label: str = "Nonzero coefficients") -> None:
    """Write the model's size above up to ten evenly spaced values of `x`."""
    wanted = np.linspace(x.min(), x.max(), 10 if max(counts) < 1000 else 6)
    nearest = np.abs(x[:, None] - wanted).argmin(axis=0)
    near = np.abs(x[nearest] - wanted) <= 0.3 * (wanted[1] - wanted[0])
    at = np.unique(nearest[near]) if len(x) > len(wanted) else _apart(x)
    top = ax.secondary_xaxis("top")
    top.set_xticks(x[at], [f"{counts[k]:,}" for k in at])
    top.set_xlabel(label)


def _apart(x: Floats) -> list[int]:
    """The positions of values whose labels would not run into each other."""
    kept = [0]
    for k in range(1, len(x)):
        if abs(x[k] - x[kept[-1]]) > 0.05 * np.ptp(x):
            kept.append(k)
    return kept


def traces(
    ax: Axes, x: Any, coefs: Floats, names: Sequence[str], *, xlabel: str, ylabel: str, at: int = -1
) -> Axes:
    """A line for each row of `coefs`, (m, L). The largest at position `at` are named at the end."""
    x = np.asarray(x)
    used = np.flatnonzero(coefs.any(axis=1))
    used = used[np.lexsort((-np.abs(coefs[used, -1]), -np.abs(coefs[used, at])))]
    named, rest = np.split(used, [20 if len(used) <= 20 else 15])
    ax.plot([x.min(), x.max()], [0, 0], color="0.6", linewidth=0.6)
    points = np.stack(np.broadcast_arrays(x, coefs[rest]), axis=-1)
    ax.add_collection(LineCollection(list(points), colors="0.75", linewidths=0.6))
    lines = [ax.plot(x, coefs[j], linewidth=1.3, marker="o" * (len(x) == 1))[0] for j in named]
    ax.autoscale_view()
    ax.set(xlabel=xlabel, ylabel=ylabel)
    _name_ends(ax, lines, [literal(names[j]) for j in named])
    return ax


def _name_ends(ax: Axes, lines: list[Any], labels: list[str]) -> None:
    """Widen the axes on the side where the lines end, and set the names there, one to a row."""
    if not lines:
        return
    x = lines[0].get_xdata()
    ends = np.array([line.get_ydata()[-1] for line in lines])
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    share = min(0.04 + 0.011 * max(map(len, labels)), 0.45)
    room, rightward = (right - left) * share / (1 - share), x[-1] >= x[0]
    ax.set_xlim((left, right + room) if rightward else (left - room, right))
    order = np.argsort(ends, kind="stable")
    heights = low + (high - low) * _spread((ends[order] - low) / (high - low), 0.042)
    step = (right - left) * (0.01 if rightward else -0.01)
    style = {"fontsize": "x-small", "ha": "left" if rightward else "right", "va": "center"}
    leaders, colors = [], [lines[k].get_color() for k in order]
    for k, height, color in zip(order, heights, colors, strict=True):
        ax.text(x[-1] + 5 * step, height, labels[k], style, color=color, in_layout=False)
        leaders.append([(x[-1] + step / 2, ends[k]), (x[-1] + 4.5 * step, height)])
    ax.add_collection(LineCollection(leaders, colors=colors, linewidths=0.4), autolim=False)


def _spread(wanted: Floats, gap: float) -> Floats:
    """The nearest ascending heights between 0 and 1 that are `gap` apart."""
    steps = gap * np.arange(len(wanted))
    floor = wanted - steps
    level = (np.maximum.accumulate(floor) + np.minimum.accumulate(floor[::-1])[::-1]) / 2
    return np.clip(level, gap / 2, 1 - gap / 2 - steps[-1]) + steps


def coefficients(
    ax: Any,
    names: Sequence[str],
    values: Floats,
    *,
    xlabel: str = "Coefficient",
    groups: Sequence[object] | None = None,
    errors: Floats | None = None,
) -> Axes:
    """Bars for the largest nonzero `values`: (p,), or (p, K) with a name for each of K `groups`.

    `ax` may be None. `errors`, shaped like `values`, are the half-widths of intervals.
    """
    table = np.nan_to_num(values[:, None] if values.ndim == 1 else values)
    size, count = np.abs(table).max(axis=1), table.shape[1]
    used = np.count_nonzero(size)
    order = np.argsort(-size, kind="stable")[: min(used, MOST_BARS)]
    ax = axes(ax, (7, min(max(2.5, 1.2 + len(order) * (0.15 + 0.08 * count)), 10)))
    rows, thickness = np.arange(len(order)), 0.75 / count
    for k in range(count):
        ax.barh(
            rows + (k - (count - 1) / 2) * thickness,
            table[order, k],
            thickness,
            xerr=None if errors is None else errors.reshape(table.shape)[order, k],
            label=None if groups is None else literal(groups[k]),
        )
    ax.axvline(0, color="0.25", linewidth=0.8)
    ax.set_yticks(rows, [literal(names[j]) for j in order])
    ax.set_ylim(max(len(order), 1) - 0.4, -0.6)
    cut = f" (the largest {len(order)} of {used:,})" if used > len(order) else ""
    ax.set_xlabel(xlabel + cut)
    if not used:
        ax.text(0.5, 0.5, "Every slope is zero", transform=ax.transAxes, ha="center")
    return mark(ax, {}) if used else ax
