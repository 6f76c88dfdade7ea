"""Every kind of table gives the same design, and a bad column gets a message that names it."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from penreg import DataError, FormulaError, PenregWarning
from penreg.formula import FormulaInput, model_matrix, new_rows

FORMULA = "y ~ x * g + I(k^2) + flag"


def as_polars(frame):
    return pl.DataFrame(frame.convert_dtypes().to_dict("list"))


KINDS = {
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow backend": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "object": lambda frame: frame.astype(object),
    "str": lambda frame: frame.astype({"g": "string[python]"}),
    "category": lambda frame: frame.astype({"g": "category"}),
    "small": lambda frame: frame.astype({"x": "float32", "k": "Int8"}),
    "decimal": lambda frame: frame.assign(x=frame.x.map(Decimal, na_action="ignore")),
    "polars": as_polars,
    "polars categorical": lambda frame: as_polars(frame).cast({"g": pl.Categorical}),
    "polars enum": lambda frame: as_polars(frame).cast({"g": pl.Enum(["a", "b", "c"])}),
    "pyarrow": lambda frame: pa.table(frame.convert_dtypes()),
    "pyarrow dictionary": lambda frame: pa.table(frame.astype({"g": "category"})),
    "dict of lists": lambda frame: frame.to_dict("list"),
    "dict of arrays": lambda frame: {name: frame[name].to_numpy() for name in frame},
    "masked arrays": lambda frame: {
        name: np.ma.array(frame[name].bfill().tolist(), mask=frame[name].isna()) for name in frame
    },
    "records": lambda frame: frame.to_dict("records"),
}


def with_gaps(data):
    return pd.DataFrame(
        {name: data[name].mask(data.index == row) for row, name in enumerate(data, start=2)}
    )


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_plain_result(data, kind, gaps):
    data = with_gaps(data) if gaps else data
    plain = FormulaInput(FORMULA, data).design()
    other = FormulaInput(FORMULA, KINDS[kind](data)).design()
    assert (other.spec.names, other.tally) == (plain.spec.names, plain.tally)
    assert_array_equal(other.rows.x, plain.rows.x)
    assert_array_equal(other.rows.y, plain.rows.y)
    expected = new_rows(plain.spec, data).x
    assert_array_equal(new_rows(plain.spec, KINDS[kind](data)).x, expected)
    assert_array_equal(new_rows(other.spec, data).x, expected)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int16", "Int64", "int64[pyarrow]"])
def test_a_wide_frame_of_any_dtype_gives_its_values(dtype):
    values = np.random.default_rng(1).integers(100, size=(6, 60))
    frame = pd.DataFrame(values).add_prefix("v").astype(dtype)
    frame["v7"] = frame.v7.mask(frame.index == 0)
    assert_array_equal(model_matrix("~ 0 + .", frame), values[1:])


def test_small_integers_do_not_overflow():
    assert (
        model_matrix("~ 0 + I(k^2) + I(k * k)", {"k": np.int8([41])}).sum().tolist() == [1681] * 2
    )


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_integers_with_nulls_are_still_named_as_integers(make):
    assert (
        list(model_matrix("~ factor(k)", make({"k": [1, None, 100_000]})))[1] == "factor(k)100000"
    )


def test_a_matrix_in_a_dict_is_one_term():
    x = np.arange(12.0).reshape(4, 3)
    design = FormulaInput("y ~ x", {"y": [1, 3, 2, 5], "x": x}).design()
    assert design.spec.names == ("x1", "x2", "x3")
    assert len(design.spec.terms) == 1
    assert_array_equal(new_rows(design.spec, {"x": x[:1]}).x, x[:1])


def test_a_categorical_keeps_its_order_and_text_sorts_as_in_r():
    text = ["Date", "apple", "cherry", "Banana"]
    frame = {"t": text, "c": pd.Categorical(text, categories=text)}
    assert list(model_matrix("~ t", frame))[1:] == ["tBanana", "tcherry", "tDate"]
    assert list(model_matrix("~ c", frame))[1:] == ["capple", "ccherry", "cBanana"]


def test_a_missing_value_anywhere_drops_its_row_once_from_everything(data):
    data = with_gaps(data).assign(w=1.0, o=0.5, fold=np.arange(30))
    data.loc[[2, 10], "w"] = data.loc[11, "o"] = np.nan
    source = FormulaInput("y ~ x + g", data, weights="w", offset="o")
    design = source.design()
    kept = np.setdiff1d(np.arange(30), [2, 3, 5, 10, 11])
    assert_array_equal(source.per_row("fold", "cv", design), kept)
    assert_array_equal(design.rows.y, data.y[kept])
    assert len(design.rows.weights) == len(design.rows.offset) == len(design.rows.x) == 25
    assert design.notes == ("Dropped 5 rows with missing values (w: 2, y: 1, x: 1, g: 1, o: 1).",)


def test_no_complete_row_is_an_error_that_names_the_column(data):
    with pytest.raises(DataError, match=r"No rows are left.*z: 30"):
        model_matrix("y ~ .", data.assign(z=np.nan))


@pytest.mark.parametrize("formula", ["y ~ x", "x ~ y", "y ~ poly(x, 2)", "y ~ k + offset(x)"])
def test_infinity_is_refused_with_column_and_row(data, formula):
    data.loc[7, "x"] = np.inf
    with pytest.raises(DataError, match="x is infinite in 1 row, first in row 'r7'"):
        FormulaInput(formula, data.rename("r{}".format)).design()


@pytest.mark.parametrize("term", ["log(z)", "sqrt(z - 1)", "I(1/(z * (z + 1)))"])
def test_nan_or_infinity_made_by_a_term_is_refused_with_the_count(term):
    with pytest.raises(DataError, match="is NaN or infinite in 2 of 4 rows") as caught:
        model_matrix(f"~ {term}", {"z": [2, -1, 0, 3, None]})
    assert term in str(caught.value)


@pytest.mark.parametrize(
    "pattern", ["1,{}0", "{},5", "${}", "{}%", "{} €", "({})", "1 {}0", "{} kg"]
)
def test_numbers_stored_as_text_are_refused_unless_declared_categories(data, pattern):
    data["z"] = data.k.map(pattern.format)
    with pytest.raises(DataError, match="z looks like numbers") as caught:
        model_matrix("y ~ z", data)
    assert repr(data.z[0]) in str(caught.value)
    assert model_matrix("y ~ factor(z)", data).shape == (30, 22)
    assert model_matrix("y ~ z", data.astype({"z": "category"})).shape == (30, 22)


@pytest.mark.parametrize("formula", ["y ~ z", "z ~ x", "y ~ log(z)"])
def test_one_mark_among_numbers_is_shown(data, formula):
    data["z"] = data.k.astype(str).mask(data.index == 9, "?")
    with pytest.raises(DataError, match=r"'\?'"):
        FormulaInput(formula, data).design()


def test_a_few_codes_stored_as_text_are_levels(data):
    assert list(model_matrix("y ~ z", data.assign(z=["1", "2"] * 15))) == ["(Intercept)", "z2"]


def test_a_column_of_names_reached_by_dot_is_refused(data):
    data["name"] = [f"person {letter}{k}" for letter in "abc" for k in range(10)]
    with pytest.raises(DataError, match=r"'\. - name'"):
        model_matrix("y ~ .", data)
    assert model_matrix("y ~ . - name", data).shape == (30, 6)


@pytest.mark.parametrize("name", ["Unnamed: 0", "rownames", "X", "index", "ID"])
def test_row_numbers_reached_by_dot_are_fitted_with_a_warning(data, name):
    data[name] = np.arange(1, 31)
    with pytest.warns(PenregWarning, match=f"{name}`? looks like row numbers"):
        assert_array_equal(model_matrix("y ~ .", data).iloc[:, -1], data[name])
    assert model_matrix(f"y ~ `{name}`", data).shape == (30, 2)


def test_levels_that_differ_by_case_or_spaces_stay_apart_with_a_warning(data):
    with pytest.warns(PenregWarning, match="' M', 'm', 'M'"):
        x = model_matrix("y ~ s", data.assign(s=["M", "m", " M"] * 10))
    assert list(x) == ["(Intercept)", "sm", "sM"]


DAYS = pd.Series(pd.date_range("2020-01-01", periods=30))


@pytest.mark.parametrize(
    "column",
    [DAYS, DAYS.dt.tz_localize("UTC"), DAYS.dt.date, DAYS.dt.to_period("D"), DAYS - DAYS[0]],
)
def test_a_date_or_duration_is_refused_with_a_conversion_that_works(data, column):
    data["when"] = column
    assert model_matrix("y ~ . - when", data).shape == (30, 6)
    with pytest.raises(DataError, match="when holds") as caught:
        model_matrix("y ~ .", data)
    exec(str(caught.value).partition("make it a number: ")[2], {"data": data, "pd": pd})
    assert set(np.diff(model_matrix("y ~ when", data)["when"])) in ({1}, {86_400})


def test_duplicate_names_matter_only_if_used(data):
    data.columns = ["y", "x", "x", "g", "flag"]
    assert model_matrix("y ~ g", data).shape == (30, 3)
    for formula in ("y ~ x", "y ~ ."):
        with pytest.raises(DataError, match="2 columns named 'x'"):
            model_matrix(formula, data)


@pytest.mark.parametrize("index", [[7] * 30, np.arange(30)[::-1], list("ab") * 15])
def test_any_index_works_by_position_and_comes_back(data, index):
    data = with_gaps(data)
    plain, x = model_matrix(FORMULA, data), model_matrix(FORMULA, data.set_axis(index))
    assert_array_equal(x, plain)
    assert_array_equal(x.index, np.array(index)[plain.index])


def test_a_name_that_is_the_index_says_so(data):
    with pytest.raises(FormulaError, match="reset_index"):
        model_matrix("y ~ g", data.set_index("g"))


def test_an_unused_level_is_dropped_and_a_single_level_is_a_constant(data):
    data["g"] = pd.Categorical(data.g, categories=["none", "a", "b", "c"])
    x = model_matrix("y ~ g + one", data.assign(one="only"))
    assert list(x) == ["(Intercept)", "gb", "gc", "oneonly"]
    assert (x.oneonly == 1).all()


def test_the_callers_data_is_neither_changed_nor_shared(data):
    data = data.assign(w=2.0, o=1.0)
    before = data.copy()
    rows = FormulaInput("y ~ x", data, weights="w", offset="o").design().rows
    for array in (rows.x, rows.y, rows.weights, rows.offset):
        array[:] = 0
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("data.csv", "read_csv"),
        (np.ones((3, 2)), "A matrix can be one term"),
        (pl.LazyFrame({"x": [1]}), "collect"),
        ({"y": [1, 2], "x": [1, 2, 3]}, "x has 3 entries, but there are 2 rows"),
        (pd.DataFrame({"y": [1, 2], "x": [[1], [2]]}), "x holds lists"),
        ({"y": [1, 2], "x": [1j, 2j]}, "real numbers"),
        (pd.DataFrame({"y": [], "x": []}), "no rows"),
    ],
)
def test_what_is_not_a_table_of_values_is_refused(given, message):
    with pytest.raises(DataError, match=message):
        model_matrix("y ~ x", given)
