"""Summaries, notes and plots."""

import csv
import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from penreg import Lasso, PenregError, PenregWarning, Ridge, elastic_net, lasso, ridge
from penreg.models.penalized import problem

FORMULA = "wage ~ age*educ*sex"


def rows(summary):
    return {row[0]: row[1:] for row in csv.reader(io.StringIO(summary.as_csv())) if row}


def noted(fit, words):
    return any(words in note for note in fit.notes)


def test_the_summary_has_both_choices_and_their_coefficients(cps):
    cps.loc[:2, "age"] = np.nan
    fit = lasso(FORMULA, cps)
    table, best = rows(fit.summary()), fit.at("min")
    assert (table["Rows used"], table["Rows dropped"]) == (["531"], ["3"])
    expected = [best.lam, *fit.cv.loc[best.lam], (best.params[1:] != 0).sum(), best.rsquared]
    assert list(map(float, table["min"])) == expected
    assert list(map(float, table["educ"])) == [best.params["educ"], fit.params["educ"]]
    lines = [line.split() for line in str(fit.summary()).splitlines()]
    assert ["age", ".", "."] in lines
    assert noted(fit, "age: 3")


def test_another_lambda_is_shown_beside_the_choices(cps):
    moved = lasso(FORMULA, cps).at(0.5)
    table = rows(moved.summary())
    assert table["chosen"][:3] == ["0.5", "", ""]
    assert float(table["educ"][2]) == moved.params["educ"]


def test_mixes_and_gammas_are_shown(hitters):
    fit = elastic_net("Salary ~ .", hitters, l1_ratio=[0.5, 1], relax=True)
    table = rows(fit.summary())
    assert float(table[f"{fit.l1_ratio:g} (best)"][1]) == fit.mixes["mean"].min()
    assert float(table["1se"][1]) == fit.gamma
    assert len(fit.plot().lines) == 5 + 2


@pytest.mark.parametrize("model", [Lasso, Ridge])
def test_the_summary_stays_short_with_20000_columns(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 20_000))
    fit = model(5 * x[:, 777] + rng.normal(size=30), x, n_lambda=5).fit(cv=3)
    lines = str(fit.summary()).splitlines()
    assert len(lines) < 75
    assert max(map(len, lines)) <= 78
    assert "x778" in rows(fit.summary())
    assert "x20000" in rows(fit.summary(max_rows=None))


def test_a_path_without_a_choice_is_summarised_too(cps):
    fit = ridge(FORMULA, cps, cv=None)
    assert float(rows(fit.summary())["100"][0]) == fit.path.index[-1]
    assert repr(fit).startswith("<ridge wage ~ age * educ * sex: 100 lambdas from ")


def test_a_constant_column_is_named_and_gets_zero(cps):
    cps["tenth"], weights = 0.1, 1 + np.arange(len(cps)) / 7
    fit = ridge("wage ~ educ + tenth", cps, weights=weights)
    assert (fit.path["tenth"] == 0).all()
    assert noted(fit, "tenth is constant")


def test_nothing_but_constant_columns_gives_the_mean(cps):
    fit = lasso("wage ~ one + two", cps.assign(one=1, two=2))
    assert_allclose(fit.params, [cps["wage"].mean(), 0, 0])
    assert "one, two" in str(fit.summary())


def test_a_choice_at_either_end_of_the_grid_is_noted(hitters):
    assert noted(ridge("Salary ~ .", hitters), "last lambda tried")
    assert noted(ridge("Salary ~ Hits + NewLeague", hitters, lam=[1e-3, 30]), "largest lambda")
    x = np.arange(30.0)
    assert noted(Ridge(np.abs(x - 14), x).fit(cv=x > 14), "largest lambda")
    assert not noted(lasso("Salary ~ .", hitters, lam=[200, 0]), "lambda tried")


def test_a_choice_that_selects_nothing_works_and_is_noted(xy):
    y = np.random.default_rng(1).normal(size=90)
    fit = Lasso(y, xy[0]).fit()
    assert noted(fit, "selects no predictor")
    assert_allclose(fit.predict(xy[0][:2]), y.mean())
    assert fit.plot("coef").texts[0].get_text() == "Every slope is zero"


