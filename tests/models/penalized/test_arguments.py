import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from penreg import (
    ElasticNet,
    Lasso,
    PenregError,
    PenregWarning,
    Ridge,
    elastic_net,
    lasso,
    model_matrix,
    ridge,
)

FORMULA = "wage ~ educ*sex + sector"
PAIRS = [(lasso, Lasso), (ridge, Ridge), (elastic_net, ElasticNet)]


@pytest.mark.parametrize(("function", "model"), PAIRS)
def test_the_function_the_formula_class_and_the_array_class_agree(function, model, cps):
    fit = function(FORMULA, cps, seed=3)
    assert model.from_formula(FORMULA, cps).fit(seed=3).params.equals(fit.params)
    arrays = model(cps["wage"], model_matrix(FORMULA, cps).iloc[:, 1:]).fit(seed=3)
    pd.testing.assert_series_equal(arrays.params, fit.params)


@pytest.mark.parametrize(("function", "model"), PAIRS)
def test_the_class_has_the_defaults_of_the_function_and_all_are_documented(function, model):
    def defaults(call):
        parameters = inspect.signature(call).parameters.values()
        return {each.name: each.default for each in parameters if each.default is not each.empty}

    ours = defaults(model) | defaults(model.fit) | {"env": None}
    assert ours == defaults(function) | {"intercept": True}
    assert all(name in function.__doc__ for name in defaults(function))


def test_one_lambda_is_one_fit_without_validation(cps):
    fit = lasso("wage ~ .", cps.assign(fold=np.arange(len(cps)) % 3), lam=0.3, cv="fold")
    assert (fit.lam, fit.cv, fit.folds, len(fit.path)) == (0.3, None, None, 1)
    assert "fold" not in fit.params
    with pytest.raises(PenregError, match="not validated"):
        fit.at("min")


def test_a_grid_is_sorted_downward_without_repeats(cps):
    fit = lasso(FORMULA, cps, lam=[0.1, 1, 0, 0.5, 1])
    assert fit.path.index.tolist() == fit.cv.index.tolist() == [1, 0.5, 0.1, 0]


def test_without_validation_there_is_a_path_but_no_choice(cps):
    fit = lasso(FORMULA, cps, cv=None, n_lambda=7, lambda_min_ratio=0.1)
    assert fit.path.index[-1] / fit.path.index[0] == pytest.approx(0.1)
    with pytest.raises(PenregError, match=r"at\(\)"):
        _ = fit.params
    assert_allclose(fit.at(fit.path.index[3]).params, fit.path.iloc[3])


def test_fewer_rows_than_folds_is_leave_one_out(xy):
    with pytest.warns(PenregWarning, match="only 7 rows"):
        fit = Lasso(xy[1][:7], xy[0][:7]).fit()
    assert fit.folds.nunique() == 7


@pytest.mark.parametrize("name", ["penalty_factor", "upper"])
def test_values_by_column_can_be_given_by_position_column_or_term(name, cps):
    names = lasso(FORMULA, cps, lam=1).params.index[1:]
    values = pd.Series(1 if name == "penalty_factor" else np.inf, names, dtype=float)
    values[names.str.startswith("sector")], values["sectorprof"], values["educ:sexM"] = 0.5, 3, 0
    by_term = {"sectorprof": 3, "sector": 0.5, "sex : educ": 0}
    forms = values[::-1], values.reset_index(drop=True), values.to_dict(), by_term
    expected = lasso(FORMULA, cps, lam=0.05, **{name: values.tolist()}).params
    assert not expected.equals(lasso(FORMULA, cps, lam=0.05).params)
    for form in forms:
        assert lasso(FORMULA, cps, lam=0.05, **{name: form}).params.equals(expected)


