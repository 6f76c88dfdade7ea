"""Weights, offsets and fold labels as people pass them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from penreg import Lasso, PenregError, lasso

FORMULA = "wage ~ age + educ + sex"


@pytest.mark.parametrize(
    ("first", "rest", "message"), [(-1, 1, "negative"), (np.inf, 1, "inf"), (0, 0, "zero")]
)
def test_impossible_weights_are_refused(first, rest, message, cps):
    with pytest.raises(PenregError, match=message):
        lasso(FORMULA, cps, weights=np.r_[first, np.full(533, rest)])


@pytest.mark.parametrize("name", ["weights", "offset", "cv"])
def test_a_series_in_another_order_is_aligned(name, cps):
    values = pd.Series(1 + np.arange(534) % 4, cps.index)
    turned, plain = (lasso(FORMULA, cps, **{name: v}) for v in (values[::-1], values.to_numpy()))
    assert turned.cv.equals(plain.cv)


def test_a_fold_without_weight_is_left_out_of_the_mean(cps):
    cps["fold"] = np.arange(534) % 4
    weighted = lasso(FORMULA, cps, weights=1.0 * (cps["fold"] > 0), cv="fold")
    assert_allclose(weighted.cv, lasso(FORMULA, cps[cps["fold"] > 0], cv="fold").cv)


def test_the_scale_of_the_weights_changes_no_choice_or_criterion(cps):
    small, large = (lasso(FORMULA, cps, weights=cps["age"] * scale) for scale in (1e-9, 1e9))
    assert_allclose(small.params, large.params)
    assert_allclose(
        small.criteria.drop(columns="rss"), large.criteria.drop(columns="rss"), atol=1e-9
    )


def test_a_column_that_is_constant_in_a_training_fold_is_unused_there(xy):
    x, y = xy
    folds, grid = np.arange(90) % 3, [0.5, 0.01]
    extra = np.column_stack([x, np.where(folds == 0, y, 0.1)])
    losses = [Lasso(y, m, lam=grid).fit(cv=folds).validation.losses[0] for m in (extra, x)]
    assert_allclose(*losses)
