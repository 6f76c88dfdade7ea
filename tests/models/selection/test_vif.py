import numpy as np
import pytest
from numpy.testing import assert_allclose

from penreg import PenregError, PenregWarning, best_subset, lasso, lm, pca, pcr, vif

FORMULA = "sat ~ expend + ratio + salary"


def test_vif_comes_from_regressing_a_column_on_the_others(sat):
    share = lm("expend ~ ratio + salary", sat).rsquared
    assert vif(FORMULA, sat).vif["expend"] == pytest.approx(1 / (1 - share))


@pytest.mark.parametrize("method", [lm, best_subset, lasso, pcr])
def test_any_fit_stands_for_its_formula(sat, method):
    assert_allclose(vif(method(FORMULA, sat)), vif("~ expend + ratio + salary", sat))


def test_a_pca_is_a_fit_too(sat):
    assert_allclose(vif(pca("~ expend + ratio + salary", sat)), vif(FORMULA, sat))


def test_one_predictor_has_no_inflation(wages):
    assert_allclose(vif("wage ~ educ", wages), [[1, 1, 1]])
    assert_allclose(vif("wage ~ sector", wages), [[1, 7, 1]])


@pytest.mark.parametrize("right", ["educ + age", "sector + educ + sex"])
def test_without_an_intercept_the_value_is_the_centred_one(wages, right):
    assert_allclose(vif(lm(f"wage ~ {right} - 1", wages)), vif(f"wage ~ {right}", wages))


def test_exact_collinearity_is_infinite_and_names_just_the_set(sat):
    with pytest.warns(PenregWarning, match=r"\{verbal, math, total\}"):
        table = vif("~ verbal + frac + math + total", sat.assign(total=sat.verbal + sat.math))
    assert np.isinf(table.vif).tolist() == [True, False, True, True]
    assert table.vif["frac"] == pytest.approx(vif("~ verbal + frac + math", sat).vif["frac"])


def test_a_constant_column_is_named(sat):
    with pytest.warns(PenregWarning, match=r"one \(constant\)"):
        assert vif("~ one + frac", sat.assign(one=0.1)).vif.tolist() == [np.inf, pytest.approx(1)]


@pytest.mark.parametrize(("shift", "factor"), [(1e9, 1), (0, 1e-12), (0, 1e15)])
def test_the_units_of_a_column_do_not_matter(sat, shift, factor):
    wild = sat.assign(salary=sat.salary * factor + shift)
    assert_allclose(vif(FORMULA, wild), vif(FORMULA, sat), rtol=1e-6)


def test_a_column_beside_its_square_in_any_units(sat):
    formula = "~ salary + I(salary^2) + frac"
    assert_allclose(vif(formula, sat.assign(salary=1e4 * sat.salary)), vif(formula, sat))


def test_bad_calls(sat):
    with pytest.raises(PenregError, match="formula and its data"):
        vif(FORMULA)
    with pytest.raises(PenregError, match="alone"):
        vif(lm(FORMULA, sat), sat)
    with pytest.raises(PenregError, match="no predictors"):
        vif("sat ~ 1", sat)
