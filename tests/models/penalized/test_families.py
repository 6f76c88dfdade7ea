"""What a user sees of classes, counts and sparse data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from penreg import Lasso, PenregError, PenregWarning, lasso, r


@pytest.mark.parametrize(
    ("labels", "event"), [(["No", "Yes"], "Yes"), ([False, True], True), ([2, 7], 7)]
)
def test_the_second_level_is_the_event_and_classes_keep_their_labels(labels, event, xy):
    x, y = xy[0], np.where(xy[1] > 0, labels[1], labels[0])
    fit = Lasso(y, x, family="binomial", lam=0.02).fit()
    chance, classes = fit.predict(x), fit.predict(x, which="class")
    assert_allclose(chance, 1 / (1 + np.exp(-fit.predict(x, which="link"))))
    assert chance[y == event].mean() > 0.7
    assert classes.tolist() == [labels[likely] for likely in (chance > 0.5).tolist()]
    assert_allclose(fit.resid, (y == event) - chance)
    assert f"{event} (against {labels[0]})" in str(fit.summary())


def test_a_categorical_response_sets_the_event_by_its_order(cps):
    turned = cps.assign(union=cps["union"].cat.reorder_categories(["Union", "Not"]))
    one, other = (
        lasso("union ~ wage + age", d, family="binomial", lam=0.01) for d in (cps, turned)
    )
    assert_allclose(one.params, -other.params, rtol=1e-5)


def test_a_multinomial_fit_has_a_column_for_each_class(cps):
    fit = lasso("sector ~ wage + educ + sex", cps, family="multinomial", n_lambda=8, cv=3)
    classes = cps["sector"].cat.categories.tolist()
    new = cps.head(4).assign(wage=[5, np.nan, 9, 20]).set_axis(list("abcd"))
    chances, likeliest = fit.predict(new), fit.predict(new, which="class")
    assert list(fit.params) == list(chances) == list(fit.resid) == classes
    assert_allclose(chances.sum(axis=1, skipna=False), [1, np.nan, 1, 1])
    assert likeliest.dropna().tolist() == chances.dropna().idxmax(axis=1).tolist()
    assert likeliest.index[likeliest.isna()].tolist() == ["b"]
    assert_allclose(fit.path.loc[fit.lam, "prof"], fit.params["prof"])
    assert "Coefficients at 1se" in str(fit.summary())
    assert list(fit.criteria) == ["df", "deviance", "explained", "aic", "bic"]


def test_counts_of_successes_and_failures_are_repeated_rows(cps):
    cps["member"] = cps["union"] == "Union"
    groups = (
        cps.groupby(["educ", "sex"], observed=True)["member"].agg(["sum", "size"]).reset_index()
    )
    grouped = lasso("cbind(sum, size - sum) ~ educ + sex", groups, family="binomial", lam=0.005)
    single = lasso("member ~ educ + sex", cps, family="binomial", lam=0.005)
    assert_allclose(grouped.params, single.params, rtol=1e-5)
    assert set(grouped.predict(which="class")) == {"failure"}


def test_a_poisson_fit_predicts_counts_in_proportion_to_exposure(cps):
    fit = lasso("exper ~ educ + sex + offset(log(age))", cps, family="poisson", n_lambda=10)
    assert_allclose(fit.predict(cps.assign(age=2 * cps["age"])), 2 * fit.fittedvalues)
    assert fit.rsquared == pytest.approx(1 - fit.deviance / fit.null_deviance)
    assert "Explained deviance" in str(fit.summary())
    with pytest.raises(PenregError, match="binomial or multinomial"):
        fit.predict(which="class")


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("I(age > 0) ~ wage", "binomial", "only one class"),
        ("race + 0 ~ wage", "binomial", "race"),
        ("sector ~ wage", "binomial", "multinomial"),
        ("I(exper - 5) ~ wage", "poisson", "negative"),
    ],
)
def test_a_response_that_does_not_suit_the_family_is_refused(formula, family, message, cps):
    with pytest.raises(PenregError, match=message):
        lasso(formula, cps, family=family)


def test_separation_is_an_error_at_zero_and_a_warning_near_it(xy):
    x = xy[0]
    with pytest.raises(PenregError, match="finite"):
        Lasso(x[:, 0] > 0, x, family="binomial", lam=0).fit()
    with pytest.warns(PenregWarning, match="separate the classes at lambda 1e-06"):
        fit = Lasso(x[:, 0] > 0, x, family="binomial", lam=1e-6).fit()
    assert any("separate" in note for note in fit.notes)
    path = Lasso(x[:, 0] > 0, x, family="binomial").fit(cv=None)
    with pytest.warns(PenregWarning, match="separate"):
        path.at(1e-7)
    assert not Lasso(xy[1] > 0, x, family="binomial", lam=1e-6).fit().notes


def test_a_rare_class_is_spread_over_the_folds(xy):
    y = np.arange(90) < 5
    fit = Lasso(y, xy[0], family="binomial", lam=[0.1, 0.05]).fit(cv=5)
    assert sorted(fit.folds[y]) == [1, 2, 3, 4, 5]
    with pytest.raises(PenregError, match="Fold a leaves no row of class True"):
        Lasso(y, xy[0], family="binomial").fit(cv=np.repeat(list("abc"), 30))


def test_the_area_under_the_curve_is_maximised(cps):
    fit = lasso("union ~ wage + age + sex", cps, family="binomial", measure="auc", n_lambda=12)
    assert fit.lambda_min == fit.cv["mean"].idxmax()
    assert "CV AUC" in str(fit.summary())
    with pytest.raises(PenregError, match="fewer folds"):
        lasso("union ~ wage", cps, family="binomial", measure="auc", cv="loo")


@pytest.mark.parametrize("relax", [False, True])
def test_the_roc_curve_is_that_of_held_out_predictions(relax, cps):
    from sklearn.metrics import roc_auc_score

    formula = "union ~ wage + age + sex"
    options = {"family": "binomial", "relax": relax}
    fit = lasso(formula, cps, lam=[0.04, 0.02, 0.005], cv=3, **options).at("min")
    held_out = pd.concat(
        lasso(formula, cps[fit.folds != k], lam=fit.lam, **options)
        .at(fit.lam, gamma=fit.gamma if relax else None)
        .predict(cps[fit.folds == k])
        for k in (1, 2, 3)
    )
    area = roc_auc_score(cps["union"] == "Union", held_out.sort_index())
    line = fit.plot("roc").lines[1]
    false, true = line.get_data()
    assert line.get_label() == f"min: area {area:.3f}"
    assert np.diff(false) @ (true[1:] + true[:-1]) / 2 == pytest.approx(area, abs=1e-4)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
def test_sparse_data_fits_validates_and_predicts_as_dense_data_does(family, xy):
    x = np.column_stack([xy[0] * (np.abs(xy[0]) > 1), np.zeros(90)])
    y = np.digitize(xy[1], [0] if family == "binomial" else [-1, 1])
    dense, thin = (
        Lasso(y, m, family=family, lam=[0.2, 0.1, 0.03]).fit(cv=3)
        for m in (x, sparse.coo_matrix(x))
    )
    assert_allclose(thin.cv, dense.cv, atol=1e-5)
    assert_allclose(thin.predict(sparse.csr_array(x[:5])), dense.predict(x[:5]), atol=1e-5)
    assert_allclose(thin.at(0.07).fittedvalues, dense.at(0.07).fittedvalues, atol=1e-5)
    assert_allclose(thin.criteria, dense.criteria, rtol=1e-4, atol=1e-6)
    assert thin.notes == dense.notes


def test_columns_of_counts_name_the_classes(cps):
    fit = lasso("cbind(educ, years = age, exper) ~ wage", cps, family="multinomial", lam=0.001)
    assert fit.params.columns.tolist() == ["educ", "years", "exper"]
    assert fit.predict(cps.head(1), which="class").tolist() == ["years"]
    codes, x = cps.sector.cat.codes.astype(int) % 3, cps[["educ", "wage"]]
    plain, one_hot = (
        Lasso(y, x, family="multinomial", lam=0.01).fit().predict(x, which="class")
        for y in (codes, pd.get_dummies(codes))
    )
    pd.testing.assert_series_equal(one_hot, plain)


@pytest.mark.parametrize("door", ["formula", "arrays", "r"])
def test_a_frame_of_offsets_is_matched_to_the_classes_by_name(door, cps):
    x, classes = cps[["educ", "age"]], cps.race.cat.categories.tolist()
    offset = pd.DataFrame(np.random.default_rng(1).normal(size=(len(x), len(classes))))
    offset.columns = classes

    def predicted(old, new):
        if door == "r":
            fit = r.glmnet(x, cps.race, family="multinomial", offset=old, lambda_=0.01)
            return r.predict(fit, x, newoffset=new)
        options = {"family": "multinomial", "offset": old, "lam": 0.01}
        if door == "formula":
            return lasso("race ~ educ + age", cps, **options).predict(x, offset=new)
        return Lasso(cps.race, x, **options).fit().predict(x, offset=new)

    expected, turned = predicted(offset.to_numpy(), offset.to_numpy()), offset.iloc[:, ::-1]
    assert_allclose(predicted(turned, offset), expected)
    assert_allclose(predicted(offset, turned), expected)


def test_numbered_classes_match_an_offset_alike_in_the_fit_and_in_new_rows(cps):
    x, counts = cps[["wage"]], cps[["educ", "age", "exper"]].to_numpy()
    offset = pd.DataFrame(np.random.default_rng(1).normal(size=counts.shape), columns=[3, 1, 2])
    fit = Lasso(counts, x, family="multinomial", offset=offset, lam=0.01).fit()
    assert_allclose(fit.predict(x, offset=offset), fit.fittedvalues)


@pytest.mark.parametrize(
    ("response", "family", "width"),
    [
        ("wage", "gaussian", 1),
        ("exper", "poisson", 1),
        ("union", "binomial", 1),
        ("sector", "multinomial", 8),
    ],
)
def test_an_offset_of_the_wrong_width_is_refused(response, family, width, cps):
    x, y, n = cps[["educ", "age"]], cps[response], len(cps)
    fit = Lasso(y, x, family=family, offset=np.zeros((n, width)), lam=0.01).fit()
    for wrong in {1, 2, 3} - {width}:
        with pytest.raises(PenregError, match=f"fit: {width}, not {wrong}"):
            fit.predict(x.head(1), offset=np.zeros((1, wrong)))
        with pytest.raises(PenregError, match=r"offset.*column"):
            Lasso(y, x, family=family, offset=np.zeros((n, wrong))).fit()
        with pytest.raises(PenregError, match=r"offset.*column"):
            r.glmnet(x, y, family=family, offset=np.zeros((n, wrong)))
