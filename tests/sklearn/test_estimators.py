"""The estimators give penreg's answers, and work where scikit-learn puts them."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context, linear_model
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline

import penreg
from penreg import PenregError, datasets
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

WAGES = datasets.load("CPS85")
X, Y = WAGES[["educ", "exper", "age"]].astype(float), WAGES["wage"]
WEIGHTS = 1.0 + np.arange(len(Y)) % 3
TERMS = "age * educ + sex + sector"


@pytest.mark.parametrize(
    ("estimator", "function", "options"),
    [
        (LassoRegressor(), penreg.lasso, {}),
        (LassoRegressor(relax=True, seed=3), penreg.lasso, {"relax": True, "seed": 3}),
        (RidgeRegressor(), penreg.ridge, {}),
        (ElasticNetRegressor(l1_ratio=[0.2, 1]), penreg.elastic_net, {"l1_ratio": [0.2, 1]}),
        (LassoRegressor(0.01, family="poisson"), penreg.lasso, {"lam": 0.01, "family": "poisson"}),
        (BestSubsetRegressor("bic"), penreg.best_subset, {}),
        (PCRegressor(scale=True), penreg.pcr, {"scale": True}),
        (PLSRegressor(), penreg.plsr, {}),
    ],
    ids=lambda value: repr(value) if hasattr(value, "fit") else "",
)
def test_a_weighted_pipeline_equals_the_formula_call(estimator, function, options):
    wage = Y.round()
    steps = make_pipeline(FormulaTransformer(f"~ {TERMS}"), estimator)
    steps.set_output(transform="pandas")
    steps.fit(WAGES, wage, **{f"{steps.steps[-1][0]}__sample_weight": WEIGHTS})
    fit = function(f"wage ~ {TERMS}", WAGES.assign(wage=wage), weights=WEIGHTS, **options)
    assert_allclose(steps.predict(WAGES), fit.predict(WAGES), rtol=1e-8)
    assert_allclose([estimator.intercept_, *estimator.coef_], fit.params, rtol=1e-7, atol=1e-10)
    assert list(estimator.result_.params.index) == list(fit.params.index)
    assert estimator.result_.notes == fit.notes
    assert "534" in estimator.result_.summary().as_text()


@pytest.mark.parametrize(("response", "family"), [("sex", "binomial"), ("race3", "multinomial")])
def test_the_classifier_equals_the_formula_call(response, family):
    data = WAGES.assign(race3=pd.cut(Y, [0, 6, 10, 50], labels=["a", "b", "c"]))
    model = ElasticNetClassifier(choice="min", cv=3).fit(X, data[response].astype(str))
    fit = penreg.elastic_net(f"{response} ~ educ + exper + age", data, family=family, cv=3)
    expected = np.column_stack([fit.at("min").predict()])
    assert_allclose(model.predict_proba(X)[:, -expected.shape[1] :], expected, atol=1e-9)
    assert model.predict(X).tolist() == fit.at("min").predict(which="class").tolist()


def test_lam_is_scikit_learns_alpha_for_the_unstandardised_lasso():
    theirs = linear_model.Lasso(0.3, tol=1e-12, max_iter=100_000).fit(X, Y, WEIGHTS)
    ours = LassoRegressor(0.3, standardize=False).fit(X, Y, WEIGHTS)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)


def test_lam_is_one_over_c_times_n_for_the_unstandardised_ridge_classifier():
    theirs = linear_model.LogisticRegression(C=0.01, tol=1e-12, solver="newton-cg")
    ours = ElasticNetClassifier(100 / len(Y), l1_ratio=0, standardize=False)
    for labels in (WAGES["sex"], WAGES["sector"]):
        probabilities = [model.fit(X, labels).predict_proba(X) for model in (ours, theirs)]
        assert_allclose(*probabilities, atol=1e-5)


def test_several_jobs_give_the_scores_of_one():
    steps = make_pipeline(FormulaTransformer("~ poly(age, 2) + educ + sector"), LassoRegressor())
    folds, grid = KFold(3, shuffle=True, random_state=0), {"lassoregressor__lam": [0.01, 5.0]}
    alone = cross_val_score(steps, WAGES, Y, cv=folds)
    assert_allclose(cross_val_score(steps, WAGES, Y, cv=folds, n_jobs=2), alone, rtol=1e-12)
    search = GridSearchCV(steps, grid, cv=folds, n_jobs=2)
    search.fit(WAGES, Y, lassoregressor__sample_weight=WEIGHTS)
    assert search.best_params_ == {"lassoregressor__lam": 0.01}


def test_weights_can_be_routed_as_metadata():
    plain = cross_val_score(RidgeRegressor(1), X, Y, params={"sample_weight": WEIGHTS})
    with config_context(enable_metadata_routing=True):
        model = RidgeRegressor(1).set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=False)
        assert_allclose(cross_val_score(model, X, Y, params={"sample_weight": WEIGHTS}), plain)


def test_groups_reach_the_splitter():
    groups = np.arange(len(Y)) // 20
    model = LassoRegressor(cv=GroupKFold(4)).fit(X, Y, groups=groups)
    fit = penreg.Lasso(Y, X).fit(cv=list(GroupKFold(4).split(X, Y, groups)))
    assert_allclose(model.result_.cv, fit.cv)
    with pytest.raises(PenregError, match="groups needs a splitter"):
        LassoRegressor().fit(X, Y, groups=groups)


def test_weights_go_by_position_whatever_their_index():
    backwards = pd.Series(WEIGHTS, X.index[::-1])
    fits = [LassoRegressor(0.1).fit(X, Y, weights) for weights in (backwards, WEIGHTS)]
    assert_allclose(fits[0].coef_, fits[1].coef_)


def test_penalty_factors_go_by_feature_name_for_dense_and_sparse_frames():
    model = LassoRegressor(100, penalty_factor={"educ": 0})
    for frame in (X, X.astype(pd.SparseDtype(float, 0))):
        assert (model.fit(frame, Y).coef_ != 0).tolist() == [True, False, False]


def test_sparse_rows_give_the_dense_answer():
    dense, model = X.to_numpy(), ElasticNetRegressor(0.1)
    expected = model.fit(dense, Y).predict(dense)
    rows = sparse.csr_matrix(dense)
    assert_allclose(model.fit(rows, Y).predict(rows), expected, rtol=1e-5)


@pytest.mark.parametrize("estimator", [LassoRegressor(), PLSRegressor(), BestSubsetRegressor()])
def test_a_pickled_estimator_does_not_carry_the_data(estimator):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(5000, 3)), rng.normal(size=5000)
    assert len(pickle.dumps(estimator.fit(x, y + x[:, 0]))) < y.nbytes / 2


def test_the_result_of_an_estimator_can_be_saved(tmp_path):
    model = ElasticNetRegressor().fit(X, Y)
    model.result_.save(tmp_path / "fit.penreg")
    assert_allclose(penreg.load(tmp_path / "fit.penreg").predict(X), model.predict(X))


def test_saving_it_still_protects_the_only_row_of_an_indicator(tmp_path):
    model = PCRegressor(4).fit(X.assign(lone=np.arange(len(Y)) == 7), Y)
    with pytest.warns(penreg.PenregWarning, match="leaves out the loadings"):
        model.result_.save(tmp_path / "fit.penreg")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LassoRegressor(cv=None), "give lam one number"),
        (LassoRegressor(family="binomial"), "use ElasticNetClassifier"),
        (LassoRegressor(choice="best"), "'1se', 'min' or a lambda"),
        (PCRegressor(cv=None), "must be a number of components"),
        (BestSubsetRegressor(cv=None), "needs cross-validation"),
    ],
)
def test_parameters_that_choose_no_model_are_refused(estimator, message):
    with pytest.raises(PenregError, match=message):
        estimator.fit(X, Y)


def test_a_missing_weight_is_refused():
    with pytest.raises(PenregError, match="sample_weight"):
        LassoRegressor().fit(X, Y, np.where(Y > 20, np.nan, 1))


def test_without_scikit_learn_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import penreg.sklearn"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install scikit-learn" in done.stderr
