"""One step of iterative refinement, which wins back the digits that collinearity costs."""

from dataclasses import replace

import numpy as np

from penreg.core.arrays import take_rows
from penreg.core.rows import Rows
from penreg.core.work import checkpoint
from penreg.solvers.triangle import MOST_INFLATION, LeastSquares, Triangle

#: Beyond this variance inflation the factor has too few digits for a correction to converge.
_HOPELESS = 1e26


def refined(fit: LeastSquares, triangle: Triangle, rows: Rows) -> LeastSquares:
    """The fit corrected by the regression of its residuals, if its columns are nearly dependent.

    These are the corrected seminormal equations. The residuals and their products are worked out
    in the processor's extended precision.
    """
    if not MOST_INFLATION < fit.inflation.max(initial=0) < _HOPELESS:
        return fit
    wide, n = np.longdouble, len(rows.y)
    centre = triangle.mean[fit.kept] * triangle.intercept
    slopes, target, weights = fit.slopes.astype(wide), rows.target, rows.w
    level = fit.constant + centre @ slopes
    total, products = wide(0), np.zeros_like(slopes)
    step = max(2**15 // triangle.width, 16)
    for start in range(0, n, step):
        checkpoint(start / n)
        at = np.arange(start, min(start + step, n))
        x = np.subtract(take_rows(rows.x, at)[:, fit.kept], centre, dtype=wide)
        errors = weights[at] * (target[at].astype(wide) - level - x.dot(slopes))
        total += errors.sum()
        products += errors.dot(x)
    change = fit.inverse @ (products.astype(float) @ fit.inverse)
    shift = float(triangle.intercept * total / triangle.weight - centre @ change)
    return replace(fit, slopes=fit.slopes + change, constant=fit.constant + shift)
