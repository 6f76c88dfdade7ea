"""Bad input gets the message that it gets in memory, or one that names the limit of Dask frames."""

import numpy as np
import pandas as pd
import pytest

import penreg
from penreg import DataError, FormulaError, PenregError


def message(call):
    with pytest.raises(PenregError) as caught:
        call()
    return type(caught.value), str(caught.value)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + sise", {}),
        ("y ~ lgo(x)", {}),
        ("~ x", {}),
        ("g ~ x", {}),
        ("one ~ x", {}),
        ("y ~ x + when", {}),
        ("y ~ x + nothing", {}),
        ("y ~ g + nothing", {}),
        ("y ~ . - when - nothing", {}),
        ("y ~ money", {}),
        ("y ~ scale(one)", {}),
        ("y ~ scale(nothing)", {}),
        ("y ~ scale(g)", {}),
        ("y ~ poly(tenths, 5)", {}),
        ("y ~ I(x - mean(gaps))", {}),
        ("y ~ relevel(factor(g), 'e')", {}),
        ("y ~ x", {"subset": "x > 99"}),
        ("y ~ x", {"subset": "x"}),
        ("y ~ x", {"weights": "0 * w"}),
        ("y ~ x", {"weights": "ww"}),
        ("y ~ x", {"cv": "flod"}),
        ("y ~ x", {"cv": "gaps"}),
        ("y ~ x", {"cv": "one"}),
        ("y ~ x", {"cv": 1}),
        ("y ~ x", {"cv": True}),
        ("y ~ x", {"seed": 0.5}),
    ],
)
def test_errors_are_those_of_a_fit_in_memory(data, spread, formula, options):
    data = data.assign(
        one=0.1,
        tenths=np.sort(data.k) / 10,
        nothing=np.nan,
        gaps=data.fold.where(data.k > 1),
        when=pd.Timestamp("2020-01-01"),
        name=[f"person {k}x" for k in range(len(data))],
        money=[f"${k % 40}" for k in range(len(data))],
    )
    data = data.drop(columns="money") if "." in formula else data
    ours, theirs = (
        message(lambda d=d: penreg.lasso(formula, d, **options)) for d in (spread(data), data)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("formula", "column", "value"),
    [("y ~ x", "x", np.inf), ("y ~ log(z)", "z", -1), ("y ~ x", "w", -1)],
)
def test_a_bad_row_is_named_with_the_first_partition_that_has_one(
    data, spread, formula, column, value
):
    data.loc[[500, 1100], column] = value
    ours = message(lambda: penreg.lm(formula, spread(data), weights="w"))
    kind, text = message(lambda: penreg.lm(formula, data.iloc[240:360], weights="w"))
    assert ours == (kind, f"{text} This is in partition 2.")


@pytest.mark.parametrize(
    "term", ["ns(x, df = 4)", "bs(x, 5)", "median(x)", "quantile(x, 0.3)", "mean(x, trim = 0.1)"]
)
def test_what_needs_quantiles_is_refused_by_name_before_any_reading(counted, term):
    frame, reads = counted
    kind, text = message(lambda: penreg.lm(f"y ~ scale(z) + I(z * {term})", frame))
    assert kind is FormulaError
    assert text.startswith(f"{term} needs quantiles")
    assert not reads


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"family": "binomial"}, "family='binomial' cannot"),
        ({"family": "poisson"}, "family='poisson' cannot"),
        ({"measure": "mae"}, "must be 'mse'"),
        ({"cv": "loo"}, "cv must be a fold count.*not 'loo'"),
        ({"cv": [1, 2] * 300}, "cv must be a fold count.*not list"),
        ({"cv": 1001}, "more than 1,000 folds"),
        ({"weights": np.ones(600)}, "weights must be a column's name or a Dask Series"),
        ({"subset": [0, 1, 2]}, "subset must be a column's name or a Dask Series"),
        ({"weights": "v", "env": {"v": np.ones(600)}}, "must be its columns"),
    ],
)
def test_what_needs_rows_in_memory_is_refused_before_any_reading(counted, options, words):
    frame, reads = counted
    with pytest.raises(PenregError, match=words):
        penreg.lasso("y ~ x", frame, **options)
    assert not reads


@pytest.mark.parametrize("function", [lambda v: v - v.mean(), np.cumsum, np.mean])
def test_a_function_that_looks_at_other_rows_is_refused_by_name(data, spread, function):
    with pytest.raises(DataError, match=r"what f\(\) gives depends on the other rows"):
        penreg.lm("y ~ I(z * f(x))", spread(data), env={"f": function})


def test_data_that_is_not_a_dask_frame_of_rows_is_refused(data, spread):
    frame = spread(data)
    with pytest.raises(DataError, match="not a Dask Series"):
        penreg.lm("y ~ 1", frame.y)
    with pytest.raises(DataError, match="no rows"):
        penreg.lm("y ~ x", frame[frame.x > 99])
    with pytest.raises(FormulaError, match="Dask collection for v"):
        penreg.lm("y ~ v", frame, env={"v": frame.x})


def test_partitions_must_agree_on_a_column(data, glued):
    first, second = data[:300], data[300:]
    mixed = glued(first.astype({"z": object}), second.assign(z=second.g.astype(object)))
    with pytest.raises(DataError, match="z holds numbers in some partitions and text in others"):
        penreg.lm("y ~ z", mixed)
    turned = second.assign(size=second["size"].cat.reorder_categories(["XL", "L", "M", "S"]))
    frame = glued(first, turned)
    with pytest.raises(DataError, match="size is ordered, but its partitions have different"):
        penreg.lm("y ~ size", frame.assign(size=frame["size"].cat.as_unknown()))


def test_summaries_that_would_grow_with_the_data_are_refused(spread):
    n = 110_000
    frame = spread(pd.DataFrame({"y": np.arange(n) % 7, "id": np.arange(n)}), 2)
    with pytest.raises(DataError, match=r"factor\(id\) has more than 100,000 different values"):
        penreg.lm("y ~ factor(id)", frame)
    with pytest.raises(DataError, match=r"3,999 columns in 10 folds would take 1\.3 GB"):
        penreg.lasso("y ~ factor(id %% 4000)", frame)
    with pytest.raises(DataError, match="more than 1,000 folds"):
        penreg.lasso("y ~ I(id %% 2)", frame, cv="id")


def test_folds_need_three_rows_each(data, spread):
    with pytest.raises(PenregError, match="three rows a fold, but there are 25 for 10"):
        penreg.lasso("y ~ x", spread(data.head(25)))


@pytest.mark.parametrize("name", ["fittedvalues", "resid", "folds"])
def test_what_needs_the_training_rows_says_so(data, spread, name):
    with pytest.raises(PenregError, match=f"{name} needs the training rows"):
        getattr(penreg.lasso("y ~ x + z", spread(data)), name)


@pytest.mark.parametrize("condition", ["flag != TRUE", "flag == 1", "flag %in% c(FALSE)"])
def test_a_logical_column_that_dask_made_text_is_not_silently_unequal(condition, data, spread):
    data["flag"] = data.flag.astype(object).where(data.k > 1)
    with pytest.raises(PenregError, match="dtype 'boolean'"):
        penreg.lm("y ~ x", spread(data), subset=condition)
    mended = penreg.lm("y ~ x", spread(data.astype({"flag": "boolean"})), subset=condition)
    pd.testing.assert_series_equal(mended.params, penreg.lm("y ~ x", data, subset=condition).params)
