"""Variance inflation factors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from penreg.core.arrays import Bools, Floats
from penreg.core.errors import PenregError, listing, warn
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec
from penreg.core.work import working
from penreg.formula import FormulaInput
from penreg.models.keywords import named_keywords
from penreg.models.lm import LinearResults
from penreg.models.pca import PCAResults
from penreg.models.prepare import prepare
from penreg.models.results import Results
from penreg.solvers.triangle import LeastSquares, Triangle, upper


@named_keywords
def vif(
    formula: str | Results | PCAResults,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """How far the other terms inflate the variance of each term's coefficients. R's ``car::vif``.

    Parameters
    ----------
    formula : str, or any fit
        A formula needs no response. A fit stands for its rows, its weights and every term of its
        formula, whichever it selected.
    data, weights, subset, env, n_jobs, progress : As for `lm`.

    Returns
    -------
    DataFrame
        A row for each term. ``vif`` is 1 / (1 - R²) of the term on the others; for a term of ``df``
        columns it is the generalised VIF of Fox and Monette (1992). ``adjusted`` is its
        (2 df)-th root, which compares across terms. Terms that are exactly collinear get inf, and
        a warning names their columns.

    Examples
    --------
    >>> from penreg import datasets, vif
    >>> vif("sat ~ expend + ratio + salary", datasets.load("SAT")).round(3)
              vif  df  adjusted
    expend  9.388   1     3.064
    ratio   2.285   1     1.512
    salary  8.095   1     2.845
    """
    with working(n_jobs, progress):
        if not isinstance(formula, Results | PCAResults):
            if data is None:
                raise PenregError(
                    "vif() takes a fit, or a formula and its data. For all of a frame's columns, "
                    "write vif('~ .', frame); for a fit from penreg.r, pass its exact()."
                )
            source = FormulaInput(formula, data, weights, None, subset, env)
            training, split = prepare(source, response="none", factored=True)
            return _table(training.spec, Triangle.of(split.whole))
        if any(given is not None for given in (data, weights, subset, env)):
            raise PenregError("A fit brings its own data and weights, so pass it to vif() alone.")
        return _table(formula.training.spec, _triangle(formula))


def _triangle(fit: Results | PCAResults) -> Triangle:
    if isinstance(fit, LinearResults):
        return fit.triangle
    if isinstance(fit, Results) and fit.moments and not fit.training.design:
        return Triangle.of(fit.moments)
    rows = fit.training.rows("vif() of this kind of fit")
    return Triangle.of(Rows(rows.x, np.zeros(len(rows.y)), rows.weights))


def _table(spec: DesignSpec, triangle: Triangle) -> pd.DataFrame:
    terms = spec.terms
    if not terms:
        raise PenregError("The model has no predictors, so there is no variance to inflate.")
    df = np.array([term.stop - term.start for term in terms])
    owners = np.repeat(np.arange(len(terms)), df)
    fit = triangle.solve()
    sets = _dependent_sets(triangle, fit)
    if not spec.intercept:
        # A factor then has a column for every level, and centring makes one of those redundant.
        for k, members in enumerate(sets):
            (owner, *others) = set(owners[members])
            if not others and terms[owner].full and members.sum() == df[owner] > 1:
                df[owner] -= 1
                sets = np.delete(sets, k, axis=0)
                break
    logs = _log_inflation(fit, np.searchsorted(owners[fit.kept], np.arange(len(terms) + 1)))
    logs[owners[sets.any(axis=0)]] = np.inf
    if len(sets):
        _warn_of(sets, spec.names)
    with np.errstate(over="ignore"):
        columns = {"vif": np.exp(logs), "df": df, "adjusted": np.exp(logs / (2 * df))}
    return pd.DataFrame(columns, [term.label for term in terms])


def _log_inflation(fit: LeastSquares, edges: Any) -> Floats:
    """For each run of kept columns, its block of X'X times its block of the inverse, in log det."""
    logs = np.append(np.log(fit.inflation), 0)[edges[:-1]]
    for k in np.flatnonzero(np.diff(edges) > 1):
        run = slice(edges[k], edges[k + 1])
        blocks = fit.factor[:, run].copy(), fit.inverse[run].T.copy()
        logs[k] = sum(2 * np.log(np.abs(upper(block).diagonal())).sum() for block in blocks)
    return np.maximum(logs, 0)


def _dependent_sets(triangle: Triangle, fit: LeastSquares) -> Bools:
    """A row for each aliased column, marking it and the columns that it is made of."""
    sets = np.zeros((len(fit.aliased), triangle.width), bool)
    # What the aliased column would have left over without each kept one.
    needed = np.abs(fit.aliases.T) / np.linalg.norm(fit.inverse, axis=1)
    noise = triangle.floors[fit.aliased] + np.abs(fit.aliases.T) @ triangle.fuzz[fit.kept]
    sets[:, fit.kept] = needed > noise[:, None]
    sets[np.arange(len(sets)), fit.aliased] = True
    return sets


def _warn_of(sets: Bools, names: tuple[str, ...]) -> None:
    def described(members: Bools) -> str:
        columns = listing(names[j] for j in np.flatnonzero(members))
        return f"{{{columns}}}" if members.sum() > 1 else f"{columns} (constant)"

    shown = listing(map(described, sets), 5)
    warn(f"These columns are exactly collinear, so their terms have an infinite VIF: {shown}.")
