"""A loaded result is the original, less its training rows."""

import copy
import dataclasses
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import penreg
from penreg import FormulaError, PenregError
from tests.storage.examples import ENV, MAKERS, NEW, WAGES, example, save_example, seen


@pytest.fixture
def loaded(tmp_path):
    def load(name, env=ENV):
        save_example(name, tmp_path / "fit.penreg")
        return penreg.load(tmp_path / "fit.penreg", env=env)

    return load


@pytest.fixture
def again(tmp_path):
    def round_trip(fit, **options):
        fit.save(tmp_path / "fit.penreg")
        return penreg.load(tmp_path / "fit.penreg", **options)

    return round_trip


@pytest.mark.parametrize("name", MAKERS)
def test_every_number_comes_back(name, loaded):
    original, back = seen(name, example(name)), seen(name, loaded(name))
    assert list(back) == list(original)
    for key, table in original.items():
        pd.testing.assert_frame_equal(back[key], table, rtol=1e-13, atol=1e-13, obj=key)


#: What a file leaves out, trims, or works out in advance.
NOT_COPIED = {"design", "folds", "moments", "losses", "roc", "passes", "learned", "columns"}
NOT_COPIED |= {"noise", "known_df", "known_tests"}


def assert_same_fields(back, original, place):
    if dataclasses.is_dataclass(original):
        for name in {field.name for field in dataclasses.fields(original)} - NOT_COPIED:
            assert_same_fields(getattr(back, name), getattr(original, name), f"{place}.{name}")
    elif isinstance(original, tuple):
        for pair in zip(back, original, strict=True):
            assert_same_fields(*pair, place)
    else:
        np.testing.assert_equal(back, original, err_msg=place)


@pytest.mark.parametrize("name", [name for name in MAKERS if "lone" not in name])
def test_no_field_of_a_result_is_forgotten(name, loaded):
    assert_same_fields(loaded(name), example(name), name)


@pytest.mark.parametrize("name", MAKERS)
def test_it_prints_as_the_original_did(name, loaded):
    fit, back = example(name), loaded(name)
    assert isinstance(back, type(fit))
    assert (repr(back), back.notes) == (repr(fit), fit.notes)
    assert back.summary().as_text() == fit.summary().as_text()
    assert back.summary().as_html() == fit.summary().as_html()


@pytest.mark.parametrize("name", MAKERS)
def test_saving_a_loaded_result_gives_the_same_bytes(name, loaded, tmp_path):
    back = pickle.loads(pickle.dumps(copy.deepcopy(loaded(name, env=None))))
    back.save(tmp_path / "again.penreg")
    assert (tmp_path / "again.penreg").read_bytes() == (tmp_path / "fit.penreg").read_bytes()


@pytest.mark.parametrize("name", ["lasso", "relaxed", "multinomial", "best_subset", "pcr"])
def test_at_reaches_every_stored_point(name, loaded):
    fit, back = example(name), loaded(name)
    blends = [{"gamma": gamma} for gamma in (0, 0.5, 1)] if name == "relaxed" else [{}]
    for value in [*fit.path.index, "min", "1se"]:
        for blend in blends:
            ours, theirs = back.at(value, **blend), fit.at(value, **blend)
            assert ours.params.equals(theirs.params)
            assert ours.aic == pytest.approx(theirs.aic, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("lasso", "cv"),
        ("lasso", "path"),
        ("relaxed", "cv"),
        ("multinomial", "path"),
        ("best_subset", "cv"),
        ("best_subset", "criteria"),
        ("pcr", "validation"),
        ("pcr_lone_level", "validation"),
        ("plsr", "loadings"),
        ("pca", "scree"),
        ("compare", "error"),
    ],
)
def test_it_draws_the_same_lines(name, kind, loaded):
    def lines(fit):
        figure = Figure()
        fit.plot(kind, figure.add_subplot())
        return [line.get_xydata() for ax in figure.axes for line in ax.lines]

    original = lines(example(name))
    assert original
    np.testing.assert_equal(lines(loaded(name)), original)


def test_a_function_from_env_is_asked_for_again_but_only_to_predict(loaded):
    back = loaded("lm", env=None)
    assert back.params.equals(example("lm").params)
    with pytest.raises(FormulaError, match=r"load\(path, env=\{'halved'"):
        back.predict(NEW)


