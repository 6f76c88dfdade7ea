import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from penreg import ElasticNet, Lasso, PenregError, lasso

RELAXED = {
    "hitters": {"seed": 1},
    "wide": {"seed": 3, "cv": 5},
    "union": {"family": "binomial", "cv": np.arange(534) % 3},
}


@pytest.mark.parametrize("name", RELAXED)
def test_gamma_and_lambda_are_tuned_as_by_cv_glmnet(name, problem, glmnet):
    expected = glmnet["relaxed"][name]
    fit = lasso(*problem(name), lam=expected["lambda"], relax=True, **RELAXED[name])
    # glmnet's gamma of 0 is really 1e-5.
    for g, gamma in enumerate((0, 0.25, 0.5, 0.75, 1)):
        scores = fit.at("min", gamma=gamma).cv
        assert_allclose(scores["mean"], expected["mean"][g], rtol=1e-6 if gamma else 1e-4)
        assert_allclose(scores["se"], expected["se"][g], rtol=1e-5 if gamma else 1e-4)
    assert [fit.lambda_min, fit.at("min").gamma] == expected["min"]
    assert [fit.lam, fit.gamma] == expected["one_se"]
    assert_allclose(fit.params, expected["coefs"], rtol=1e-4)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", [(60, 25), (30, 400)])
def test_gamma_zero_is_least_squares_on_every_selected_set(shape, intercept):
    rng = np.random.default_rng(5)
    x = rng.normal(size=shape) + 2 * rng.normal(size=(shape[0], 1))
    x[:, 1] = x[:, 0]
    y, w = x[:, :6] @ rng.normal(size=6) + rng.normal(size=len(x)), rng.uniform(1, 3, len(x))
    options = {"l1_ratio": 0.95, "weights": w, "intercept": intercept}
    plain, fit = (ElasticNet(y, x, relax=r, **options).fit(cv=None) for r in (False, True))
    full = np.column_stack([np.ones(len(x)), x]) if intercept else x
    for lam, coefs in plain.path.iterrows():
        chosen, model = full[:, coefs.to_numpy() != 0], fit.at(lam)
        if chosen.shape[1] - intercept > len(x) - 3:
            assert_allclose(model.params, coefs)
            continue
        slopes = np.linalg.lstsq(chosen * np.sqrt(w)[:, None], y * np.sqrt(w), rcond=None)[0]
        assert_allclose(model.fittedvalues, chosen @ slopes, atol=1e-6)
        assert model.deviance == pytest.approx(w @ (y - chosen @ slopes) ** 2, rel=1e-6)


def test_a_blend_lies_between_its_ends_on_and_off_the_grid(hitters):
    fit = lasso("Salary ~ .", hitters, relax=[0, 0.3, 1])
    for lam in fit.lam, 12.345:
        free, middle, full = (fit.at(lam, gamma=gamma) for gamma in (0, 0.3, 1))
        assert_allclose(middle.params, 0.7 * free.params + 0.3 * full.params)
        assert_allclose(full.params, lasso("Salary ~ .", hitters, lam=lam).params)
        assert middle.deviance == pytest.approx((middle.resid**2).sum())


def test_limits_hold_in_the_refit(hitters):
    fit = lasso("Salary ~ Hits + Walks + CRuns", hitters, upper={"Hits": 2}, lam=50, relax=True)
    rest = lasso("Salary ~ Walks + CRuns + offset(2 * Hits)", hitters, lam=0)
    assert fit.gamma == 0
    assert_allclose(fit.params.drop("Hits"), rest.params)
    assert fit.params["Hits"] == pytest.approx(2)


def test_sets_without_a_refit_keep_the_penalised_fit_and_say_so(wide):
    fit = Lasso(wide["y"], wide.drop(columns="y"), lam=[1, 1e-3], relax=True).fit(cv=None)
    assert fit.at(1e-3).params.equals(fit.at(1e-3, gamma=1).params)
    assert any("not relaxed at lambda 0.001" in note for note in fit.notes)


def test_a_set_that_separates_the_classes_is_not_relaxed(xy):
    x = xy[0]
    fit = Lasso(x[:, 0] > 0, x, family="binomial", lam=0.1, relax=True).fit()
    assert fit.params.equals(fit.at(0.1, gamma=1).params)
    assert any("not relaxed" in note for note in fit.notes)


@pytest.mark.parametrize("family", ["poisson", "multinomial"])
def test_other_families_are_refitted_too(family, cps):
    response = "exper" if family == "poisson" else "sector"
    lam = 1.5 if family == "poisson" else 0.08
    fit = lasso(f"{response} ~ wage + educ + south", cps, family=family, lam=lam, relax=True)
    used = np.atleast_2d(fit.params.to_numpy().T).any(axis=0)[1:]
    assert 0 < used.sum() < 3
    terms = " + ".join(np.array(["wage", "educ", "south"])[used])
    free = lasso(f"{response} ~ {terms}", cps, family=family, lam=0)
    assert_allclose(fit.fittedvalues, free.fittedvalues, atol=1e-5)
    assert fit.deviance == pytest.approx(free.deviance)


def test_sparse_data_is_relaxed_as_dense_data_is(xy):
    x, y = xy[0] * (xy[0] > 0.5), xy[1]
    dense, thin = (Lasso(y, m, relax=True, n_lambda=15).fit(cv=3) for m in (x, sparse.csr_array(x)))
    assert_allclose(thin.cv, dense.cv, rtol=1e-5)
    assert_allclose(thin.params, dense.params, rtol=1e-5)


def test_only_a_fitted_gamma_can_be_chosen(cps):
    with pytest.raises(PenregError, match="one of those fitted"):
        lasso("wage ~ age + educ", cps, relax=True).at("min", gamma=0.1)
    with pytest.raises(PenregError, match="relax=True"):
        lasso("wage ~ age + educ", cps).at("min", gamma=0)
