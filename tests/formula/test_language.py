"""What a formula may say, what it may not, and how large it may get."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from penreg import DataError, FormulaError, PenregError, PenregWarning
from penreg.formula import FormulaInput, formula_terms, matrix, model_matrix, new_rows
from penreg.formula.functions import FUNCTIONS

WIDE = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 200))).add_prefix("v")


@pytest.mark.parametrize(
    ("theirs", "rs"),
    [
        ("C(k)", "factor(k)"),
        ("C(g, Sum)", "C(factor(g), contr.sum)"),
        ("C(g, Treatment(reference='b'))", "relevel(factor(g), 'b')"),
        ("np.log(x) + np.sqrt(k)", "log(x) + sqrt(k)"),
        ("I(k**2) + (x + g)**2", "I(k^2) + (x + g)^2"),
        ("Q('x') + np.log(Q('k'))", "x + log(k)"),
        ("I(flag == True)", "flag"),
    ],
)
def test_statsmodels_spellings_mean_what_rs_do(data, theirs, rs):
    assert_array_equal(model_matrix(f"y ~ {theirs}", data), model_matrix(f"y ~ {rs}", data))


def test_line_breaks_and_comments_are_space(data):
    assert formula_terms("y ~\n  x +  # size\n  g\n", data).formula == "y ~ x + g"


@pytest.mark.parametrize("power", ["x^2", "x**2"])
def test_a_bare_power_means_the_variable_and_warns(data, power):
    with pytest.warns(PenregWarning, match=r"I\(x\^2\)"):
        assert list(model_matrix(f"y ~ {power}", data)) == ["(Intercept)", "x"]


def test_a_random_effect_is_not_taken_for_one_silently(data):
    with pytest.warns(PenregWarning, match="no random"):
        model_matrix("y ~ x + (1 | k)", data)


def test_a_syntax_error_points_at_its_place(data):
    with pytest.raises(FormulaError, match="character 9") as caught:
        model_matrix("y ~ x + * g", data)
    assert str(caught.value).splitlines()[1:] == ["    y ~ x + * g", "            ^"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y + x", "needs a ~"),
        ("y = x", "Write ~"),
        ("y ~ log(x", "ends too soon"),
        ("y ~ data$x", "Name the column alone"),
        ("y ~ x[1]", "cannot index"),
        ("y ~ x − 1", "plain hyphen"),
        ("y ~ I(x > 1 and flag)", "as &"),
        ("y ~ 2 * x", r"I\(2 \* x\)"),
        ("y ~ X", "Did you mean 'x'"),
        ("y ~ sqr(x)", "Did you mean 'sqrt'"),
        ("y ~ poly(x, dgree = 2)", "no argument dgree"),
        ("y ~ I(g == c('a', 'b'))", "%in%"),
        ("y ~ log(g)", "numbers are needed"),
        ("y ~ mean(x)", "a value for each of the 30 rows"),
    ],
)
def test_a_slip_gets_advice(data, formula, message):
    with pytest.raises(PenregError, match=message):
        model_matrix(formula, data)


def test_swapped_arguments_are_named(data):
    with pytest.raises(FormulaError, match="comes first"):
        model_matrix(data, "y ~ x")


@pytest.mark.parametrize(
    "term", ["__import__('os')", "x.mean()", "log(x).real", "np.load('x')", "eval('1')", "os.sep"]
)
def test_python_is_refused(data, term):
    with pytest.raises(FormulaError):
        model_matrix(f"y ~ {term}", data)


def test_the_callers_variables_come_only_through_env(data):
    degree = 3
    with pytest.raises(FormulaError, match="env="):
        model_matrix("y ~ poly(x, degree)", data)
    x = model_matrix("y ~ poly(x, degree)", data, env={"degree": degree})
    assert_array_equal(x, model_matrix("y ~ poly(x, 3)", data))


def test_a_column_wins_over_env_and_env_can_supply_a_column(data):
    x = model_matrix("~ 0 + x + z", data, env={"x": 1, "z": data.k[::-1]})
    assert_array_equal(x, data[["x", "k"]])


def test_a_constant_from_env_is_frozen(data):
    knots = [30.0, 60.0]
    design = FormulaInput("y ~ ns(x, knots = at)", data, env={"at": knots}).design()
    knots[0] = 10.0
    assert_array_equal(new_rows(design.spec, data).x, design.rows.x)


def test_a_users_function_gets_arrays_and_keywords(data):
    env = {"hinge": lambda x, at: np.maximum(x - at, 0)}
    design = FormulaInput("y ~ hinge(x, at = median(x))", data, env=env).design()
    expected = np.maximum(data.x - data.x.median(), 0)
    assert_allclose(new_rows(design.spec, data[:3]).x[:, 0], expected[:3])


def test_a_users_function_cannot_edit_the_data(data):
    before = data.copy()
    model_matrix("y ~ f(x)", data, env={"f": lambda x: np.negative(x, out=x)})
    pd.testing.assert_frame_equal(data, before)


def test_a_users_function_that_looks_at_other_rows_fits_but_cannot_predict(data):
    design = FormulaInput("y ~ f(x)", data, env={"f": lambda x: x - x.mean()}).design()
    with pytest.raises(DataError, match="depends on the other rows"):
        new_rows(design.spec, data)


@pytest.mark.parametrize("name", ["my var", "my-var"])
def test_a_name_that_needs_backticks_is_shown_with_them(data, name):
    with pytest.raises(FormulaError, match=f"`{name}`"):
        model_matrix(f"y ~ {name}", data.rename(columns={"x": name}))


def test_five_thousand_terms_can_be_written_out():
    values = np.random.default_rng(1).normal(size=(3, 5_000))
    frame = pd.DataFrame(values).add_prefix("column_")
    assert_array_equal(model_matrix("~ 0 + " + " + ".join(frame), frame), values)


@pytest.mark.parametrize(
    ("right", "message"),
    [
        (".^10", "23,683,917,463,480,695 terms; the limit is 200,000"),
        (". * . * .", "steps; the limit"),
        ("(" * 10_000 + "v1" + ")" * 10_000, "limit of 100 levels"),
        ("-" * 10_000 + "v1", "limit of 100 levels"),
        ("I(" + "v1^" * 10_000 + "2)", "limit of 100 levels"),
        ("v1+" * 100_000, "characters; the limit is 250,000"),
        (":".join(f"factor(v{j})" for j in range(10)), "columns; the limit is 1,000,000"),
        ("interaction(v1, v2, v3, v4, v5)", "3,200,000 levels; the limit"),
        ("poly(v1, 1e9)", "from 1 to 50"),
        ("ns(v1, 1e9)", "from 1 to 2,000"),
        ("I(v1 %in% 1:1e12)", "within 1,000,000 steps"),
    ],
    ids=lambda text: text[:20],
)
def test_the_absurd_is_refused_before_allocating(right, message):
    tracemalloc.start()
    try:
        with pytest.raises(PenregError, match=message):
            model_matrix(f"~ {right}", WIDE)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_a_matrix_larger_than_memory_is_refused_with_both_sizes(monkeypatch):
    monkeypatch.setattr(matrix, "memory_limit", lambda: 1e9)
    with pytest.raises(DataError, match=r"take 4\.0 GB; .* 1\.0 GB\. .* factor\(a\)"):
        model_matrix("~ factor(a)", {"a": np.arange(100_000) % 5_000})


def test_the_manual_lists_every_function():
    page = (Path(__file__).parents[2] / "docs" / "formulas.md").read_text(encoding="utf-8")
    ours = {name for name in FUNCTIONS if not name.startswith("np.")}
    assert ours <= set(re.findall(r"[`\s]([\w.]+)[`(]", page))