def test_an_early_end_is_explained(cps):
    assert noted(lasso(FORMULA, cps), "after 81 lambdas, because the fit had stopped improving")


def test_a_solver_that_falls_short_warns_and_is_noted(cps, monkeypatch):
    solve = problem.solve_path

    def short(*arguments):
        path = solve(*arguments)
        return replace(path, unsolved=(path.tuning[-1],))

    monkeypatch.setattr(problem, "solve_path", short)
    with pytest.warns(PenregWarning, match="fell short") as caught:
        fit = lasso(FORMULA, cps, lam=[1, 0.5])
    assert [str(each.message) for each in caught] == fit.notes[-2:]
    assert noted(fit, "at lambda 0.5")
    assert noted(fit, "in some folds")
    with pytest.warns(PenregWarning, match="at lambda 0.7"):
        fit.at(0.7)


def test_the_validation_plot_marks_both_choices_and_counts_on_top(cps):
    fit = lasso(FORMULA, cps)
    ax = fit.plot()
    assert_allclose(ax.lines[0].get_data(), [np.log(fit.cv.index), fit.cv["mean"]])
    marks = [line.get_xdata()[0] for line in ax.lines[-2:]]
    assert_allclose(marks, np.log([fit.lambda_min, fit.lambda_1se]))
    assert ax.child_axes[0].get_xticklabels()[0].get_text() == "0"


@pytest.mark.parametrize("standardize", [False, True])
def test_traces_can_be_drawn_against_three_axes(standardize, cps):
    fit = lasso("wage ~ educ + age", cps, cv=None)
    slopes = fit.path.iloc[:, 1:] * (cps[["educ", "age"]].std(ddof=0) if standardize else 1)
    places = np.log(slopes.index), slopes.abs().sum(axis=1), fit.criteria["rsquared"]
    for xvar, x in zip(("lambda", "norm", "dev"), places, strict=True):
        ax = fit.plot(xvar=xvar, standardize=standardize)
        assert_allclose(ax.lines[1].get_data(), [x, slopes["educ"]])
        assert {text.get_text() for text in ax.texts} == {"educ", "age"}


@pytest.mark.parametrize("kind", ["cv", "path", "coef"])
@pytest.mark.parametrize(
    ("response", "family"), [("union", "binomial"), ("exper", "poisson"), ("sector", "multinomial")]
)
def test_every_family_has_every_plot(kind, response, family, cps):
    fit = lasso(f"{response} ~ wage + educ", cps, family=family, lam=[0.1, 0.01, 0], cv=3)
    ax = fit.at("min").plot(kind, standardize=True)
    assert len(ax.lines) + len(ax.patches) > 2
    assert np.isfinite(ax.dataLim.bounds).all()


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({}, "trace", "kind must be one of"),
        ({}, "roc", "binomial"),
        ({"cv": None}, "cv", "needs validation"),
        ({"cv": None}, "coef", r"at\(\)"),
        ({"lam": 0}, "path", "no logarithm"),
    ],
)
def test_a_plot_that_a_fit_lacks_is_refused(options, kind, message, cps):
    with pytest.raises(PenregError, match=message):
        lasso(FORMULA, cps, **options).plot(kind)


def test_odd_names_stay_text_in_plots(cps):
    names = ["<script>", r"a_b%$\x$", "=1+1"]
    fit = Lasso(cps["wage"], cps[["educ", "age", "exper"]].set_axis(names, axis=1)).fit()
    fit.plot("path").figure.canvas.draw()
    ax = fit.at("min").plot("coef")
    ax.figure.canvas.draw()
    assert r"a_b%\$\x\$" in [label.get_text() for label in ax.get_yticklabels()]


def test_the_command_prints_the_summary_without_loading_heavy_packages(cps):
    heavy = {"matplotlib", "statsmodels", "scipy.stats", "scipy.sparse", "sklearn", "dask", "tqdm"}
    script = (
        # An older scipy.linalg loads scipy.sparse itself.
        f"import runpy, sys, scipy.linalg; unloaded = {heavy} - set(sys.modules); "
        "runpy.run_module('penreg', run_name='__main__'); print(unloaded & set(sys.modules))"
    )
    command = [sys.executable, "-X", "utf8", "-c", script]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout == f"{lasso(FORMULA, cps).summary()}\nset()\n"
