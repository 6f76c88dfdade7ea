"""Checks on the new rows of a least-squares prediction."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError, listing, warn
from penreg.core.spec import DesignSpec
from penreg.formula.selection import row_numbers
from penreg.formula.table import Table, aligned, read_column
from penreg.solvers.triangle import LeastSquares, Triangle


def given_weights(weights: Any, data: Any, index: pd.Index) -> Any:
    """A number, a column's name or a value for each row, as numbers."""
    if isinstance(weights, Real):
        return checks.number("weights", weights, 0)
    if isinstance(weights, str):
        if data is None or weights not in (table := Table(data)):
            raise PenregError(f"weights names {weights!r}, which is not a column of the new rows.")
        weights = table.raw(weights)
    given = aligned(weights, "weights", index, data is None or isinstance(data, pd.DataFrame))
    values = row_numbers(read_column(given, "weights"), "weights")
    if (values < 0).any() or np.isinf(values).any():
        raise PenregError("weights must be finite and not negative.")
    return values


def warn_if_inestimable(
    rows: Floats, fit: LeastSquares, triangle: Triangle, spec: DesignSpec
) -> None:
    """Warn of rows that break a dependence among the training columns."""
    if not len(fit.aliased):
        return
    x = rows - triangle.mean[:-1] * spec.intercept
    gaps = np.abs(x[:, fit.aliased] - x[:, fit.kept] @ fit.aliases)
    noise = triangle.floors[fit.aliased] + triangle.fuzz[fit.kept] @ np.abs(fit.aliases)
    sizes = np.abs(x[:, fit.kept]) @ np.abs(fit.aliases)
    broken = gaps > 100 * noise / np.sqrt(triangle.weight) + 1e-6 * sizes
    if broken.any():
        names = listing(spec.names[j] for j in fit.aliased[broken.any(axis=0)])
        warn(
            f"The fit could not estimate {names}, and {broken.any(axis=1).sum():,} of the new "
            "rows would need that. They are predicted as if those coefficients were 0."
        )
