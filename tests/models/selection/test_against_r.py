"""lm, anova, vif, best_subset and step give the numbers that reference/selection.R recorded."""

import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from penreg import anova, best_subset, datasets, lm, model_matrix, step, vif

R = json.loads((Path(__file__).parent / "reference/selection.json").read_text("utf-8"))


def cases(name):
    return pytest.mark.parametrize("case", R[name], ids=lambda case: case["formula"])


def same(ours, theirs, atol=0):
    np.testing.assert_allclose(np.asarray(ours, float), np.array(theirs, float), 1e-8, atol)


def call(function, case, *options):
    keywords = {name: case[name] for name in ("weights", *options)}
    return function(case["formula"], datasets.load(case["set"]), **keywords)


@cases("lm")
def test_lm_has_the_inference_of_r(case):
    fit = call(lm, case)
    assert list(fit.params.index) == case["names"]
    table = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues])
    same(table[fit.params.notna()], case["table"])
    same(fit.conf_int(0.2), case["limits"])
    facts = fit.scale**0.5, fit.rsquared, fit.rsquared_adj, fit.fvalue, fit.aic, fit.bic, fit.llf
    same(facts, case["facts"])


@cases("lm")
def test_intervals_for_new_rows(case):
    fit, new = call(lm, case), datasets.load(case["set"]).iloc[[1, 29]]
    same(fit.predict(new, interval="confidence", level=0.9), case["confidence"])
    same(fit.predict(new, interval="prediction", level=0.9, weights=2), case["prediction"])


@cases("lm")
def test_the_sequential_anova(case):
    table = anova(call(lm, case))
    assert list(table.index) == case["terms"]
    same(table, case["anova"])


def test_the_anova_of_nested_fits(wages):
    formulas = "wage ~ educ", "wage ~ educ + sector", "wage ~ educ * sex + sector"
    same(anova(*(lm(formula, wages) for formula in formulas)), R["nested"])


@cases("vif")
def test_vif_is_that_of_car(case):
    for table in (call(vif, case), vif(call(lm, case))):
        assert list(table.index) == case["terms"]
        same(table, case["values"])


@cases("subsets")
def test_subsets_are_those_of_leaps(case):
    fit = call(best_subset, case, "method", "force_in")
    sizes = [len(columns) for columns in case["columns"]]
    assert [set(fit.at(size).selected) for size in sizes] == list(map(set, case["columns"]))
    same(fit.criteria.loc[sizes, ["rss", "rsquared", "adjr2", "cp"]], case["criteria"])
    same(fit.at(sizes[3]).params[list(case["fourth"])], list(case["fourth"].values()))


@cases("step")
def test_step_makes_the_moves_of_r(case):
    fit = call(step, case, "direction", "scope", "criterion")
    assert fit.steps.step.tolist() == case["moves"]
    same(fit.steps.iloc[:, 1:], case["table"], atol=1e-9)
    assert list(fit.params.index) == list(case["params"])
    same(fit.params, list(case["params"].values()))


def exact_coefficients(x, y):
    """The normal equations, solved in rational numbers."""
    both = np.vectorize(Fraction)(np.column_stack([x, y]))
    system = both[:, :-1].T @ both
    for j in range(len(system)):
        pivot = system[j] / system[j, j]
        system = system - np.outer(system[:, j], pivot)
        system[j] = pivot
    return system[:, -1].astype(float)


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="no extended precision")
@cases("hard")
def test_ill_conditioned_problems_keep_as_many_digits_as_in_r(case):
    formula, data = case["formula"], case["data"]
    truth = exact_coefficients(model_matrix(formula, data), data[formula.split()[0]])

    def digits(values):
        return -math.log10(np.abs(np.asarray(values) / truth - 1).max() + 1e-17)

    assert digits(lm(formula, data).params) >= digits(case["coef"])


@pytest.mark.parametrize("extra", ["", " - 1"])
def test_those_digits_survive_weights_and_a_missing_intercept(extra):
    formula, data = R["hard"][0]["formula"] + extra, R["hard"][0]["data"]
    roots = 2.0 ** (np.arange(16) % 3)
    x, y = model_matrix(formula, data) * roots[:, None], data["Employed"] * roots
    fit = lm(formula, data, weights=roots**2)
    np.testing.assert_allclose(fit.params, exact_coefficients(x, y), rtol=1e-10)
