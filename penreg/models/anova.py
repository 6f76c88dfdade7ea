"""Analysis of variance for least-squares fits."""

from itertools import pairwise

import numpy as np
import pandas as pd

from penreg.core.errors import PenregError, warn
from penreg.core.spec import DesignSpec
from penreg.models.keywords import named_keywords
from penreg.models.lm import LinearResults
from penreg.models.lm.inference import f_test


@named_keywords
def anova(fit: LinearResults, *others: LinearResults) -> pd.DataFrame:
    """Test a fit's terms in turn, or compare nested fits. R's ``anova``.

    Parameters
    ----------
    fit, *others : results of `lm` or `step`
        Several fits must be to the same rows and response.

    Returns
    -------
    DataFrame
        R's table, under the column names of statsmodels' ``anova_lm``. For one fit, each term is
        tested after those before it. For several, each is tested against the one before it, with
        the error variance of the largest.

    Examples
    --------
    >>> from penreg import anova, datasets, lm
    >>> sat = datasets.load("SAT")
    >>> large = lm("sat ~ frac + expend", sat)
    >>> anova(large).round(3)
               df      sum_sq     mean_sq        F  PR(>F)
    frac        1  215874.533  215874.533  204.889   0.000
    expend      1    8913.088    8913.088    8.460   0.006
    Residuals  47   49520.059    1053.618      NaN     NaN
    >>> anova(lm("sat ~ frac", sat), large).round(3)
       df_resid        ssr  df_diff   ss_diff     F  Pr(>F)
    1        48  58433.147      NaN       NaN   NaN     NaN
    2        47  49520.059      1.0  8913.088  8.46   0.006
    """
    for given in (fit, *others):
        if not isinstance(given, LinearResults):
            advice = " For a fit from penreg.r, pass its exact()." * hasattr(given, "exact")
            raise PenregError(
                f"anova() takes results of lm or step, not {type(given).__name__}.{advice}"
            )
    return _comparison([fit, *others]) if others else _sequential(fit)


def _sequential(fit: LinearResults) -> pd.DataFrame:
    terms, solved = fit.training.spec.terms, fit.least_squares
    owners = np.searchsorted([term.stop for term in terms], solved.kept, side="right")
    present, df = np.unique(owners, return_counts=True)
    gains = np.bincount(owners, solved.effects**2)[present]
    f, p = f_test(gains, df, fit.scale, fit.df_resid)
    columns = {
        "df": [*df, fit.df_resid],
        "sum_sq": [*gains, fit.ssr],
        "mean_sq": [*(gains / df), fit.scale],
        "F": [*f, np.nan],
        "PR(>F)": [*p, np.nan],
    }
    return pd.DataFrame(columns, [*(terms[k].label for k in present), "Residuals"])


def _comparison(fits: list[LinearResults]) -> pd.DataFrame:
    for number, (before, after) in enumerate(pairwise(fits), 1):
        _check_comparable(before, after, f"Fits {number} and {number + 1}")
    df_resid, rss = np.array([f.df_resid for f in fits]), np.array([f.ssr for f in fits])
    df, gains = np.diff(-df_resid, prepend=np.nan), np.diff(-rss, prepend=np.nan)
    largest = fits[df_resid.argmin()]
    f, p = f_test(gains, df, largest.scale, largest.df_resid)
    columns = {"df_resid": df_resid, "ssr": rss, "df_diff": df, "ss_diff": gains}
    return pd.DataFrame(columns | {"F": f, "Pr(>F)": p}, pd.RangeIndex(1, len(fits) + 1))


def _check_comparable(a: LinearResults, b: LinearResults, pair: str) -> None:
    responses = a.training.spec.response, b.training.spec.response
    if responses[0] != responses[1]:
        raise PenregError(f"{pair} have different responses: {' and '.join(responses)}.")
    if a.nobs != b.nobs:
        raise PenregError(
            f"{pair} use different rows: {a.nobs:,} and {b.nobs:,}. If missing values are the "
            "cause, drop the rows that either model lacks before fitting both."
        )
    if not np.isclose(a.triangle.weight, b.triangle.weight, rtol=1e-9, atol=0):
        raise PenregError(f"{pair} have different weights.")
    if _values_differ(a, b):
        raise PenregError(f"{pair} use different rows: the values of {responses[0]} differ.")
    first, second = (fit.training.design and fit.training.design.rows for fit in (a, b))
    if first and second and np.array_equal(first.y, second.y):
        # By Pythagoras, nested fits lie as far apart as their residual sums of squares.
        distance = first.w @ (a.fittedvalues.to_numpy() - b.fittedvalues.to_numpy()) ** 2
        if abs(distance - abs(a.ssr - b.ssr)) > 1e-5 * max(a.ssr, b.ssr, 1e-12 * a.triangle.tss):
            warn(f"{pair} are not nested, so the F test between them is not valid.")
    elif not _nested_by_name(a, b):
        warn(
            f"{pair} are not nested, to judge by their terms. The F test between them is valid "
            "only if one is a special case of the other."
        )


def _values_differ(a: LinearResults, b: LinearResults) -> bool:
    """Whether the responses are known to differ: by the rows, or else by their sum of squares."""
    if a.training.design and b.training.design:
        first, second = a.training.design.rows, b.training.design.rows
        return not np.array_equal(np.sort(first.y), np.sort(second.y))
    one, other = a.training.spec, b.training.spec
    if one.needs_offset or other.needs_offset:
        return False
    if (one.intercept, one.offsets) != (other.intercept, other.offsets):
        return False
    return not np.isclose(a.solution.null_deviance, b.solution.null_deviance, rtol=1e-6, atol=0)


def _nested_by_name(a: LinearResults, b: LinearResults) -> bool:
    one, other = a.training.spec, b.training.spec
    first, second = _term_set(one), _term_set(other)
    same_offset = (one.offsets, one.needs_offset) == (other.offsets, other.needs_offset)
    return same_offset and (first <= second or second <= first)


def _term_set(spec: DesignSpec) -> set[frozenset[str]]:
    """The intercept is the term without variables."""
    return set(map(frozenset, [term.variables for term in spec.terms] + [()] * spec.intercept))
