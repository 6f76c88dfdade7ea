import _thread
import threading
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from penreg import BestSubset, PenregError, best_subset, lm

METHODS = ["exhaustive", "forward", "backward", "swap"]


def test_each_size_is_the_lm_of_its_columns(sat):
    fit = best_subset("sat ~ expend + ratio + salary + frac", sat, weights="math")
    for size in range(5):
        point = fit.at(size)
        plain = lm("sat ~ " + " + ".join(["1", *point.selected]), sat, weights="math")
        assert_allclose(point.params[plain.params.index], plain.params)
        assert_allclose(point.predict(sat), plain.fittedvalues)
        assert_allclose(fit.criteria.loc[size, ["aic", "bic"]], [plain.aic, plain.bic])


def test_each_criterion_makes_its_own_choice(players):
    fit = best_subset("Salary ~ .", players)
    assert list(fit.criteria.index) == list(range(20))
    assert [fit.at(name).size for name in ("bic", "cp", "aic", "adjr2")] == [6, 10, 10, 11]
    assert fit.size == 6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("extra", ["", " + I(x0^2) + I(x0 + 1e-4 * x0^3)"])
def test_validation_repeats_the_search_in_each_fold(simulate, method, extra):
    data, folds, formula = simulate(40, 6), np.arange(40) % 4, "y ~ ." + extra
    fit = best_subset(formula, data, method=method, cv=folds, max_size=5)
    errors = np.empty((4, 6))
    for k in range(4):
        inner = best_subset(formula, data[folds != k], method=method, max_size=5)
        test = data[folds == k]
        errors[k] = [np.mean((test.y - inner.at(size).predict(test)) ** 2) for size in range(6)]
    assert_allclose(fit.cv["mean"], errors.mean(axis=0))
    assert_allclose(fit.cv["se"], errors.std(axis=0, ddof=1) / 2)
    assert fit.at("1se").size <= fit.at("min").size == errors.mean(axis=0).argmin()


def test_a_column_that_is_constant_in_a_fold_does_not_stop_validation(simulate):
    data = simulate(30, 4).assign(rare=np.arange(30) == 0)
    assert np.isfinite(best_subset("y ~ .", data, cv="loo").cv).all(axis=None)


def test_force_in_counts_towards_the_size(wages):
    fit = best_subset("wage ~ educ + age + sector + sex", wages, force_in=["sector", "sexM"])
    assert list(fit.criteria.index) == [8, 9, 10]
    assert fit.at(9).selected[-1] == "sexM"
    with pytest.raises(PenregError, match="sizes are 8 to 10"):
        fit.at(1)


@pytest.mark.parametrize("method", METHODS)
def test_keep_terms_never_splits_a_factor(wages, method):
    formula = "wage ~ educ + sector + sex + age"
    fit = best_subset(formula, wages, method=method, keep_terms=True, cv=2)
    assert set(fit.which.filter(like="sector").sum(axis=1)) == {0, 7}


@pytest.mark.parametrize("method", METHODS)
def test_constant_and_dependent_columns_do_not_shift_the_coefficients(simulate, method):
    data = simulate(30, 5)
    data.insert(0, "flat", 0.1)
    data.insert(3, "total", data.x0 + data.x1)
    fit = best_subset("y ~ .", data, method=method)
    assert fit.criteria.index[-1] == 5
    assert not fit.which["flat"].any()
    for size in range(1, 6):
        plain = lm("y ~ " + " + ".join(fit.at(size).selected), data).params
        assert_allclose(fit.at(size).params[plain.index], plain)
    assert "never used: flat" in fit.notes[0]
    assert "earlier columns: total" in fit.notes[1]


@pytest.mark.parametrize(("shift", "factor"), [(1e9, 1), (0, 1e-12), (0, 1e15)])
def test_the_units_of_a_column_do_not_matter(players, shift, factor):
    wild = players.assign(Hits=players.Hits * factor + shift)
    fits = [best_subset("Salary ~ .", data, cv=3) for data in (wild, players)]
    assert fits[0].which.equals(fits[1].which)
    assert_allclose(fits[0].fittedvalues, fits[1].fittedvalues, rtol=1e-6)
    assert_allclose(fits[0].cv, fits[1].cv, rtol=1e-6)


