"""New rows get the training columns, whatever model asks for them."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import penreg
import penreg.r
from penreg import DataError
from penreg.formula import ArrayInput, FormulaInput, new_rows

FORMULA = "y ~ poly(x, 2) + scale(k) * g + flag"
MODELS = {
    "lm": {},
    "lasso": {"lam": 0.01},
    "best_subset": {},
    "pcr": {"ncomp": 3, "cv": None},
}


@pytest.fixture
def design(data):
    return FormulaInput(FORMULA, data).design()


@pytest.fixture(params=MODELS)
def fit_to(request):
    def fit(data, formula=FORMULA, **options):
        result = getattr(penreg, request.param)(formula, data, **MODELS[request.param], **options)
        return result.at(3) if request.param in ("best_subset", "pcr") else result

    return fit


def test_columns_are_matched_by_name_and_levels_by_label(data, design):
    new = data[data.g != "a"].drop(columns="y").assign(extra="text").iloc[:, ::-1]
    new["g"] = pd.Categorical(new.g, categories=["unused", "c", "b"])
    assert_array_equal(new_rows(design.spec, new).x, design.rows.x[data.g != "a"])


def test_one_row_can_be_a_frame_a_series_or_a_dict(data, design):
    for row in (data.iloc[[4]], data.iloc[4], data.iloc[4].to_dict()):
        assert_array_equal(new_rows(design.spec, row).x, design.rows.x[[4]])


def test_no_rows_give_an_empty_matrix(data, design):
    assert new_rows(design.spec, data[:0]).x.shape == (0, 8)


def test_a_subtracted_column_is_not_needed(data):
    design = FormulaInput("y ~ . - k", data).design()
    assert_array_equal(new_rows(design.spec, data.drop(columns="k")).x, design.rows.x)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.assign(g="d"), "no level 'd'; they had 'a', 'b', 'c'"),
        (lambda data: data.rename(columns={"x": "X"}), "no column 'x'.*Did you mean 'X'"),
        (lambda data: data.assign(x="ten"), "Cannot use x: numbers are needed.*'ten'"),
        (lambda data: data.assign(flag=2), "TRUE or FALSE in training"),
        (lambda data: data.assign(k=np.inf), "k is infinite"),
    ],
)
def test_new_rows_that_do_not_fit_are_refused(data, design, change, message):
    with pytest.raises(DataError, match=message):
        new_rows(design.spec, change(data))


@pytest.mark.parametrize(
    "term",
    [
        "poly(x, 3)",
        "scale(x)",
        "ns(x, 3)",
        "bs(x, 5)",
        "cut(x, 4)",
        "I(x - mean(x))",
        "I(scale(x)^2)",
    ],
)
def test_the_training_state_is_used(data, term):
    design = FormulaInput(f"y ~ {term}", data).design()
    assert_allclose(new_rows(design.spec, data[:2]).x, design.rows.x[:2], atol=1e-14)


def test_a_frame_given_to_an_array_fit_is_matched_by_name(data):
    spec = ArrayInput(data.y, data[["x", "k"]]).design().spec
    assert_array_equal(new_rows(spec, data.iloc[:, ::-1]).x, data[["x", "k"]])
    assert_array_equal(new_rows(spec, [1.0, 2.0]).x, [[1, 2]])
    with pytest.raises(DataError, match="no column 'k'"):
        new_rows(spec, data[["x", "y"]])
    with pytest.raises(DataError, match="3 columns, but the model has 2"):
        new_rows(spec, np.ones((4, 3)))


@pytest.mark.parametrize(("formula", "offset"), [("y ~ g + offset(x)", None), ("y ~ g", "x")])
def test_a_named_offset_is_read_from_the_new_rows(data, formula, offset):
    spec = FormulaInput(formula, data, offset=offset).design().spec
    assert_array_equal(new_rows(spec, data.assign(x=data.k)).offset, data.k)
    with pytest.raises(DataError, match="leave offset= out"):
        new_rows(spec, data, data.k)


def test_an_offset_given_as_values_must_be_given_again(data):
    spec = FormulaInput("y ~ g", data, offset=data.x).design().spec
    assert_array_equal(new_rows(spec, data, data.k[::-1]).offset, data.k)
    with pytest.raises(DataError, match="need offset="):
        new_rows(spec, data)


def test_a_missing_value_gives_nan_for_its_row_alone(data, fit_to):
    fit = fit_to(data)
    new = data.assign(x=data.x.mask(data.index == 3), g=data.g.mask(data.index == 8))
    found = fit.predict(new.set_axis(["same"] * 30))
    assert_allclose(found, fit.predict(data).mask(data.index.isin([3, 8])))
    assert list(found.index) == ["same"] * 30


def test_editing_the_frame_after_a_fit_changes_nothing(data, fit_to):
    original = data.copy()
    fit, twin = fit_to(data), fit_to(original)
    data.loc[:, ["y", "x"]] = 1.0
    data.index.name = "renamed"
    pd.testing.assert_series_equal(fit.resid, twin.resid)
    assert_array_equal(fit.predict(original), twin.predict(original))
    assert fit.summary().as_text() == twin.summary().as_text()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_results_pickle_and_copy(data, fit_to, clone):
    env = {"root": np.cbrt, "unrelated": lambda: None}
    fit = fit_to(data, FORMULA + " + root(k)", env=env)
    assert_array_equal(clone(fit).predict(data), fit.predict(data))
    assert clone(fit).summary().as_text() == fit.summary().as_text()


def test_zero_weights_are_dropped_rows_in_degrees_of_freedom_and_bic(data, fit_to):
    weights, formula = 1.0 * ~data.flag, "y ~ x + k + g"
    weighted, dropped = fit_to(data, formula, weights=weights), fit_to(data[~data.flag], formula)
    assert weighted.nobs == dropped.nobs == 22
    assert_allclose(weighted.params, dropped.params, atol=1e-9)
    assert_allclose([weighted.bic, weighted.rsquared_adj], [dropped.bic, dropped.rsquared_adj])


def test_a_fold_whose_weights_are_all_zero_is_left_out_of_the_mean(data):
    data["fold"] = np.arange(30) % 5
    weighted = penreg.lasso("y ~ x + k", data, cv="fold", weights=1.0 * (data.fold != 2))
    assert_allclose(weighted.cv, penreg.lasso("y ~ x + k", data[data.fold != 2], cv="fold").cv)


def test_a_frame_with_default_labels_is_matched_by_them():
    x = pd.DataFrame(np.random.default_rng(1).normal(size=(30, 3)))
    y = x @ [1, 2, 3]
    fit, ported = penreg.Lasso(y, x, lam=0.1).fit(), penreg.r.glmnet(x, y)
    for new in (x, x[[2, 1, 0]], x.assign(extra=1)[["extra", 1, 0, 2]]):
        assert_allclose(fit.predict(new), fit.predict(x.to_numpy()))
        assert_allclose(penreg.r.predict(ported, new), penreg.r.predict(ported, x.to_numpy()))
    with pytest.raises(DataError, match="has no column '0', '1', '2'"):
        fit.predict(x.set_axis([5, 6, 7], axis=1))


def test_a_dictionary_of_keys_is_a_matrix_and_not_a_table():
    x = pd.DataFrame(np.random.default_rng(1).normal(size=(30, 3)), columns=list("abc"))
    fit = penreg.Lasso(x.a + x.b, x, lam=0.1).fit()
    assert_allclose(fit.predict(sparse.dok_array(x.to_numpy())), fit.predict(x))
