import numpy as np
import pytest
from scipy import sparse

from penreg.core.moments import Moments, grouped
from penreg.core.path import Path
from penreg.core.rows import Rows


@pytest.fixture(params=["C", "F"])
def rows(request):
    rng = np.random.default_rng(1)
    x = np.asarray(rng.normal(size=(9000, 30)), order=request.param)
    x[:, 1] = 0.1
    x[:, 2] = np.round(100 * x[:, 2]) + 1e9
    return Rows(x, rng.normal(size=9000), rng.integers(0, 4, 9000) / 3, rng.normal(size=9000))


def test_moments_are_the_weighted_means_and_covariances(rows):
    both = np.column_stack([rows.x, rows.target])
    moments = Moments.of(rows)
    assert moments.count == np.count_nonzero(rows.weights)
    assert moments.mean == pytest.approx(np.average(both, axis=0, weights=rows.weights))
    expected = np.cov((both - both[0]).T, aweights=rows.weights, bias=True)
    assert moments.cross / moments.weight == pytest.approx(expected, abs=1e-8)


def test_merged_groups_equal_the_whole_and_keep_a_constant_exact(rows):
    parts = grouped(rows, [np.arange(k, 9000, 7) for k in range(7)] + [np.arange(0)])
    merged = Moments.merge(parts)
    assert merged.cross == pytest.approx(Moments.of(rows).cross, rel=1e-8, abs=1e-4)
    assert not merged.cross[1].any()
    assert merged.mean[1] == 0.1


@pytest.mark.parametrize("columns", [np.array([0, 5]), np.arange(3, 30)])
def test_moments_give_a_paths_squared_error(rows, columns):
    coefs = np.random.default_rng(2).normal(size=(len(columns), 2))
    path = Path(np.arange(2.0), np.array([0.5, -1]), columns, coefs, 30, np.zeros(2), 1.0)
    errors = rows.y[:, None] - path.link(rows.x, rows.offset)
    assert Moments.of(rows).rss(path) == pytest.approx(rows.weights @ errors**2)


@pytest.mark.parametrize("density", [0.01, 0.4])
def test_sparse_columns_have_the_moments_of_dense_ones(density):
    rng = np.random.default_rng(3)
    x = rng.standard_normal((400, 90)) * (rng.random((400, 90)) < density)
    x[:, 0], x[:, 1] = 1e9 + rng.standard_normal(400), 0.1
    y, weights = 1e6 + rng.standard_normal(400), rng.integers(0, 3, 400) * 0.7
    groups = [np.arange(k, 400, 3) for k in range(3)]
    dense = grouped(Rows(x, y, weights), groups)
    for ours, theirs in zip(
        grouped(Rows(sparse.csc_array(x), y, weights), groups), dense, strict=True
    ):
        np.testing.assert_allclose(ours.mean, theirs.mean, rtol=1e-13, atol=1e-13)
        np.testing.assert_allclose(ours.cross, theirs.cross, atol=1e-10)
        assert not ours.cross[1].any()
