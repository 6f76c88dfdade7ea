import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from penreg import ElasticNet, Lasso, PenregWarning, elastic_net, lasso
from penreg.solvers import smoother

MODELS = {
    "gaussian": ("wage ~ educ + sex", {"weights": "w"}),
    "binomial": ("union ~ wage + sex", {"family": "binomial"}),
    "trials": ("cbind(educ, exper) ~ wage + sex", {"family": "binomial"}),
    "poisson": ("exper ~ wage + sex + offset(log(age))", {"family": "poisson", "weights": "w"}),
    "multinomial": ("sector ~ wage + age", {"family": "multinomial"}),
}


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_without_a_penalty_the_criteria_are_those_of_r(name, l1_ratio, cps, glmnet):
    formula, options = MODELS[name]
    cps["w"] = 1 + np.arange(len(cps)) % 3
    fit = elastic_net(formula, cps, lam=0, l1_ratio=l1_ratio, **options)
    expected = glmnet["criteria"][name]
    assert_allclose([fit.deviance, fit.aic, fit.bic], list(expected.values()), rtol=1e-8)
    assert_allclose(fit.criteria[["aic", "bic"]].iloc[0], [fit.aic, fit.bic])


def test_the_lasso_counts_its_nonzero_slopes(hitters):
    fit = lasso("Salary ~ .", hitters)
    table = fit.criteria
    assert list(table) == ["df", "rss", "rsquared", "adjr2", "cp", "aic", "bic"]
    assert table["df"].equals((fit.path.iloc[:, 1:] != 0).sum(axis=1))
    noise = fit.at(0).deviance / (263 - 20)
    assert_allclose(table["cp"], table["rss"] / noise - 263 + 2 * (table["df"] + 1))
    assert table.loc[fit.lam, "rss"] == pytest.approx((fit.resid**2).sum())


def test_sparse_columns_give_the_criteria_of_dense_ones(xy):
    x, y = xy
    x = np.column_stack(
        [x * (x > 1), x[:, 0] ** 2 + 1e7, np.full(90, 0.1), x[:, 0] * (x[:, 0] > 1)]
    )
    options = {"weights": np.arange(90) % 3, "offset": x[:, 1], "lam": [50.0]}
    dense, thin = (Lasso(y, m, **options).fit(cv=None) for m in (x, sparse.csr_array(x)))
    assert_allclose(thin.criteria["cp"], dense.criteria["cp"], rtol=1e-10)


def test_cp_is_nan_with_too_many_sparse_columns():
    x = sparse.csr_array(sparse.vstack([sparse.identity(4001)] * 2))
    fit = Lasso(np.random.default_rng(0).standard_normal(8002), x, lam=0.04).fit()
    assert fit.criteria.columns[fit.criteria.isna().any()].tolist() == ["cp"]


def trace_by_definition(fit, x, y, w, factors, family, intercept):
    """tr H (H + D)⁻¹ over the intercepts and the nonzero slopes, less the free intercepts."""
    w = w / w.sum()
    z = x / np.sqrt(w @ (x - w @ x) ** 2)
    z = np.column_stack([np.ones(len(x)), z]) if intercept else z
    ridge = np.r_[[0] * intercept, factors * len(factors) / factors.sum()] * fit.lam
    ridge *= 1 - fit.l1_ratio
    mean = fit.fittedvalues.to_numpy().reshape(len(x), -1)
    k = mean.shape[1]
    if family == "gaussian":
        ridge /= np.sqrt(w @ (y - intercept * w @ y) ** 2)
        variances = np.ones((len(x), 1, 1))
    else:
        variances = mean[:, :, None] * (np.eye(k) - (family != "poisson") * mean[:, None])
    hessian = np.einsum("i,ikl,ia,ib->kalb", w, variances, z, z, optimize=True)
    free = fit.params.to_numpy().T.ravel() != 0
    hessian = hessian.reshape(len(free), -1)[free][:, free]
    inverse = np.linalg.pinv(hessian + np.diag(np.tile(ridge, k)[free]), 1e-11, hermitian=True)
    return np.trace(hessian @ inverse) - intercept * max(k - 1, 1)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
@pytest.mark.parametrize(
    ("p", "l1_ratio", "intercept", "thin"),
    [
        (8, 0.5, True, False),
        (8, 0, False, False),
        (8, 0.3, True, True),
        (60, 0, True, False),
        (60, 0, True, True),
        (210, 0.01, False, False),
    ],
)
def test_other_mixes_have_the_trace_of_the_smoother(family, p, l1_ratio, intercept, thin):
    rng = np.random.default_rng(p)
    x = rng.normal(size=(45, p)) * (rng.random((45, p)) < 0.7) * rng.uniform(1, 5, p)
    y = np.digitize(x[:, 1] + rng.normal(size=45), [0] if family == "binomial" else [-1, 1])
    w, factors = rng.uniform(1, 2, 45), np.r_[0, rng.uniform(0.5, 2, p - 1)]
    options = {"weights": w, "penalty_factor": factors, "family": family, "intercept": intercept}
    exog = sparse.csc_array(x) if thin else x
    fit = ElasticNet(y, exog, lam=[0.3, 0.1], l1_ratio=l1_ratio, **options).fit(cv=None)
    models = [fit.at(lam) for lam in (0.3, 0.1)]
    expected = [trace_by_definition(m, x, y, w, factors, family, intercept) for m in models]
    assert_allclose(fit.criteria["df"], expected, rtol=1e-6)
    assert_allclose([model.df_model for model in models], expected, rtol=1e-6)


def test_a_slope_held_at_its_limit_is_not_free(xy):
    x, y = xy
    held = ElasticNet(y, x[:, :2], lam=1e-6, upper=[0.1, np.inf]).fit()
    assert held.df_model == pytest.approx(1, abs=1e-4)


def test_cp_is_nan_without_a_full_least_squares_fit(wide):
    table = Lasso(wide["y"], wide.drop(columns="y")).fit(cv=None).criteria
    assert table["cp"].isna().all()
    assert table["bic"].notna().all()


def test_a_smoother_too_large_to_factor_gives_nan_and_a_warning(xy, monkeypatch):
    monkeypatch.setattr(smoother, "LARGEST", 3)
    with pytest.warns(PenregWarning, match="degrees of freedom are NaN"):
        df = ElasticNet(xy[1], xy[0]).fit().criteria["df"]
    assert df.iloc[0] == 0
    assert np.isnan(df.iloc[-1])
