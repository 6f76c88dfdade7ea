"""`lm`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from penreg.core.moments import Data
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import working
from penreg.formula import FormulaInput
from penreg.models.keywords import named_keywords
from penreg.models.lm.results import LinearResults
from penreg.models.prepare import prepare
from penreg.models.training import Training
from penreg.solvers.refine import refined
from penreg.solvers.triangle import Triangle


@named_keywords
def lm(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> LinearResults:
    """Fit a linear model by least squares. R's ``lm``.

    Parameters
    ----------
    formula : str
    data : DataFrame
    weights, offset : str, Series or array, optional
    subset : mask, positions or str, optional
    env : mapping, optional
        Outside values and functions that the formula may name.
    n_jobs : int, optional
        The most threads to use.
    progress : bool
        Whether a long fit shows a progress bar.

    Returns
    -------
    LinearResults
        A column that depends on those to its left gets NaN, where R prints NA.

    See Also
    --------
    anova, vif, step, best_subset

    Examples
    --------
    >>> from penreg import datasets, lm
    >>> fit = lm("sat ~ expend + frac", datasets.load("SAT"))
    >>> fit.params.round(3).to_dict()
    {'(Intercept)': 993.832, 'expend': 12.287, 'frac': -2.851}
    >>> round(fit.rsquared, 4)
    0.8195
    """
    with working(n_jobs, progress):
        source = FormulaInput(formula, data, weights, offset, subset, env)
        training, split = prepare(source, factored=True)
        return fit_linear(training, split.whole)


def fit_linear(training: Training, data: Data) -> LinearResults:
    """Fit prepared rows or moments."""
    centred = Triangle.of(data)
    triangle = centred.with_intercept(training.spec.intercept)
    fit = triangle.solve()
    if isinstance(data, Rows):
        fit = refined(fit, triangle, data)
    rank = np.array([len(fit.kept)])
    path = Path(
        tuning=rank,
        intercepts=np.array([fit.constant]),
        columns=fit.kept,
        coefs=fit.slopes[:, None],
        width=triangle.width,
        deviance=np.array([fit.rss]),
        null_deviance=triangle.tss,
        df=rank,
    )
    return LinearResults(
        training=training,
        solution=path,
        point=path,
        noise=fit.variance,
        triangle=centred,
        least_squares=fit,
    )
