"""The plot of a comparison. Import this only when it is asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from penreg.core.arrays import Floats
from penreg.report.plots import axes, literal


def ranking(ax: Any, names: Sequence[str], values: Floats, errors: Floats, xlabel: str) -> Axes:
    """A point and an interval for each method from the top down, and a line through the first."""
    ax, rows = axes(ax, (7, min(1.4 + 0.35 * len(names), 12))), np.arange(len(names))
    ax.errorbar(values, rows, xerr=errors, fmt="o", capsize=3)
    ax.axvline(values[0], color="0.25", linewidth=1, linestyle="--")
    for row in rows[np.isnan(values)]:
        ax.text(0.5, row, "could not run", transform=ax.get_yaxis_transform(), **_ABSENT)
    ax.set_yticks(rows, [literal(name) for name in names])
    ax.set(xlabel=xlabel, ylim=(len(names) - 0.5, -0.5))
    return ax


_ABSENT: dict[str, Any] = {"color": "0.4", "ha": "center", "va": "center"}
