from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import penreg
from penreg import PenregError, best_subset, compare, datasets, lasso, lm, pcr, plsr, ridge

FORMULA = "sat ~ expend + ratio + salary + frac"
QUICK = {"cv": 4, "inner_cv": 3}
pytestmark = pytest.mark.filterwarnings("ignore:The chosen model has no components")


@pytest.fixture(scope="module")
def sat():
    rng = np.random.default_rng(0)
    return datasets.load("SAT").assign(w=rng.uniform(0.2, 3, 50), o=rng.normal(size=50) * 20)


@pytest.fixture(scope="module")
def found(sat):
    return compare(FORMULA, sat, seed=5, weights="w", **QUICK)


def noise(seed, n=30, p=60):
    rng = np.random.default_rng(seed)
    return {"x": rng.normal(size=(n, p)), "y": rng.normal(size=n)}


@pytest.mark.parametrize(
    "name", ["lm", "best_subset", "ridge", "lasso", "elastic_net", "pcr", "plsr"]
)
def test_a_row_equals_tuning_the_method_by_hand_in_each_fold(name, sat, found):
    errors, shares, sizes = [], [], []
    for _, test in sat.groupby(found.folds):
        train = sat.drop(test.index)
        if name == "lm":
            fit = lm(FORMULA, train, weights="w")
        else:
            options = {"scale": True} if name in ("pcr", "plsr") else {}
            inner = lasso(FORMULA, train, cv=3, seed=5).folds
            fit = getattr(penreg, name)(FORMULA, train, weights="w", cv=inner, **options).at("min")
        errors.append(np.average((test.sat - fit.predict(test)) ** 2, weights=test.w))
        shares.append(test.w.sum())
        sizes.append(getattr(fit, "ncomp", np.count_nonzero(fit.params) - 1))
    mse = np.average(errors, weights=shares)
    se = np.sqrt(np.average((errors - mse) ** 2, weights=shares) / 3)
    assert_allclose(found.fold_errors[name], errors, rtol=1e-7)
    row = found.table.loc[name]
    assert_allclose([row.mse, row.se, row["size"]], [mse, se, np.mean(sizes)], rtol=1e-7)


def test_the_outer_folds_are_those_of_the_lasso(sat, found):
    assert found.folds.equals(lasso(FORMULA, sat, cv=4, seed=5).folds)


def test_on_wide_noise_no_method_beats_the_mean_by_more_than_chance():
    errors = pd.DataFrame(
        [compare("y ~ x", noise(k), cv=3, inner_cv=3).table.mse for k in range(12)]
    )
    gains = errors.drop(columns=["mean", "lm"]).rsub(errors["mean"], axis=0)
    assert gains.shape == (12, 6)
    assert (gains.mean() <= 2 * gains.sem()).all()


def test_held_out_rows_have_no_say_in_the_model_that_is_scored_on_them():
    """Then the error is a parabola in a held-out response, with a second difference of 2."""
    data, splits = noise(1), [(np.arange(1, 30), np.array([0]))]
    errors = []
    for value in -50, 0, 50:
        data["y"][0] = value
        errors.append(compare("y ~ x", data, cv=splits, inner_cv=3).table.mse.drop("lm"))
    assert_allclose(errors[0] - 2 * errors[1] + errors[2], 2 * 50**2, rtol=1e-12)


def test_a_method_that_cannot_run_says_why_and_comes_last():
    models = {"back": partial(best_subset, method="backward"), "ols": "lm", "lasso": "lasso"}
    found = compare("y ~ x", noise(0), models, **QUICK)
    table = found.table
    assert list(table.index[2:]) == ["back", "ols"]
    assert table.mse.isna().tolist() == [False, False, True, True]
    assert "backward search" in table.note["back"]
    assert "60 columns are too many" in table.note["ols"]
    assert "ols could not run" in repr(found)
    assert [text.get_text() for text in found.plot().texts] == ["could not run"] * 2


def test_the_excess_is_the_paired_difference_from_the_best(sat):
    found = compare(FORMULA, sat, ["lm", "pcr"], cv=5, inner_cv=3)
    gaps = found.fold_errors.sub(found.fold_errors[found.best], axis=0)[found.table.index]
    assert_allclose(found.table.excess, gaps.mean(), atol=1e-9)
    assert_allclose(found.table.excess_se, gaps.sem())
    assert found.table.mse.is_monotonic_increasing


