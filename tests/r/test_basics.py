"""The parts of penreg.r that fit nothing. Literal values are those of R 4.5.3."""

import builtins
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from penreg import PenregError, datasets, r
from penreg.r.generics import method
from penreg.r.objects import RFrame, RObject, RSeries, RSparse, as_text


@dataclass(frozen=True, repr=False)
class Toy(RObject):
    lambda_: np.ndarray
    lambda_min: float


@method(r.coef, Toy)
def toy_coef(fit, s=1):
    return fit.lambda_min * s


TOY = Toy(np.array([2, 0.5]), 0.5)


def test_a_star_import_hides_no_builtin():
    assert not set(r.__all__) & set(dir(builtins))
    assert all(callable(getattr(r, name)) for name in r.__all__)


def test_the_old_sampler_stays_in_force_until_another_is_named():
    r.set_seed(5, sample_kind="Rounding")
    r.set_seed(1)
    assert r.sample(10).tolist() == [3, 4, 5, 7, 2, 8, 9, 6, 10, 1]
    r.set_seed(1, sample_kind="default")
    assert r.sample(10).tolist() == [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]


def test_sample_draws_the_same_places_from_values_positions_and_rows():
    feet, draws = datasets.load("KidsFeet"), []
    for x in (39, range(39), feet, feet.length, list(feet.name)):
        r.set_seed(4)
        draws.append(r.sample(x, 39 / 2))
    numbers, positions, rows, lengths, names = draws
    assert len(numbers) == 19
    assert_array_equal(numbers - 1, positions)
    pd.testing.assert_frame_equal(rows, feet.iloc[positions])
    pd.testing.assert_series_equal(lengths, rows.length)
    assert list(names) == list(rows.name)


def test_a_list_of_one_number_is_not_read_as_a_count():
    assert r.sample([7]).tolist() == [7]


def test_a_vector_in_the_place_of_n_means_its_length():
    assert len(r.rnorm([5, 5, 5])) == len(r.runif(3.9)) == 3


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (lambda: r.seq(3), [1, 2, 3]),
        (lambda: r.seq(2, -1), [2, 1, 0, -1]),
        (lambda: r.seq(1, 10, 4), [1, 5, 9]),
        (lambda: r.seq(0, 0.3, 0.1), [0, 0.1, 0.2, 0.3]),
        (lambda: r.seq(2, 2, 0), [2]),
        (lambda: r.seq(5, by=2, length_out=3), [5, 7, 9]),
        (lambda: r.seq(to=5, length=2), [4, 5]),
        (lambda: r.rep([1, 2], 2, each=2), [1, 1, 2, 2, 1, 1, 2, 2]),
        (lambda: r.rep(["a", "b"], [2, 1]), ["a", "a", "b"]),
        (lambda: r.rep(0, 0), []),
        (lambda: r.complement([True, False, False], 3), [1, 2]),
        (lambda: r.complement([], 2), [0, 1]),
        (lambda: r.na_omit([1, None, np.nan, 2]), [1, 2]),
        (lambda: r.na_omit(["a", np.nan]), ["a"]),
        (lambda: r.na_omit(np.array([[1, np.nan], [2, 3]])), [[2, 3]]),
    ],
)
def test_vectors_are_built_as_in_r(values, expected):
    assert values().tolist() == expected


def test_scale_skips_missing_values_and_its_attributes_scale_new_rows():
    data = pd.DataFrame({"a": [1, 2, np.nan, 6], "b": [1, 0, 0, 1]})
    scaled = r.scale(data)
    assert_allclose(scaled, (data - data.mean()) / data.std())
    again = r.scale(data[:1], scaled.attrs["scaled:center"], scaled.attrs["scaled:scale"])
    assert_allclose(again, scaled[:1])
    assert_allclose(r.scale(data, data.mean()[::-1], data.std()[::-1]), scaled)


def test_scale_without_centring_divides_by_the_root_mean_square():
    assert_allclose(r.scale([3, 4], center=False), [0.6, 0.8])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.complement([1, 5], 5), "counts from 1"),
        (lambda: r.complement([0.5], 5), "whole"),
        (lambda: r.complement([True], 5), "n is 5"),
        (lambda: r.seq(1, 5, -1), "do not lead"),
        (lambda: r.seq(0, 1, 1e-12), "do not lead"),
        (lambda: r.seq(1, 5, 1, 5), "at most three"),
        (lambda: r.rep([1, 2, 3], [1, 2]), "1 or 3"),
        (lambda: r.scale(datasets.load("SAT")), "state"),
        (lambda: r.sample({1, 2}), "sequence"),
        (lambda: r.rbinom(3, 2, 0.5), "does not support a size"),
        (lambda: r.options(digits=0), "digits"),
        (lambda: r.options(scipen=9), "does not support the argument 'scipen'"),
        (lambda: r.summary([1]), "type list"),
        (lambda: r.coef(TOY, exact=True), r"coef\(\) .* 'exact'"),
    ],
)
def test_bad_or_unsupported_input_is_named(call, message):
    with pytest.raises(PenregError, match=message):
        call()


def test_a_misspelt_keyword_is_a_type_error_with_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean 'replace'"):
        r.sample(3, replce=True)


def test_a_result_dispatches_and_answers_to_both_spellings():
    assert r.coef(TOY, s=4) == 2
    assert TOY["lambda.min"] == TOY["lambda_min"] == TOY.lambda_min
    assert TOY["lambda"] is TOY.lambda_
    assert repr(TOY) == "$lambda\n[1] 2.0 0.5\n\n$lambda.min\n[1] 0.5"
    with pytest.raises(KeyError, match=r"Did you mean 'lambda\.min'"):
        TOY["lambda.mn"]


def test_tables_keep_rs_printout_through_arithmetic_slicing_and_pickling():
    table = RSparse({"s0": [0, 1 / 3]}, index=["a", "b"])
    assert str(pickle.loads(pickle.dumps(table * 3))).splitlines()[1:] == ["  s0", "a  .", "b  1"]
    assert str(table.s0) == "        a         b \n0.0000000 0.3333333 "
    assert str(table != 0).splitlines()[-1] == "b  TRUE"


def test_options_set_the_digits_and_the_width():
    r.options(digits=2, width=12)
    assert str(RSeries([1 / 3] * 2)) == "[1] 0.33\n[2] 0.33"


def test_an_unlabelled_matrix_prints_with_rs_brackets():
    assert as_text(np.eye(2)) == "     [,1] [,2]\n[1,]    1    0\n[2,]    0    1"


def test_a_long_printout_stops_and_says_so():
    assert str(RFrame(np.zeros((1002, 100), int))).endswith("[ omitted 3 rows ]")
