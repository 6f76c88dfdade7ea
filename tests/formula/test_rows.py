"""Weights, offsets and subsets, for formulas and for arrays alike."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from penreg import DataError, PenregError
from penreg.formula import ArrayInput, FormulaInput
from penreg.formula.from_formula import assemble

COUNTS = np.arange(1.0, 31)


@pytest.fixture(params=["formula", "arrays"])
def source(request):
    if request.param == "formula":
        return lambda data, **options: FormulaInput("y ~ x + k", data, **options)
    return lambda data, **options: ArrayInput(data.y, data[["x", "k"]], **options)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (COUNTS - 2, "must not be negative, but row 0 has -1"),
        (np.r_[COUNTS[1:], np.inf], "weights is infinite in 1 row, first in row 29"),
        (0 * COUNTS, "All the weights are zero"),
        (COUNTS[1:], "29 entries, but there are 30 rows"),
        (2.0, "one entry for each row"),
        (["a"] * 30, "numbers are needed"),
    ],
)
def test_bad_weights_are_refused(source, data, weights, message):
    with pytest.raises(DataError, match=message):
        source(data, weights=weights).design()


def test_rows_of_weight_zero_are_dropped_with_their_levels(data):
    weights = COUNTS * (data.g != "a")
    design = FormulaInput("y ~ g", data, weights=weights).design()
    assert design.spec.names == ("gc",)
    assert_array_equal(design.rows.weights, weights[weights > 0])
    assert design.notes == ("Dropped 10 rows of weight zero.",)


def test_a_series_in_another_order_is_aligned_by_index(source, data):
    backwards = pd.Series(COUNTS)[::-1]
    given = source(data, weights=backwards, offset=backwards, subset=backwards > 5)
    design = given.design()
    for found in (design.rows.weights, design.rows.offset, given.per_row(backwards, "cv", design)):
        assert_array_equal(found, COUNTS[5:])


def test_a_response_series_is_aligned_with_a_frame(data):
    assert_array_equal(ArrayInput(data.y[::-1], data[["x"]]).design().rows.y, data.y)


@pytest.mark.parametrize("argument", ["weights", "offset"])
@pytest.mark.parametrize(
    ("index", "message"), [(np.arange(30) // 2, "ambiguous"), (np.arange(1, 31), "lacks 1 of")]
)
def test_a_series_that_cannot_be_aligned_is_refused(source, data, argument, index, message):
    with pytest.raises(DataError, match=message):
        source(data.set_axis(index), **{argument: pd.Series(COUNTS)}).design()


def test_dot_leaves_out_the_weights_the_offset_and_the_folds(data):
    design = FormulaInput("y ~ .", data, weights="x", offset="k").design(reserved=["g"])
    assert design.spec.names == ("flagTRUE",)


def test_weights_and_offset_can_be_expressions_and_offsets_add(data):
    rows = FormulaInput("y ~ g + offset(k)", data, weights="1/x", offset="log(x)").design().rows
    assert_array_equal(rows.weights, 1 / data.x)
    assert_array_equal(rows.offset, data.k + np.log(data.x))


def test_subset_takes_a_mask_or_positions(source, data):
    data.index += 100
    for subset in (data.flag, data.flag.tolist(), range(0, 30, 4), slice(None, None, 4)):
        design = source(data, subset=subset).design()
        assert_array_equal(design.rows.y, data.y[data.flag])
        assert design.tally.excluded == 22


def test_positions_may_repeat_as_in_a_bootstrap(source, data):
    assert_array_equal(source(data, subset=[5, 2, 5]).design().rows.y, data.y[[5, 2, 5]])


def test_subset_takes_an_r_expression_and_leaves_out_its_nas(data):
    data.loc[0, "k"] = np.nan
    design = FormulaInput("y ~ x", data, subset="k < top & g != 'a'", env={"top": 30}).design()
    assert_array_equal(design.kept, np.flatnonzero((data.k < 30) & (data.g != "a")))


def test_as_in_r_a_basis_is_learned_before_the_subset_is_taken(data):
    whole = FormulaInput("y ~ poly(x, 2)", data).design()
    part = FormulaInput("y ~ poly(x, 2)", data, subset="flag").design()
    assert_array_equal(part.rows.x, whole.rows.x[data.flag])


def test_a_fault_outside_the_subset_does_not_matter(data):
    assert FormulaInput("y ~ log(y)", data, subset="y > 0").design().tally.used == sum(data.y > 0)


@pytest.mark.parametrize(
    ("subset", "message"),
    [
        ([0, 30], "position 30"),
        ([-1], "position -1"),
        ([0, 1] * 15, "only 0 and 1"),
        ([True, False], "2 entries"),
        (["a"], "by label"),
        ("x", "must be a condition"),
        ("x < 0", "picks no rows"),
    ],
)
def test_a_bad_subset_is_refused(data, subset, message):
    with pytest.raises(PenregError, match=message):
        FormulaInput("y ~ x", data, subset=subset).design()


def test_a_spec_applied_to_pieces_of_the_data_gives_the_rows_of_the_whole(data):
    formula = "scale(y) ~ poly(x, 2) * g + I(k - mean(k)) + offset(x)"
    whole = FormulaInput(formula, data, weights="k").design()
    for rows in (slice(0, 2), slice(2, 30)):
        kept = FormulaInput(formula, data[rows], weights="k").evaluate(whole.spec)
        piece = assemble(whole.spec, kept, "numeric").rows
        for name in ("x", "y", "weights", "offset"):
            assert_array_equal(getattr(piece, name), getattr(whole.rows, name)[rows])