def test_leaving_one_out_gives_press_for_least_squares(sat):
    fit, x = lm(FORMULA, sat, offset="o"), penreg.model_matrix(FORMULA, sat).to_numpy()
    press = (fit.resid / (1 - np.diag(x @ np.linalg.pinv(x)))) ** 2
    row = compare(FORMULA, sat, lm, offset="o", cv="loo").table.loc["lm"]
    assert_allclose([row.mse, row.se], [press.mean(), press.sem()])


def test_keywords_reach_their_method(sat):
    models = {
        "lm": lm,
        "unpenalised": partial(lasso, lam=0),
        "forced": partial(best_subset, force_in=["expend", "ratio", "salary", "frac"]),
        "one": partial(plsr, ncomp=1, scale=False),
    }
    table = compare(FORMULA, sat, models, **QUICK).table
    assert_allclose(table.mse[["unpenalised", "forced"]], table.mse["lm"])
    assert table["size"]["one"] == 1


def test_one_standard_error_chooses_smaller_models(sat):
    least, within = (compare(FORMULA, sat, "lasso", choice=c, **QUICK) for c in ("min", "1se"))
    assert within.table["size"]["lasso"] < least.table["size"]["lasso"]


def test_units_and_threads_change_nothing(sat, found):
    rescaled = sat.assign(expend=sat.expend * 1e6, ratio=sat.ratio + 1e7)
    again = compare(FORMULA, rescaled, seed=5, weights="w", n_jobs=1, **QUICK)
    assert_frame_equal(again.table, found.table, rtol=1e-6)


def test_a_fold_that_trains_on_a_constant_response_predicts_it():
    data = {"x": np.arange(12.0), "y": [5.0] * 9 + [6, 7, 8], "g": list("aaaabbbbbccc")}
    errors = compare("y ~ x", data, ["lasso", "pcr"], cv="g", inner_cv=3).fold_errors
    assert_allclose(errors.loc["c"], 14 / 3)


def test_the_plot_shows_the_table(found):
    for kind, column in ("error", "mse"), ("excess", "excess"):
        ax = found.plot(kind)
        assert [label.get_text() for label in ax.get_yticklabels()] == list(found.table.index)
        assert_allclose(ax.lines[0].get_xdata().astype(float), found.table[column])


def test_a_label_stays_text(sat):
    found = compare(FORMULA, sat, {"<script>": "lm"}, cv=3)
    assert "<script>" in repr(found)
    assert "<script>" not in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["laso"]}, "Did you mean 'lasso'"),
        ({"models": []}, "models is empty"),
        ({"models": [len]}, "functools.partial"),
        ({"models": [pcr, "pcr"]}, "as a dict"),
        ({"models": [partial(lasso, weights="w")]}, "Give weights to compare"),
        ({"models": [partial(lasso, family="poisson")]}, "squared error"),
        ({"models": [partial(pcr, ncomp=0)]}, "ncomp must be"),
        ({"cv": None}, "cv=None"),
        ({"inner_cv": 1}, "inner_cv"),
        ({"choice": "bic"}, "'min', '1se'"),
        ({"subset": [0, 1, 2], "cv": 3}, "3 training rows"),
    ],
)
def test_a_bad_argument_is_refused_by_name(options, message, sat):
    with pytest.raises(PenregError, match=message):
        compare(FORMULA, sat, **options)


def test_another_tools_keyword_is_translated(sat):
    with pytest.raises(TypeError, match="'ncomp'"):
        compare(FORMULA, sat, [partial(pcr, n_components=2)])


def test_a_dask_frame_is_refused_here_and_by_pca(sat):
    frame = pytest.importorskip("dask.dataframe").from_pandas(sat, 2)
    for call in partial(compare, FORMULA), penreg.pca:
        with pytest.raises(PenregError, match="rows in memory"):
            call(frame)


def test_ridge_is_not_cut_short_on_wide_data():
    rng = np.random.default_rng(1)
    amounts = rng.normal(size=(30, 3))
    x = (amounts * [1, 0.3, 0.1]) @ rng.normal(size=(3, 40)) + rng.normal(0, 0.001, (30, 40))
    models = {"ridge": "ridge", "short": partial(ridge, lambda_min_ratio=0.01)}
    table = compare("y ~ x", {"y": amounts.sum(axis=1), "x": x}, models, cv=3, inner_cv=3).table
    assert table.mse["ridge"] < table.mse["short"] / 10
    assert "lambda_min_ratio" in table.note["ridge"]
