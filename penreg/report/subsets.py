"""Plots of subsets and their criteria."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from penreg.core.arrays import Bools, Floats, Ints
from penreg.report.plots import axes, curve, literal

#: More rows or columns than this could not all be labelled.
_MOST_LABELS = 60


def criteria_curves(ax: Axes, sizes: Ints, scores: Mapping[str, tuple[Floats, int]]) -> Axes:
    """Each criterion's distance from its best value, with the size that it chooses starred.

    Cp, AIC and BIC share a unit, so one axis serves them. Adjusted R² has its own on the right.
    """
    lines = []
    for k, (name, (values, size)) in enumerate(scores.items()):
        best = values[sizes == size][0]
        if name.startswith("Adj"):
            panel, y, label = ax.twinx(), values, name
        else:
            with np.errstate(invalid="ignore"):
                panel, y, label = ax, values - best, "Above the least value"
        curve(panel, sizes, y, xlabel="Size", ylabel=label)
        lines.append(panel.lines[-1])
        lines[-1].set(color=f"C{k}", label=f"{name}: size {size}", markersize=3)
        panel.plot(size, y[sizes == size][0], "*", color=f"C{k}", markersize=13)
    ax.set_yscale("symlog", linthresh=10)
    ax.yaxis.set_major_formatter("{x:g}")
    ax.set_ylim(bottom=-0.6)
    ax.legend(handles=lines, ncols=4, fontsize="small", loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def inclusion_map(ax: Any, members: Bools, sizes: Ints, names: Sequence[str], size: int) -> Axes:
    """A row for each size, with a dark cell for each column that it holds and `size` outlined."""
    used = members.any(axis=0) | (len(names) <= _MOST_LABELS)
    shown = [names[j] for j in np.flatnonzero(used).tolist()]
    ax = cells(ax, np.where(members[:, used], 0.8, 0.0), list(map(str, sizes)), shown, "Size")
    corner = (-0.5, int(np.searchsorted(sizes, size)) - 0.5)
    ax.add_patch(Rectangle(corner, len(shown), 1, fill=False, color="C1", linewidth=2, zorder=3))
    return ax


def cells(ax: Any, shades: Floats, rows: Sequence[str], names: Sequence[str], ylabel: str) -> Axes:
    """A grid of shades from 0 (white) to 1 (black), its first row at the bottom."""
    ax = axes(ax, (min(max(7, 0.2 * len(names)), 13), min(max(4.5, 1.8 + 0.17 * len(rows)), 11)))
    ax.imshow(
        shades, "gray_r", vmin=0, vmax=1, origin="lower", aspect="auto", interpolation="nearest"
    )
    for axis, labels, turn in (ax.xaxis, names, 90), (ax.yaxis, rows, 0):
        at = range(0, len(labels), 1 + (len(labels) - 1) // _MOST_LABELS)
        axis.set_ticks(at, [literal(labels[k]) for k in at], rotation=turn, fontsize="small")
    ax.set_ylabel(ylabel)
    return ax
