"""Gaussian fits against glmnet run to convergence, against closed forms, and against themselves."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from penreg import ElasticNet, Lasso, Ridge, elastic_net, lasso, lm, model_matrix, ridge

CYCLE = 1.0 + np.arange(263) % 3
PATHS = {
    "wages": {},
    "hitters": {},
    "hitters_ridge": {"l1_ratio": 0},
    "hitters_weights": {"l1_ratio": 0.3, "weights": CYCLE},
    "hitters_factors": {"penalty_factor": {"AtBat": 0, "Hits": 2, "HmRun": np.inf}},
    "hitters_limits": {"l1_ratio": 0.8, "lower": -1, "upper": 3},
    "credit_raw": {"l1_ratio": 0.5, "standardize": False},
    "credit_origin": {"l1_ratio": 0.5, "intercept": False},
    "credit_offset": {"l1_ratio": 0.5, "offset": "Rating"},
    "wide": {},
    "wide_mix": {"l1_ratio": 0.5},
    "wide_ridge": {"l1_ratio": 0},
}
VALIDATIONS = {
    "wages": {"seed": 1},
    "hitters_ridge": {"seed": 5, "l1_ratio": 0, "cv": 7},
    "hitters_mae": {"seed": 2, "l1_ratio": 0.4, "measure": "mae", "weights": CYCLE},
    "wide": {"seed": 3, "cv": 5},
    "wide_loo": {"seed": 3, "cv": 40},
}


@pytest.mark.parametrize("name", PATHS)
def test_the_default_path_is_that_of_converged_glmnet(name, problem, glmnet):
    formula, data = problem(name)
    options, expected = {"l1_ratio": 1} | PATHS[name], glmnet["paths"][name]
    if "intercept" in options:
        x = model_matrix(formula, data).iloc[:, 1:]
        fit = ElasticNet(data["Balance"], x, **options).fit(cv=None)
        path = pd.concat([fit.path.iloc[:, 0] * 0, fit.path], axis=1)
    else:
        fit = elastic_net(formula, data, cv=None, **options)
        path = fit.path
    assert len(path) == expected["length"]
    path = path.iloc[expected["at"]]
    assert_allclose(path.index, expected["lambda"], rtol=1e-8)
    assert (path.iloc[:, 1:] != 0).sum(axis=1).tolist() == expected["nonzero"]
    assert_allclose([fit.at(lam).rsquared for lam in path.index], expected["explained"], rtol=1e-7)
    # Even at its tightest, descent leaves about six digits on collinear columns.
    assert_allclose(path.abs().sum(axis=1), expected["norm"], rtol=1e-5)
    assert_allclose(path.iloc[:, :25], expected["coefs"], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", VALIDATIONS)
def test_validation_has_the_folds_and_numbers_of_cv_glmnet(name, problem, glmnet):
    expected = glmnet["validations"][name]
    options = {"l1_ratio": 1} | VALIDATIONS[name]
    fit = elastic_net(*problem(name), lam=expected["lambda"], **options)
    assert fit.folds.iloc[:20].tolist() == expected["folds"]
    assert_allclose(fit.cv["mean"], expected["mean"], rtol=1e-7)
    assert_allclose(fit.cv["se"], expected["se"], rtol=1e-6)
    assert (fit.lambda_min, fit.lambda_1se) == (expected["min"], expected["one_se"])
    assert fit.lam == fit.lambda_1se


@pytest.mark.parametrize("p", [5, 300])
def test_ridge_has_its_closed_form(p):
    rng = np.random.default_rng(p)
    x, y = rng.normal(size=(50, p)) * rng.uniform(1, 9, p), rng.normal(3, 4, 50)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    slopes = np.linalg.solve(z.T @ z / 50 + 0.7 / y.std() * np.eye(p), z.T @ y / 50) / x.std(axis=0)
    expected = [y.mean() - x.mean(axis=0) @ slopes, *slopes]
    assert_allclose(Ridge(y, x, lam=0.7).fit().params, expected, rtol=1e-8)


@pytest.mark.parametrize("method", [lasso, ridge, elastic_net])
def test_lambda_zero_is_least_squares(method, cps):
    from statsmodels.regression.linear_model import OLS

    formula = "wage ~ age*educ*sex"
    ols = OLS(cps["wage"], model_matrix(formula, cps)).fit()
    for fit in method(formula, cps, lam=0), method(formula, cps).at(0):
        assert_allclose(fit.params, ols.params, rtol=1e-7)
        assert_allclose(fit.resid, ols.resid, atol=1e-8)
        assert_allclose([fit.rsquared, fit.rsquared_adj], [ols.rsquared, ols.rsquared_adj])


@pytest.mark.parametrize("relax", [False, True])
@pytest.mark.parametrize("method", [lasso, ridge])
def test_lambda_zero_is_lm_on_nearly_dependent_columns(method, relax, cps):
    formula = "wage ~ poly(age, 7, raw=TRUE) + educ"
    expected = lm(formula, cps)
    for lam in 0, [1, 0], None:
        fit = method(formula, cps, lam=lam, relax=relax, cv=None, n_lambda=3).at(0)
        assert_allclose(fit.params, expected.params, rtol=1e-8)
        assert fit.aic == pytest.approx(expected.aic, rel=1e-11)


@pytest.mark.parametrize("name", ["hitters", "wide"])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_a_weight_of_two_is_a_repeated_row(name, l1_ratio, problem):
    formula, data = problem(name)
    data = data.assign(fold=np.arange(len(data)) % 4)
    weights = 1 + (np.arange(len(data)) % 3 == 0)
    options = {"l1_ratio": l1_ratio, "cv": "fold", "n_lambda": 20}
    weighted = elastic_net(formula, data, weights=weights, **options)
    repeated = elastic_net(formula, data.loc[data.index.repeat(weights)], **options)
    assert_allclose(weighted.path, repeated.path, rtol=1e-6, atol=1e-9)
    assert_allclose(weighted.cv, repeated.cv, rtol=1e-7)


def test_a_weight_of_zero_is_a_dropped_row(hitters):
    weighted = lasso("Salary ~ .", hitters, weights=CYCLE - 1)
    dropped = lasso("Salary ~ .", hitters[CYCLE > 1], weights=CYCLE[CYCLE > 1] - 1)
    assert weighted.nobs == dropped.nobs
    assert_allclose(weighted.criteria, dropped.criteria)
    assert_allclose(weighted.cv, dropped.cv)


@pytest.mark.parametrize("shape", [(3000, 120), (100, 1500)])
def test_the_answer_does_not_depend_on_the_thread_count(shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape)
    model = Lasso(x[:, :5].sum(axis=1) + rng.normal(size=len(x)), x, n_lambda=30)
    one, three = model.fit(n_jobs=1), model.fit(n_jobs=3)
    assert_array_equal(one.path, three.path)
    assert_array_equal(one.cv, three.cv)


@pytest.mark.parametrize("name", ["hitters", "wide"])
def test_a_lambda_off_the_grid_is_solved_for(name, problem):
    fit = elastic_net(*problem(name), cv=None, n_lambda=5)
    for lam in np.sqrt(fit.path.index[1] * fit.path.index[2]), fit.path.index[-1] / 3:
        moved = fit.at(lam)
        assert moved.lam == lam
        assert_allclose(moved.params, elastic_net(*problem(name), lam=[lam], cv=None).params)
        assert moved.path.equals(fit.path)


@pytest.mark.parametrize("change", [lambda v: v + 1e9, lambda v: v * 1e-12, lambda v: v * 1e15])
@pytest.mark.parametrize("method", [lasso, ridge])
def test_a_column_of_extreme_size_gives_the_same_fit(change, method, cps):
    formula = "wage ~ age + I(educ^2) + educ + sex"
    tame, wild = method(formula, cps), method(formula, cps.assign(age=change(cps["age"] * 1.0)))
    assert_allclose(wild.at("min").fittedvalues, tame.at("min").fittedvalues, rtol=1e-7)
    assert_allclose(wild.cv, tame.cv, rtol=1e-7)


def test_duplicate_columns_share_one_coefficient(xy):
    x, y = xy
    single, double = (Lasso(y, m, lam=0.1).fit() for m in (x, np.column_stack([x, x[:, 0]])))
    assert_allclose(double.fittedvalues, single.fittedvalues)
    assert double.params["x1"] + double.params["x7"] == pytest.approx(single.params["x1"])


def test_one_predictor_is_soft_thresholded(xy):
    x, y = xy[0][:, 0], xy[1]
    slope = (np.mean((x - x.mean()) * y) / x.std() - 0.3) / x.std()
    assert Lasso(y[:, None], x, lam=0.3).fit().params["x1"] == pytest.approx(slope)


def test_a_fold_with_a_constant_response_fits_the_intercept(xy):
    y = np.r_[1.0, 2, 3, np.zeros(87)]
    fit = Lasso(y, xy[0]).fit(cv=np.arange(90) // 30)
    assert_allclose(fit.validation.losses[0], 14 / 30)


def test_the_order_of_rows_and_the_spelling_of_fold_labels_do_not_matter(cps):
    cps["fold"] = np.arange(len(cps)) % 5
    shuffled = cps.sort_values("wage").assign(fold=lambda d: d["fold"].map("fold {}".format))
    assert_allclose(lasso("wage ~ .", shuffled, cv="fold").cv, lasso("wage ~ .", cps, cv="fold").cv)


def test_each_mix_is_scored_on_the_same_folds_and_the_best_is_kept(hitters):
    fit = elastic_net("Salary ~ .", hitters, l1_ratio=[0.1, 1, 0.5], seed=4)
    alone = {m: elastic_net("Salary ~ .", hitters, l1_ratio=m, seed=4) for m in fit.mixes.index}
    assert fit.mixes["mean"].tolist() == [each.cv["mean"].min() for each in alone.values()]
    assert fit.mixes["lambda"].tolist() == [each.lambda_min for each in alone.values()]
    assert fit.l1_ratio == fit.mixes["mean"].idxmin()
    assert fit.params.equals(alone[fit.l1_ratio].params)


def test_a_pickled_result_does_all_that_the_original_does(cps):
    fit = elastic_net("wage ~ poly(age, 2) + educ*sex", cps, l1_ratio=[0.5, 1], relax=True)
    copy = pickle.loads(pickle.dumps(fit))
    assert str(copy.summary()) == str(fit.summary())
    assert copy.at(0.123).predict(cps.head()).equals(fit.at(0.123).predict(cps.head()))
    assert copy.criteria.equals(fit.criteria)
