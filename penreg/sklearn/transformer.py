"""An R formula as a step of a pipeline."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from penreg.core.errors import FormulaError
from penreg.formula import FormulaInput, new_rows, selection
from penreg.formula.from_arrays import numbered
from penreg.formula.parser import parse_formula
from penreg.formula.table import Table, is_table


class FormulaTransformer(TransformerMixin, BaseEstimator):
    """The columns of an R formula, without the intercept. In R, ``model.matrix(formula, X)[, -1]``.

    `fit` learns factor levels and the state of ``scale``, ``poly``, splines and the like, so inside
    cross-validation they come from the training rows alone.

    Parameters
    ----------
    formula : str
        A response is ignored, except that ``.`` leaves it out. The columns of an array are called
        ``x1``, ``x2`` and so on.
    env : mapping, optional
        Outside values and functions that the formula may name.

    Attributes
    ----------
    spec_ : What was learned.

    Examples
    --------
    >>> X = pd.DataFrame({"x": [1, 2, 3], "g": ["a", "b", "b"]})
    >>> FormulaTransformer("~ x * g").set_output(transform="pandas").fit_transform(X)
         x   gb  x:gb
    0  1.0  0.0   0.0
    1  2.0  1.0   2.0
    2  3.0  1.0   3.0
    """

    def __init__(self, formula: str = "~ .", *, env: Mapping[str, Any] | None = None) -> None:
        self.formula = formula
        self.env = env

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the complete rows of `X`. `y` is ignored."""
        table, formula = self._table(X, reset=True), parse_formula(self.formula)
        source = FormulaInput(f"~ {formula.right.source}", table, env=self.env)
        kept = source.evaluate(reserved=formula.response.names() if formula.response else ())
        if kept.offsets:
            raise FormulaError("A transformer cannot hand an offset() to the next step.")
        selection.check_some_left(kept.tally)
        self.spec_ = source.learn(kept, keep_unused=True)
        return self

    def transform(self, X: Any) -> Any:
        """The columns for each row. A row that lacks a needed value is all NaN."""
        check_is_fitted(self, "spec_")
        new = new_rows(self.spec_, self._table(X, reset=False))
        if new.complete.all():
            return new.x
        values = np.full((len(new.complete), new.x.shape[1]), np.nan)
        values[new.complete] = new.x
        return values

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """R's names for the columns. `input_features` is only checked, as the formula has names."""
        check_is_fitted(self, "spec_")
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.array(self.spec_.names, dtype=object)

    def _table(self, X: Any, reset: bool) -> Any:
        if issparse(X) or not is_table(X):
            X = check_array(X, ensure_all_finite="allow-nan", estimator=self)
        if reset or not self._lacks_response(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
        named = hasattr(self, "feature_names_in_")
        if named and is_table(X):
            return X
        names = self.feature_names_in_ if named else numbered("x", self.n_features_in_)
        return pd.DataFrame(X, copy=False).set_axis(list(names), axis=1)

    def _lacks_response(self, X: Any) -> bool:
        """New rows seldom have it, and scikit-learn would insist on every training column."""
        response = parse_formula(self.formula).response
        if not (response and is_table(X) and hasattr(self, "feature_names_in_")):
            return False
        table = Table(X)
        return any(name not in table for name in response.names() if name in self.feature_names_in_)
