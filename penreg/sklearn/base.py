"""What the estimators share: scikit-learn's checks around one of penreg's model classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from penreg.core.arrays import Floats, is_sparse
from penreg.core.errors import PenregError

#: The parameters that are not for a model's constructor.
_FOR_FITTING = ("fit_intercept", "choice", "cv", "seed", "n_jobs")


class Estimator(BaseEstimator):
    """A subclass names its model, and takes that model's keywords along with those below."""

    _model: ClassVar[type]
    _takes_sparse: ClassVar[bool] = False

    fit_intercept: bool
    choice: Any
    cv: Any
    seed: int
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags

    def _take(self, given: Mapping[str, Any]) -> None:
        """Keep a constructor's arguments untouched, as scikit-learn requires."""
        for name in given.keys() - {"self"}:
            setattr(self, name, given[name])

    def _checked(self, X: Any, y: Any, **rules: Any) -> tuple[Any, Any]:
        sparse = self._takes_sparse and "csc"
        return validate_data(self, X, y, accept_sparse=sparse, ensure_min_samples=2, **rules)

    def _fitted(self, X: Any, y: Any, weights: Any, groups: Any, **options: Any) -> Any:
        """The model's result at the chosen point, without the training rows."""
        cv = self._folds()
        if hasattr(cv, "get_n_splits"):
            cv = list(cv.split(X, y, groups))
        elif groups is not None and cv is not None:
            raise PenregError("groups needs a splitter that reads them, as in cv=GroupKFold(5).")
        if hasattr(self, "feature_names_in_"):
            X = _named(X, self.feature_names_in_)
        params = self.get_params(deep=False)
        options = {key: params[key] for key in params if key not in _FOR_FITTING} | options
        model = self._model(y, X, weights=weights, intercept=self.fit_intercept, **options)
        return _rowless(self._chosen(model.fit(cv, self.seed, self.n_jobs, progress=False)))

    def _folds(self) -> Any:
        return self.cv

    def _chosen(self, result: Any) -> Any:
        return result.at(self.choice)

    def _keep(self, result: Any) -> None:
        """Set the fitted attributes."""
        self.result_ = result
        self.coef_ = result.point.dense()[:, 0].T.copy()
        self.intercept_ = result.point.intercepts[0].copy()

    def _link(self, X: Any) -> Floats:
        check_is_fitted(self, "result_")
        X = validate_data(self, X, accept_sparse=["csr", "csc"], reset=False)
        return X @ self.coef_.T + self.intercept_


class Regressor(RegressorMixin, Estimator):
    """An estimator of a numeric response."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit, tune and choose.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_features)
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
        groups : array of shape (n_samples,), optional
            For a splitter in `cv` that needs them.
        """
        X, y = self._checked(X, y, y_numeric=True)
        self._keep(self._fitted(X, y, positional_weights(sample_weight, len(y)), groups))
        return self

    def predict(self, X: Any) -> Floats:
        """The mean response for each row."""
        link = self._link(X)
        return self.result_.family.mean(link)


def positional_weights(given: Any, n: int) -> Floats | None:
    """Weights as scikit-learn reads them. penreg would align a Series, and drop rows at NaN."""
    if given is None:
        return None
    weights = np.asarray(given, dtype=float)
    if weights.shape not in ((), (n,)) or np.isnan(weights).any():
        raise PenregError(f"sample_weight must be a number, or one for each of the {n:,} rows.")
    return np.broadcast_to(weights, n).copy()


def _named(X: Any, names: Any) -> pd.DataFrame:
    if is_sparse(X):
        columns = [pd.arrays.SparseArray.from_spmatrix(X[:, [j]]) for j in range(len(names))]
        return pd.DataFrame(dict(zip(names, columns, strict=True)))
    return pd.DataFrame(X, columns=names, copy=False)


def _rowless(result: Any) -> Any:
    """Estimators are pickled and passed around, and nobody expects the data to go with them."""
    training = replace(result.training, design=None, folds=None)
    validation = result.validation and replace(result.validation, losses=None)
    return replace(result, training=training, validation=validation, moments=None)
