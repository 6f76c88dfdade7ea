"""Levels and the state of functions come from all partitions."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_series_equal

import penreg
from penreg.cluster.learners import learns
from penreg.formula.functions import FUNCTIONS

ENV = {
    "knots": [-1.0, 0.0, 1.0],
    "wanted": ["a", "d"],
    "cube": np.vectorize(lambda v: v**3),
    "less": lambda a, b: a - b,
    "unpicklable": (k for k in range(3)),
}

TERMS = """
g * size + flag
factor(k) + as.factor(flag)
ordered(k) + droplevels(size)
relevel(factor(g), "d") + C(k, contr.sum) + C(size, sum)
factor(k, labels = "L") + addNA(g)
interaction(g, flag, drop = TRUE)
as.numeric(factor(g)) + as.numeric(size)
as.character(k) + ifelse(x > 2, "high", "low")
factor(g, levels = rev(sort(unique(g)))) + factor(size, levels = rev(levels(size)))
scale(x) + scale(z, center = FALSE) + scale(k, scale = FALSE)
scale(cbind(x, z), center = c(1, 2)) + scale(k, 2, 3)
poly(x, 12) + poly(k, 4) + poly(z, 3, raw = TRUE)
poly(x, z, degree = 3)
poly(scale(log(z)), 2) + cut(scale(x), 3)
cut(z, c(0, 1, 3, Inf)) + I(k >= mean(k)) + I((x - min(x)) / (max(x, k) - np.min(x)))
I((z - mean(z, na.rm = TRUE)) / sd(z, na.rm = TRUE)) + I(x / var(x)) + I(k / sum(k, 10))
I(x * length(z)) + I(k - mean(range(x))) + I(w - mean(cbind(x, k)))
ns(x, knots = knots) + bs(z, knots = 2, degree = 2) + bs(k)
ns(x, knots = 0, Boundary.knots = c(-1, 1))
cube(x) + less(k, mean(k)) + I(g %in% wanted) + offset(scale(w))
"""


@pytest.mark.parametrize("terms", TERMS.strip().splitlines())
def test_terms_are_learned_as_in_memory(gappy, spread, terms):
    ours, theirs = (penreg.lm(f"y ~ {terms}", d, env=ENV) for d in (spread(gappy), gappy))
    assert_series_equal(ours.params, theirs.params, rtol=1e-8)
    assert ours.notes == theirs.notes
    new = gappy.iloc[::7]
    assert_series_equal(ours.predict(new), theirs.predict(new), rtol=1e-8)


def test_every_function_with_state_is_provided_for():
    assert all(learns(function) for function in FUNCTIONS.values() if function.apply)


def test_weights_and_subset_learn_from_all_rows_but_leave_nothing_in_the_model(data, spread):
    options = {"weights": "z / max(z)", "subset": "x > mean(x) | g %in% wanted", "env": ENV}
    ours, theirs = (penreg.lm("y ~ x", d, **options) for d in (spread(data), data))
    assert_series_equal(ours.params, theirs.params, rtol=1e-8)
    assert ours.training.spec.learned == ()
    assert ours.training.spec.columns == theirs.training.spec.columns


def test_a_level_that_only_dropped_rows_have_gets_no_column(data, spread):
    data.loc[data.g == "a", "x"] = np.nan
    fit = penreg.lm("y ~ x + g", spread(data))
    assert list(fit.params.index) == ["(Intercept)", "x", "gC", "gd"]


def test_categories_that_each_partition_found_for_itself_are_joined(data, spread):
    ours = penreg.lm("y ~ g + k", spread(data).astype({"g": "category", "k": "category"}))
    theirs = penreg.lm("y ~ g + k", data.astype({"g": "category", "k": "category"}))
    assert_series_equal(ours.params, theirs.params, rtol=1e-8)


def test_files_give_what_they_give_pandas(gappy, spread, tmp_path):
    gappy["when"] = pd.Timestamp("2020-01-01")
    spread(gappy).to_parquet(tmp_path / "parquet")
    gappy.to_csv(tmp_path / "rows.csv", index=False)
    pairs = [
        (dd.read_parquet(tmp_path / "parquet"), gappy),
        (dd.read_parquet(tmp_path / "parquet", dtype_backend="pyarrow"), gappy),
        (dd.read_csv(tmp_path / "rows.csv", blocksize=9_000), pd.read_csv(tmp_path / "rows.csv")),
    ]
    for stored, rows in pairs:
        ours, theirs = (penreg.lm("y ~ . - when", d) for d in (stored, rows))
        assert_series_equal(ours.params, theirs.params, rtol=1e-8)


def test_a_column_of_objects_takes_its_kind_from_the_partitions_that_have_values(data, glued):
    data = data.astype({"flag": object, "z": object})
    data.iloc[:100, data.columns.get_loc("flag")] = None
    ours, theirs = (penreg.lm("y ~ flag + z", d) for d in (glued(data[:100], data[100:]), data))
    assert_series_equal(ours.params, theirs.params, rtol=1e-8)


@pytest.mark.parametrize(
    ("terms", "passes"),
    [
        ("x * flag + log(z)", 1),
        ("x + g + size", 2),
        ("scale(x) + poly(z, 2) + I((k - mean(k)) / sd(k))", 2),
        ("scale(x) + g", 3),
    ],
)
def test_the_rows_are_read_as_seldom_as_the_formula_allows(counted, terms, passes):
    frame, reads = counted
    penreg.lasso(f"y ~ {terms}", frame, cv="fold")
    assert len(reads) == 3 * passes