def test_a_factor_of_zero_always_selects_and_infinity_never_does(cps):
    path = lasso(FORMULA, cps, penalty_factor={"sex": 0, "educ": np.inf}).path
    assert (path["sexM"] != 0).all()
    assert (path["educ"] == 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lam": -1}, "lam must be finite and at least 0, not -1"),
        ({"lam": [1, np.nan]}, "not nan"),
        ({"lam": []}, "1 to 10,000 values"),
        ({"lam": True}, "number or a list"),
        ({"lam": "0.3"}, "number or a list"),
        ({"lam": "min"}, r"fit.at\('min'\)"),
        ({"lam": [[1, 2], [3]]}, "number or a list"),
        ({"l1_ratio": 1.5}, "from 0 to 1"),
        ({"l1_ratio": []}, "empty"),
        ({"l1_ratio": [0.2, 0.5], "cv": None}, "needs validation"),
        ({"l1_ratio": [0.2, 0.5], "lam": 1}, "needs validation"),
        ({"n_lambda": 0}, "n_lambda"),
        ({"n_lambda": 10**9}, "10,000"),
        ({"lambda_min_ratio": 0}, "above 0"),
        ({"family": "binomal"}, "Did you mean 'binomial'"),
        ({"family": "logistic"}, "family='binomial'"),
        ({"measure": "auc"}, "gaussian family, measure"),
        ({"standardize": "no"}, "True or False"),
        ({"relax": "yes"}, "relax must be"),
        ({"relax": [2]}, "gamma in relax"),
        ({"penalty_factor": [1] * 11}, "11 values.*10 columns.*intercept"),
        ({"penalty_factor": {"edu": 0}}, "Did you mean 'educ'"),
        ({"penalty_factor": {"(Intercept)": 0}}, "intercept is never"),
        ({"penalty_factor": {"educ": -1}}, "-1 for 'educ'"),
        ({"penalty_factor": {"educ": "0"}}, "must be a number"),
        ({"penalty_factor": pd.Series([0, 1], ["educ", "educ"])}, "more than once"),
        ({"penalty_factor": 0}, "nothing is penalised"),
        ({"lower": 1}, "lower must be at most 0"),
        ({"upper": {"sex": np.nan}}, "nan for 'sexM'"),
    ],
)
def test_a_bad_argument_is_named(options, message, cps):
    with pytest.raises(PenregError, match=message):
        elastic_net(FORMULA, cps, **options)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("wage ~ 1", "no predictors"),
        ("I(0 * wage) ~ age", "is 0 in every row"),
        ("sex ~ age", "binomial"),
    ],
)
def test_a_model_with_nothing_to_fit_is_refused(formula, message, cps):
    with pytest.raises(PenregError, match=message):
        lasso(formula, cps)


def test_arrays_given_to_the_function_are_sent_to_the_class(xy):
    with pytest.raises(PenregError, match=r"Ridge\(y, x\)\.fit\(\)"):
        ridge(*xy)


@pytest.mark.parametrize(
    ("keyword", "message"),
    [("alpha", "l1_ratio"), ("nfolds", "'cv'"), ("lamda", "'lam'"), ("l1_ratio", "elastic_net")],
)
def test_another_tools_keyword_names_ours(keyword, message, cps):
    with pytest.raises(TypeError, match=f"lasso.*{message}"):
        lasso(FORMULA, cps, **{keyword: 1})
    with pytest.raises(TypeError, match=r"Ridge\(\) has no"):
        Ridge(None, None, **{keyword: 1})


@pytest.mark.parametrize(
    ("choice", "message"), [("best", "'1se', 'min'"), ("bic", "idxmin"), (-1, "at least 0")]
)
def test_a_bad_choice_is_refused(choice, message, cps):
    with pytest.raises(PenregError, match=message):
        lasso(FORMULA, cps).at(choice)


def test_the_choices_answer_to_their_names_in_r(cps):
    fit = lasso(FORMULA, cps)
    assert fit.at("lambda.min").lam == fit.at("lambda_min").lam == fit.lambda_min


def test_editing_the_data_or_a_returned_table_changes_nothing(cps):
    fit = lasso(FORMULA, cps)
    before = str(fit.summary()), fit.at(0.01).params.tolist(), fit.criteria.sum().tolist()
    cps.loc[:, ["wage", "educ"]] = 0
    for table in fit.params, fit.path, fit.cv, fit.criteria:
        table.iloc[:] = 0
    assert (str(fit.summary()), fit.at(0.01).params.tolist(), fit.criteria.sum().tolist()) == before


def test_an_edited_array_is_never_solved_on(wide):
    x = wide.drop(columns="y").to_numpy().copy()
    fit = Lasso(wide["y"], x).fit(cv=None)
    text = str(fit.summary())
    x[:, 0] += 1
    assert str(fit.summary()) == text
    with pytest.raises(PenregError, match="edited since the fit"):
        fit.at(0.123)


@pytest.mark.parametrize(
    ("keyword", "message"), [("newx", "'data'"), ("type", "'which'"), ("s", r"at\('min'\)")]
)
def test_the_keywords_of_predict_in_r_name_ours(keyword, message, cps):
    with pytest.raises(TypeError, match=message):
        lasso(FORMULA, cps, lam=1).predict(**{keyword: 1})


def test_arrays_in_the_order_of_scikit_learn_are_refused(xy):
    with pytest.raises(PenregError, match=r"comes first, as in Lasso\(y, x\)"):
        Lasso(*xy)


def test_an_offset_that_leaves_nothing_to_explain_is_refused(cps):
    with pytest.raises(PenregError, match="nothing to explain"):
        lasso("wage ~ educ + offset(wage)", cps)


def test_an_offset_without_new_rows_is_refused(cps):
    with pytest.raises(PenregError, match="new rows"):
        lasso(FORMULA, cps, lam=1, offset=np.ones(534)).predict(offset=np.zeros(534))
