"""Matrices are taken without a copy, and sparse ones stay sparse."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from penreg import DataError
from penreg.formula import ArrayInput, FormulaInput, new_rows

Y = np.arange(6.0)


@pytest.fixture
def x():
    return np.random.default_rng(1).integers(3, size=(6, 4)).astype(float)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("wrap", [np.asarray, lambda x: pd.DataFrame(x, copy=False)])
def test_a_float_matrix_is_not_copied(x, order, wrap):
    x = np.array(x, order=order)
    design = ArrayInput(Y, wrap(x), weights=Y + 1).design()
    assert np.shares_memory(design.rows.x, x)
    assert x.flags.writeable
    assert design.spec.names == ("x1", "x2", "x3", "x4")


def test_an_edit_to_the_shared_matrix_is_noticed(x):
    design = ArrayInput(Y, x).design()
    assert design.verified() is design.rows
    x[2, 1] += 1e-6
    with pytest.raises(DataError, match="edited since the fit"):
        design.verified()


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.int8,
        np.float32,
        np.object_,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: pd.DataFrame(x).convert_dtypes(),
        lambda x: pl.DataFrame(x, orient="row"),
    ],
)
def test_other_matrices_become_contiguous_floats(x, convert):
    found = ArrayInput(Y, convert(x)).design().rows.x
    assert found.dtype == float
    assert found.flags.forc
    assert_array_equal(found, x)


@pytest.mark.parametrize("endog", [Y[:, None], pd.DataFrame({"y": Y}), Y.tolist()])
def test_the_response_may_be_any_single_column(x, endog):
    assert_array_equal(ArrayInput(endog, x).design().rows.y, Y)


def test_several_responses_and_text_columns_are_refused(x):
    with pytest.raises(DataError, match="has 2 columns"):
        ArrayInput(x[:, :2], x).design()
    with pytest.raises(DataError, match=r"'g' of exog holds text.*formula"):
        ArrayInput(Y, pd.DataFrame({"g": list("ababab")})).design()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_nan_drops_its_row_and_infinity_is_refused(x, store):
    x[1, 2] = np.nan
    design = ArrayInput(Y, store(x)).design(sparse=True)
    assert design.kept.tolist() == [0, 2, 3, 4, 5]
    assert design.tally.missing == (("x3", 1),)
    assert new_rows(design.spec, store(x)).complete.tolist() == [True, False, *[True] * 4]
    x[4, 0] = -np.inf
    with pytest.raises(DataError, match="x1 is infinite in 1 row, first in row 4"):
        ArrayInput(Y, store(x)).design(sparse=True)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_sparse_format_stays_sparse(x, layout, kind):
    found = ArrayInput(Y, getattr(sparse, f"{layout}_{kind}")(x)).design(sparse=True).rows.x
    assert found.format == "csc"
    assert_array_equal(found.toarray(), x)


@pytest.mark.parametrize("dtype", [np.int8, float])
def test_untidy_sparse_entries_are_tidied_in_a_copy(dtype):
    x = sparse.csc_array((np.array([100, 1, 100, 0], dtype), [5, 0, 5, 2], [0, 3, 3, 4]), (6, 3))
    x.indices, x.indptr = x.indices.astype(np.int64), x.indptr.astype(np.int64)
    found = ArrayInput(Y, x).design(sparse=True).rows.x
    assert (found.data.tolist(), found.indices.tolist()) == ([1, 200], [0, 5])
    assert found.indices.dtype == found.indptr.dtype == np.int32
    assert (x.data.tolist(), x.indices.tolist()) == ([100, 1, 100, 0], [5, 0, 5, 2])


def test_a_fit_that_needs_a_dense_matrix_says_so(x):
    with pytest.raises(DataError, match="toarray"):
        ArrayInput(Y, sparse.csr_array(x)).design()


def test_a_factor_with_thousands_of_levels_is_built_sparse_unasked():
    shop = np.arange(10_000) % 5_000
    frame = pd.DataFrame({"y": shop % 7, "x": shop + 1.0, "shop": pd.Categorical(shop)})
    design = FormulaInput("y ~ x + shop", frame).design(sparse=True)
    assert design.rows.x.shape == (10_000, 5_000)
    assert design.rows.x.nnz == 19_998
    assert (new_rows(design.spec, frame[3:6]).x != design.rows.x[3:6]).nnz == 0
    assert isinstance(
        FormulaInput("y ~ x + shop", frame[:50]).design(sparse=True).rows.x, np.ndarray
    )
