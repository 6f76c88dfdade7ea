"""The lasso, ridge and the elastic net, for numbers and for classes."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from penreg.core.arrays import Floats
from penreg.core.errors import PenregError
from penreg.models.penalized import ElasticNet, Lasso, Ridge
from penreg.sklearn.base import Estimator, Regressor, positional_weights


class _Penalized(Estimator):
    _takes_sparse = True

    lam: Any

    @property
    def _single(self) -> bool:
        return self.lam is not None and np.ndim(self.lam) == 0

    def _folds(self) -> Any:
        if self._single:
            return None
        if self.cv is None and isinstance(self.choice, str):
            raise PenregError("With cv=None nothing chooses lambda, so give lam one number.")
        return self.cv

    def _chosen(self, result: Any) -> Any:
        return result if self._single else result.at(self.choice)

    def _keep(self, result: Any) -> None:
        super()._keep(result)
        self.lam_, self.l1_ratio_ = result.lam, result.l1_ratio


class _PenalizedRegressor(_Penalized, Regressor):
    family: str

    def __init__(
        self,
        lam: Any = None,
        *,
        choice: str | float = "1se",
        family: str = "gaussian",
        measure: str | None = None,
        standardize: bool = True,
        penalty_factor: Any = None,
        lower: Any = None,
        upper: Any = None,
        n_lambda: int = 100,
        lambda_min_ratio: float | None = None,
        relax: Any = False,
        fit_intercept: bool = True,
        cv: Any = 10,
        seed: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._take(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family == "poisson"
        return tags

    def _checked(self, X: Any, y: Any, **rules: Any) -> tuple[Any, Any]:
        if self.family in ("binomial", "multinomial"):
            raise PenregError(f"For family={self.family!r}, use ElasticNetClassifier.")
        return super()._checked(X, y, **rules)


class LassoRegressor(_PenalizedRegressor):
    """The lasso, with lambda chosen by cross-validation. In R, ``cv.glmnet(X, y)``.

    Parameters
    ----------
    lam : float or list of floats, optional
        One number is one fit, without validation. A list is the grid to choose from.
    choice : "1se", "min" or a lambda
        Where on the path the estimator stands.
    family : {"gaussian", "poisson"}
    measure, standardize, penalty_factor, lower, upper, n_lambda, lambda_min_ratio, relax
        As for `penreg.lasso`.
    fit_intercept : bool
    cv : int, "loo", splitter, or list of (train, test)
    seed : int
        For the folds, if `cv` is a count.
    n_jobs : int, optional
        The most threads to use. None and -1 mean one a core.

    Attributes
    ----------
    coef_, intercept_ : On the scale of X.
    lam_, l1_ratio_ : The chosen penalty.
    result_ : penreg's result, for its summary, path and plots. It holds no training rows.

    Examples
    --------
    >>> from penreg import datasets
    >>> sat = datasets.load("SAT")
    >>> model = LassoRegressor().fit(sat[["expend", "ratio", "frac"]], sat["sat"])
    >>> model.coef_.round(2)
    array([ 0.  ,  0.  , -2.02])
    """

    _model = Lasso


class RidgeRegressor(_PenalizedRegressor):
    """Ridge regression, with the parameters of `LassoRegressor`. In R, ``cv.glmnet(alpha=0)``.

    Examples
    --------
    >>> RidgeRegressor(lam=0).fit([[0], [1], [2]], [1, 3, 5]).predict([[4]])
    array([9.])
    """

    _model = Ridge


class ElasticNetRegressor(_PenalizedRegressor):
    """The elastic net. In R, ``cv.glmnet(X, y, alpha=0.5)``.

    Parameters
    ----------
    l1_ratio : float or list of floats
        The lasso's share of the penalty. Of several, the best on shared folds is kept.
    **others
        As for `LassoRegressor`.

    Examples
    --------
    >>> from penreg import datasets
    >>> sat = datasets.load("SAT")
    >>> model = ElasticNetRegressor(l1_ratio=[0.1, 0.9])
    >>> model.fit(sat[["expend", "ratio", "frac"]], sat["sat"]).l1_ratio_
    0.1
    """

    _model = ElasticNet

    def __init__(
        self,
        lam: Any = None,
        *,
        l1_ratio: Any = 0.5,
        choice: str | float = "1se",
        family: str = "gaussian",
        measure: str | None = None,
        standardize: bool = True,
        penalty_factor: Any = None,
        lower: Any = None,
        upper: Any = None,
        n_lambda: int = 100,
        lambda_min_ratio: float | None = None,
        relax: Any = False,
        fit_intercept: bool = True,
        cv: Any = 10,
        seed: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._take(locals())


class ElasticNetClassifier(ClassifierMixin, _Penalized):
    """Penalised logistic regression. In R, ``cv.glmnet(X, y, family="binomial", alpha=0.5)``.

    With more than two classes the family is the multinomial.

    Parameters
    ----------
    l1_ratio : float or list of floats
        1 for the lasso and 0 for ridge.
    **others
        As for `LassoRegressor`, without `family`.

    Attributes
    ----------
    classes_ : The sorted labels.
    coef_, intercept_ : A row for each class; with two classes, one row, for the second.
    lam_, l1_ratio_, result_ : As for `LassoRegressor`.

    Examples
    --------
    >>> model = ElasticNetClassifier(lam=0.1).fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> model.predict([[0], [5]]).tolist()
    ['no', 'yes']
    """

    _model = ElasticNet

    def __init__(
        self,
        lam: Any = None,
        *,
        l1_ratio: Any = 0.5,
        choice: str | float = "1se",
        measure: str | None = None,
        standardize: bool = True,
        penalty_factor: Any = None,
        lower: Any = None,
        upper: Any = None,
        n_lambda: int = 100,
        lambda_min_ratio: float | None = None,
        relax: Any = False,
        fit_intercept: bool = True,
        cv: Any = 10,
        seed: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._take(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit, tune and choose. The arguments are those of `LassoRegressor.fit`."""
        X, y = self._checked(X, y)
        check_classification_targets(y)
        weights = positional_weights(sample_weight, len(y))
        classes = np.unique(y if weights is None or not weights.any() else y[weights != 0])
        family = "multinomial" if len(classes) > 2 else "binomial"
        labels = pd.Categorical.from_codes(pd.Index(classes).get_indexer(y), classes)
        self._keep(self._fitted(X, labels, weights, groups, family=family))
        self.classes_ = classes
        self.coef_, self.intercept_ = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The linear predictor of each class; with two classes, the log odds of the second."""
        link = self._link(X)
        return link[:, 0] if len(self.classes_) == 2 else link

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        link = self.decision_function(X)
        return self.result_.family.mean(np.column_stack([-link, link]) if link.ndim == 1 else link)

    def predict(self, X: Any) -> Any:
        """The likeliest class."""
        link = self.decision_function(X)
        return self.classes_[self.result_.family.classify(link)]