def test_more_columns_than_rows(simulate):
    data = simulate(25, 60)
    fit = best_subset("y ~ .", data, method="forward", cv=5)
    assert fit.criteria.index[-1] == 24
    assert fit.criteria.cp.isna().all()
    assert "Cp needs the error variance" in fit.summary().as_text()
    with pytest.raises(PenregError, match="no degrees of freedom"):
        fit.at("cp")
    with pytest.raises(PenregError, match="method='forward'"):
        best_subset("y ~ .", data, method="backward")


def test_an_exact_fit_stops_at_the_columns_that_make_it(sat):
    fit = best_subset("sat ~ frac + math + ratio + verbal", sat)
    assert fit.selected == ["math", "verbal"]
    assert fit.criteria.cp.isna().all()
    assert "fits exactly" in fit.notes[0]


def test_the_limit_is_on_the_work_and_not_on_the_columns(simulate):
    data = simulate(300, 200)
    assert best_subset("y ~ .", data, max_size=3).selected == ["x0", "x1", "x2"]
    with pytest.raises(PenregError, match=r"past the limit.*max_size.*'swap'"):
        best_subset("y ~ .", data)


def test_a_choice_at_the_last_size_tried_is_noted(players):
    assert "larger max_size" in best_subset("Salary ~ .", players, max_size=3).notes[0]


def test_pure_noise_may_select_nothing(simulate):
    data = simulate(200, 4).assign(y=np.random.default_rng(6).normal(size=200))
    fit = best_subset("y ~ .", data)
    assert fit.selected == []
    assert_allclose(fit.predict(data), data.y.mean())
    assert "no predictors" in fit.summary().as_text()


def test_the_answer_does_not_depend_on_the_threads(simulate):
    data = simulate(60, 42)
    one, two = (best_subset("y ~ .", data, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.path.equals(two.path)


def test_an_interrupt_ends_a_long_search_and_its_threads(simulate):
    data = simulate(100, 80).assign(y=np.random.default_rng(1).normal(size=100))
    best_subset("y ~ .", data, max_size=2)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        best_subset("y ~ .", data)
    while any(thread.name.startswith("penreg") for thread in threading.enumerate()):
        time.sleep(0.01)
    assert best_subset("y ~ .", data, max_size=2).size <= 2


def test_the_class_takes_arrays(simulate):
    data = simulate(30, 5)
    fit = BestSubset(data.y.to_numpy(), data.iloc[:, :5].to_numpy(), intercept=False).fit(cv=3)
    assert_allclose(fit.cv, best_subset("y ~ . - 1", data, cv=3).cv)


def test_the_summary_marks_each_choice_and_lists_the_columns(players):
    lines = best_subset("Salary ~ .", players).summary().as_text().splitlines()
    rows = {line.split()[0]: line for line in reversed(lines) if line}
    assert [rows[size].count("*") for size in ("6", "7", "10", "11")] == [1, 0, 2, 1]
    assert [rows[name].count("*") for name in ("CRBI", "Years")] == [17, 2]


def test_plots(players):
    fit = best_subset("Salary ~ .", players, cv=5)
    assert "BIC: size 6" in [text.get_text() for text in fit.plot().get_legend().get_texts()]
    assert np.array_equal(fit.plot("which").images[0].get_array() > 0, fit.which)
    assert_allclose(fit.plot("cv").lines[0].get_ydata(), fit.cv["mean"])
    assert_allclose(fit.plot("cp").lines[0].get_ydata(), fit.criteria.cp)
    assert fit.plot("path").get_xlabel() == "Size"


def test_names_stay_text():
    names = ["<script>", "a_b%$x^$", "=1+1"]
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=names)
    fit = BestSubset(x.sum(axis=1) + np.cos(x.index), x).fit()
    assert "<script>" not in fit.summary().as_html()
    ax = fit.plot("which")
    ax.figure.canvas.draw()
    assert ax.get_xticklabels()[1].get_text() == r"a_b%\$x^\$"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "seqrep"}, "method must be one of"),
        ({"max_size": 0}, "at least 1"),
        ({"force_in": "rato"}, "Did you mean 'ratio'"),
        ({"force_in": 2}, "from 0 to 1"),
        ({"force_in": ["frac", "ratio"], "max_size": 1}, "more columns than max_size"),
    ],
)
def test_bad_arguments(sat, options, message):
    with pytest.raises(PenregError, match=message):
        best_subset("sat ~ frac + ratio", sat, **options)


def test_mistakes_are_told_what_to_do(sat):
    with pytest.raises(TypeError, match="'max_size'"):
        best_subset("sat ~ frac", sat, nvmax=3)
    with pytest.raises(PenregError, match="cv=10"):
        best_subset("sat ~ frac", sat).at("min")