def test_a_function_named_like_a_built_in_is_not_replaced_by_it(again):
    back = again(penreg.lm("wage ~ log(age)", WAGES, env={"log": np.log2}))
    with pytest.raises(FormulaError, match="your function log"):
        back.predict(NEW)


def test_a_function_that_depends_on_other_rows_still_refuses_new_ones(again):
    env = {"centred": lambda x: x - x.mean()}
    with pytest.raises(PenregError, match="depends on the other rows"):
        again(penreg.lm("wage ~ centred(age)", WAGES, env=env), env=env).predict(NEW)


def test_values_from_env_stay_as_they_were_fitted(loaded):
    back = loaded("lm", env=ENV | {"cutoff": 99})
    pd.testing.assert_series_equal(back.predict(NEW), example("lm").predict(NEW))


@pytest.mark.parametrize("env", [[1], {"halved": 2}])
def test_an_env_without_functions_is_refused(env, loaded):
    with pytest.raises(PenregError, match="env"):
        loaded("lm", env=env)


@pytest.mark.parametrize(
    "labels", [[1, 2], [0.5, np.inf], [False, True], ["1", 'naïve "<b>"\n\\'], ["inf", "null"]]
)
def test_labels_keep_their_types(labels, again):
    codes = (WAGES.sex == "M").to_numpy(int)
    data = WAGES.assign(y=pd.Categorical.from_codes(codes, labels))
    data = data.assign(g=pd.Categorical.from_codes(WAGES.age % 2, labels))
    fit = penreg.lasso("y ~ wage + g", data, family="binomial", lam=0.01)
    predictions = [each.predict(data, which="class") for each in (fit, again(fit))]
    pd.testing.assert_series_equal(*predictions)


@pytest.mark.parametrize(
    "formula",
    [
        "wage ~ 1",
        "wage ~ 0",
        "wage ~ ordered(hours) + poly(age, exper, degree = 2, raw = TRUE)",
        "wage ~ cut(age, 3, labels = FALSE) + addNA(sex) + factor(hours, labels = 'h')",
        "wage ~ as.numeric(sector) + I(sector %in% kinds) + Q('age')",
        "wage ~ np.log(age) + C(sector, Treatment('prof')) + ns(exper, knots = median(exper))",
        "wage ~ scale(cbind(age, exper)) + interaction(sex, south, drop = TRUE)",
    ],
)
def test_formulas_of_every_shape_predict_the_same(formula, again):
    fit = penreg.lm(formula, WAGES, env={"kinds": ["prof", "sales"]})
    with warnings.catch_warnings(action="ignore", category=penreg.PenregWarning):
        pd.testing.assert_series_equal(again(fit).predict(WAGES), fit.predict(WAGES))


def test_a_fit_to_a_dask_frame_comes_back_with_its_criteria(again):
    frame = pytest.importorskip("dask.dataframe").from_pandas(WAGES, npartitions=2)
    fit = penreg.elastic_net("wage ~ poly(age, 2) + educ + sex", frame, cv=3, n_lambda=10)
    back = again(fit)
    assert back.summary().as_text() == fit.summary().as_text()
    pd.testing.assert_frame_equal(back.criteria, fit.criteria)
    pd.testing.assert_series_equal(back.predict(NEW), fit.predict(NEW))
    assert back.moments is None


@pytest.mark.parametrize("model", [penreg.ElasticNet, penreg.PCR])
def test_a_fit_can_be_saved_after_its_array_was_reused(model, again):
    x = np.array(WAGES[["age", "exper"]], float)
    fit = model(WAGES.wage.to_numpy(), x).fit(cv=3)
    x[:] = 0
    assert again(fit).params.equals(fit.params)


def test_an_offset_given_as_values_is_still_needed(again):
    fit = penreg.lasso("wage ~ age + educ", WAGES, offset=WAGES.hours, lam=0.1)
    assert again(fit).predict(NEW, offset="hours").equals(fit.predict(NEW, offset="hours"))
    with pytest.raises(PenregError, match="offset"):
        again(fit).predict(NEW)
