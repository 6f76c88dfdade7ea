"""scikit-learn's own checks, with no exemptions."""

import pytest
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

from penreg.sklearn import (
    BestSubsetRegressor,
    ElasticNetClassifier,
    ElasticNetRegressor,
    FormulaTransformer,
    LassoRegressor,
    PCRegressor,
    PLSRegressor,
    RidgeRegressor,
)

BRIEF = {"n_lambda": 10, "cv": 3}
ESTIMATORS = [
    LassoRegressor(),
    RidgeRegressor(**BRIEF),
    ElasticNetRegressor(**BRIEF),
    ElasticNetClassifier(**BRIEF),
    BestSubsetRegressor(cv=3),
    PCRegressor(),
    PLSRegressor(),
    FormulaTransformer(),
]


@pytest.mark.filterwarnings("ignore::penreg.PenregWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_each_estimator_passes_check_estimator(estimator):
    outcomes = check_estimator(estimator, on_fail=None)
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 40


@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
    ],
)
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_the_transformer_passes_the_checks_of_names_that_check_estimator_leaves_out(check):
    getattr(estimator_checks, check)("FormulaTransformer", FormulaTransformer())
