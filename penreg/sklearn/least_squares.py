"""Least squares on a subset of the columns, or on a few components of them."""

from typing import Any

import numpy as np

from penreg.core.errors import PenregError
from penreg.models.components import PCR, PLSR
from penreg.models.subset import BestSubset
from penreg.sklearn.base import Regressor

#: Up to this many columns a search is quick even in a fold whose rank is too low for any bound.
_MOST_EXHAUSTIVE = 20


class BestSubsetRegressor(Regressor):
    """Best subset selection, with the size chosen by cross-validation. In R, ``regsubsets``.

    Parameters
    ----------
    choice : "min", "1se", "bic", "cp", "aic", "adjr2" or a size
        Only the first two use `cv`. The criteria count rows, whatever their weights.
    method : {"exhaustive", "forward", "backward", "swap"}, optional
        By default, exhaustive up to 20 columns and forward beyond. ``result_.method`` says which.
    max_size, force_in
        As for `penreg.best_subset`.
    fit_intercept, cv, seed, n_jobs
        As for `LassoRegressor`.

    Attributes
    ----------
    coef_, intercept_, result_ : As for `LassoRegressor`.
    support_ : Whether each column is in the chosen subset.

    Examples
    --------
    >>> from penreg import datasets
    >>> sat = datasets.load("SAT")
    >>> model = BestSubsetRegressor("bic").fit(sat[["expend", "ratio", "frac"]], sat["sat"])
    >>> model.feature_names_in_[model.support_].tolist()
    ['expend', 'frac']
    """

    _model = BestSubset

    method: str | None

    def __init__(
        self,
        choice: str | int = "min",
        *,
        method: str | None = None,
        max_size: int | None = None,
        force_in: Any = None,
        fit_intercept: bool = True,
        cv: Any = 10,
        seed: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._take(locals())

    def _fitted(self, X: Any, y: Any, weights: Any, groups: Any, **options: Any) -> Any:
        method = self.method or ("exhaustive" if X.shape[1] <= _MOST_EXHAUSTIVE else "forward")
        return super()._fitted(X, y, weights, groups, method=method)

    def _folds(self) -> Any:
        return self.cv if self.choice in ("min", "1se") else None

    def _keep(self, result: Any) -> None:
        super()._keep(result)
        self.support_ = np.array(result.which.loc[result.size])


class _ComponentRegressor(Regressor):
    ncomp: int | None

    def __init__(
        self,
        choice: str | int = "min",
        *,
        ncomp: int | None = None,
        scale: bool = False,
        fit_intercept: bool = True,
        cv: Any = 10,
        seed: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._take(locals())

    def _fitted(self, X: Any, y: Any, weights: Any, groups: Any, **options: Any) -> Any:
        needed = None if isinstance(self.choice, str) else self.choice or 1
        return super()._fitted(X, y, weights, groups, ncomp=self.ncomp or needed)

    def _folds(self) -> Any:
        if not isinstance(self.choice, str):
            return None
        if self.cv is None:
            raise PenregError("With cv=None, choice must be a number of components.")
        return self.cv

    def _keep(self, result: Any) -> None:
        super()._keep(result)
        self.ncomp_ = result.ncomp


class PCRegressor(_ComponentRegressor):
    """Principal component regression. In R, ``pls::pcr``.

    Parameters
    ----------
    choice : "min", "1se" or a number of components
        A number needs no validation, and gets none.
    ncomp : int, optional
        The most components to try.
    scale : bool
        Whether to divide each column by its standard deviation, afresh in each fold.
    fit_intercept, cv, seed, n_jobs
        As for `LassoRegressor`.

    Attributes
    ----------
    coef_, intercept_, result_ : As for `LassoRegressor`.
    ncomp_ : The chosen number of components.

    Examples
    --------
    >>> from penreg import datasets
    >>> sat = datasets.load("SAT")
    >>> PCRegressor(cv="loo").fit(sat[["expend", "ratio", "salary", "frac"]], sat["sat"]).ncomp_
    3
    """

    _model = PCR


class PLSRegressor(_ComponentRegressor):
    """Partial least squares, with the parameters of `PCRegressor`. In R, ``pls::plsr``.

    Examples
    --------
    >>> PLSRegressor(1).fit([[0, 0], [1, 1], [2, 2]], [1, 3, 5]).predict([[4, 4]])
    array([9.])
    """

    _model = PLSR
