"""`best_subset` and its class."""

from collections.abc import Mapping
from typing import Any

from penreg.core import checks
from penreg.formula import ArrayInput
from penreg.models.keywords import named_keywords
from penreg.models.model import Model
from penreg.models.prepare import prepare
from penreg.models.subset.fitting import SubsetOptions, fit_subsets
from penreg.models.subset.results import SubsetResults


class BestSubset(Model[SubsetResults]):
    """Best subset selection, in statsmodels' form. See `best_subset` for the options.

    Parameters
    ----------
    endog : array_like
        The response.
    exog : array_like or DataFrame
        The predictors, without a constant.
    intercept : bool

    Examples
    --------
    >>> from penreg import BestSubset, datasets
    >>> sat = datasets.load("SAT")
    >>> BestSubset(sat.sat, sat[["expend", "ratio", "salary", "frac"]]).fit().selected
    ['expend', 'frac']
    """

    @named_keywords
    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        method: str = "exhaustive",
        max_size: int | None = None,
        force_in: Any = None,
        keep_terms: bool = False,
        weights: Any = None,
        offset: Any = None,
        subset: Any = None,
        intercept: bool = True,
    ) -> None:
        super().__init__(ArrayInput(endog, exog, weights, offset, subset, intercept))
        self.options = SubsetOptions.checked(method, max_size, force_in, keep_terms)

    @named_keywords
    def fit(
        self, cv: Any = None, seed: int = 1, n_jobs: int | None = None, progress: bool = True
    ) -> SubsetResults:
        """Search; with `cv`, search again inside each fold. The arguments are `best_subset`'s."""
        return super().fit(cv, seed, n_jobs, progress)

    def _fit(self, cv: Any, seed: int) -> SubsetResults:
        seed = checks.seed(seed)
        return fit_subsets(*prepare(self.source, cv, seed, factored=True), self.options, seed)


@named_keywords
def best_subset(
    formula: str,
    data: Any,
    *,
    method: str = "exhaustive",
    max_size: int | None = None,
    force_in: Any = None,
    keep_terms: bool = False,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    cv: Any = None,
    seed: int = 1,
    n_jobs: int | None = None,
    progress: bool = True,
) -> SubsetResults:
    """Find the columns with the least residual sum of squares at each size. R's ``regsubsets``.

    Parameters
    ----------
    formula : str
    data : DataFrame
    method : {"exhaustive", "forward", "backward", "swap"}
        "exhaustive" is exact. "forward" and "backward" are greedy. "swap" improves on both by
        random moves, for problems too large to search in full.
    max_size : int, optional
        The most columns in a subset, forced ones included. By default, the rank.
    force_in : name or list of names, optional
        Columns or terms that every subset holds. Positions from 0 serve too.
    keep_terms : bool
        Whether the columns of a term, such as a factor, go in and out together. Size still counts
        columns, so some sizes may be absent.
    weights, offset : str, Series or array, optional
    subset : mask, positions or str, optional
    env : mapping, optional
        Outside values and functions that the formula may name.
    cv : int, "loo", labels, column name, splitter, list of (train, test), or None
        The whole search is repeated inside each fold.
    seed : int
        For the folds, which are cv.glmnet's after ``set.seed(seed)``, and for the swap search.
    n_jobs : int, optional
        The most threads to use. The answer does not depend on it.
    progress : bool
        Whether a long search shows a progress bar.

    Returns
    -------
    SubsetResults
        At the size with the least BIC. ``at()`` moves to another.

    See Also
    --------
    step, lm

    Examples
    --------
    >>> from penreg import best_subset, datasets
    >>> fit = best_subset("Salary ~ .", datasets.load("Hitters"))
    >>> fit.selected
    ['AtBat', 'Hits', 'Walks', 'CRBI', 'DivisionW', 'PutOuts']
    >>> fit.at("cp").size
    10
    """
    model = BestSubset.from_formula(
        formula,
        data,
        env=env,
        method=method,
        max_size=max_size,
        force_in=force_in,
        keep_terms=keep_terms,
        weights=weights,
        offset=offset,
        subset=subset,
    )
    return model.fit(cv, seed, n_jobs, progress)
