import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from penreg import FormulaError, PenregError, datasets, pca

shapes = pytest.mark.parametrize("shape", [(30, 7), (9, 25), (8, 8)], ids=str)


def matrix(n, p):
    return np.random.default_rng(n).normal(size=(n, p)) * np.arange(1, p + 1) + 10


@shapes
def test_an_approximation_is_the_truncated_svd(shape):
    x = matrix(*shape)
    u, d, vt = np.linalg.svd(x, full_matrices=False)
    fit = pca(x, center=False)
    assert_allclose(fit.singular_values, d)
    for k in 0, 1, 3:
        assert_allclose(fit.approximate(k), u[:, :k] * d[:k] @ vt[:k], atol=1e-10)


@shapes
@pytest.mark.parametrize("scale", [False, True])
def test_all_the_components_give_back_the_data_in_its_units(shape, scale):
    x = matrix(*shape)
    x[:, 2] = 0.1
    fit = pca(x, scale=scale)
    assert_allclose(fit.approximate(fit.rank), x, atol=1e-9)
    assert "Constant" in fit.notes[0]


@shapes
def test_the_largest_loading_is_positive_in_any_row_order(shape):
    x = matrix(*shape)
    loadings = pca(x).loadings
    assert (loadings.max() > -loadings.min()).all()
    assert_allclose(pca(-x[::-1]).loadings, loadings, atol=1e-9)


def test_of_equal_loadings_the_first_is_positive():
    assert (pca(matrix(20, 2), scale=True).loadings.iloc[0] > 0).all()


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)], ids=str)
@pytest.mark.parametrize("rank", [1, 4])
def test_the_rank_of_a_product_is_its_inner_size(shape, rank):
    x = matrix(shape[0], rank) @ matrix(shape[1], rank).T
    fit = pca(x, center=False)
    assert fit.rank == fit.ncomp == np.count_nonzero(fit.singular_values) == rank
    assert_allclose(fit.approximate(rank + 2), x)
    with pytest.raises(PenregError, match=f"rank of the columns, {rank}"):
        pca(x, center=False, ncomp=rank + 1)


@pytest.mark.parametrize("shape", [(50, 6), (6, 50)], ids=str)
def test_small_singular_values_keep_their_digits(shape):
    left, right = (np.linalg.qr(matrix(size, 6))[0] for size in shape)
    values = np.logspace(0, -10, 6)
    assert_allclose(pca(left * values @ right.T, center=False).singular_values, values, rtol=1e-5)


@shapes
def test_whole_weights_turn_the_axes_as_repeated_rows_do(shape):
    x, times = matrix(*shape), np.arange(shape[0]) % 3 + 1
    weighted, repeated = pca(x, weights=times, ncomp=3), pca(x.repeat(times, axis=0), ncomp=3)
    assert_allclose(weighted.loadings, repeated.loadings, atol=1e-9)
    assert_allclose(weighted.importance[1:], repeated.importance[1:])


def test_a_formula_drops_incomplete_rows_and_transform_keeps_their_place():
    hitters = datasets.load("Hitters")
    fit = pca("~ log(Salary) + Hits + League", hitters, scale=True)
    assert "59" in fit.summary().as_text()
    pd.testing.assert_frame_equal(fit.transform(hitters).dropna(), fit.scores)
    assert_allclose(fit.scores.std(), fit.sdev)


def test_a_response_is_refused():
    with pytest.raises(FormulaError, match="no response"):
        pca("sat ~ frac", datasets.load("SAT"))


def test_the_scree_plot_and_the_biplot_draw_the_fit():
    fit = pca("~ expend + ratio + salary + frac", datasets.load("SAT"), scale=True)
    assert_allclose([bar.get_height() / 100 for bar in fit.plot().patches], fit.importance.iloc[1])
    ax = fit.plot("biplot")
    assert_allclose(ax.lines[-1].get_xydata(), fit.scores[["PC1", "PC2"]])
    assert {text.get_text().strip() for text in ax.texts} >= set(fit.loadings.index)
