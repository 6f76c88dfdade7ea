"""The solver for classes, counts and sparse columns: optimality, and fits that must be equal."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import penreg
from penreg.core.families import BINOMIAL, GAUSSIAN, MULTINOMIAL, POISSON
from penreg.core.rows import Rows
from penreg.core.work import working
from penreg.solvers.elastic_net import solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from tests.solvers.glm.likelihoods import FAMILIES, assert_optimal, awkward, named, simulated


@pytest.mark.parametrize("seed", range(120))
def test_awkward_problems_reach_the_optimum(seed):
    rows, family, penalty, grid = awkward(seed)
    assert_optimal(rows, family, penalty, solve_path(rows, family, penalty, grid))


@pytest.mark.parametrize("seed", range(12))
def test_awkward_tall_problems_reach_the_optimum(seed):
    rows, family, penalty, grid = awkward(seed, [4000], [60])
    assert_optimal(rows, family, penalty, solve_path(rows, family, penalty, grid))


def test_an_even_number_of_classes_is_optimal_about_its_median():
    rng = np.random.default_rng(0)
    rows = replace(simulated(BINOMIAL, 300, 600, 0, 0.05), y=np.eye(6)[rng.integers(6, size=300)])
    path = solve_path(rows, MULTINOMIAL, Penalty(), Grid(count=20, min_ratio=0.1))
    assert np.abs(np.median(path.coefs, axis=2)).max() < 1e-12
    assert_optimal(rows, MULTINOMIAL, Penalty(), path)


@pytest.mark.parametrize("family", FAMILIES, ids=named)
@pytest.mark.parametrize("mix", [1, 0.3, 0])
def test_large_sparse_active_sets_reach_the_optimum(family, mix):
    rows, penalty = simulated(family, 800, 1000, 0, 0.02), Penalty(mix)
    path = solve_path(rows, family, penalty, Grid(count=30))
    assert path.nonzero.max() > 400
    assert_optimal(rows, family, penalty, path)


@pytest.mark.parametrize("family", FAMILIES[1:], ids=named)
@pytest.mark.parametrize(
    "penalty",
    [
        Penalty(0),
        Penalty(0, np.append([0, 0, np.inf], np.linspace(1, 3, 897)), standardize=False),
        Penalty(0, intercept=False),
        Penalty(0, lower=np.full(900, -0.002), upper=np.full(900, 0.01)),
        Penalty(0.02),
    ],
    ids=["ridge", "factors", "origin", "limits", "mix"],
)
def test_wide_dense_problems_that_use_most_columns_reach_the_optimum(family, penalty):
    rows = replace(simulated(family, 60, 900), weights=np.arange(1, 61) % 7.0)
    path = solve_path(rows, family, penalty, Grid(count=20))
    assert path.nonzero.max() > 300
    assert_optimal(rows, family, penalty, path)


@pytest.mark.parametrize("family", FAMILIES[1:], ids=named)
@pytest.mark.parametrize(("n", "p", "order"), [(220, 200, "F"), (6000, 60, "F"), (6000, 60, "C")])
def test_square_and_tall_problems_reach_the_optimum(family, n, p, order):
    rows = simulated(family, n, p)
    rows = replace(rows, x=np.asarray(rows.x, order=order))
    assert_optimal(rows, family, Penalty(), solve_path(rows, family, Penalty(), Grid(count=50)))


@pytest.mark.parametrize(("mix", "halved"), [(1, 1), (0, 0.5)])
def test_a_multinomial_of_two_classes_is_the_binomial(mix, halved):
    rows, lambdas = simulated(BINOMIAL, 100, 8), np.array([0.1, 0.01, 0.001, 0])
    both = replace(rows, y=np.column_stack([1 - rows.y, rows.y]))
    one = solve_path(rows, BINOMIAL, Penalty(mix), Grid(lambdas * halved))
    two = solve_path(both, MULTINOMIAL, Penalty(mix), Grid(lambdas))
    assert 2 * two.dense()[..., 1] == pytest.approx(one.dense(), abs=1e-6)
    assert two.dense().sum(axis=2) == pytest.approx(0, abs=1e-6)
    assert 2 * two.intercepts[:, 1] == pytest.approx(one.intercepts, abs=1e-6)
    assert two.deviance == pytest.approx(one.deviance)


@pytest.mark.parametrize("family", FAMILIES, ids=named)
@pytest.mark.parametrize("mix", [1, 0.5, 0])
@pytest.mark.parametrize("shape", [(120, 15), (40, 90)])
def test_sparse_columns_give_the_dense_path(family, mix, shape):
    rows = simulated(family, *shape, density=0.4)
    ours = solve_path(rows, family, Penalty(mix), Grid(count=20))
    dense = solve_path(replace(rows, x=rows.x.toarray()), family, Penalty(mix), Grid(count=20))
    assert ours.tuning == pytest.approx(dense.tuning)
    assert ours.dense() == pytest.approx(dense.dense(), abs=1e-5)


def with_duplicates(x):
    entries = sparse.coo_array(x)
    rows, columns = np.tile(entries.row, 2), np.tile(entries.col, 2)
    return sparse.coo_array((np.tile(entries.data / 2, 2), (rows, columns)), x.shape)


def unsorted(x):
    flipped = sparse.csc_array(x[::-1])
    return sparse.csc_array((flipped.data, len(x) - 1 - flipped.indices, flipped.indptr), x.shape)


def with_long_indices(x):
    x = sparse.csc_array(x)
    x.indices, x.indptr = x.indices.astype(np.int64), x.indptr.astype(np.int64)
    return x


def with_stored_zeros(x):
    stored = sparse.csc_array(x + 100)
    stored.data -= 100
    return stored


@pytest.mark.parametrize("family", [GAUSSIAN, BINOMIAL], ids=named)
@pytest.mark.parametrize(
    "stored",
    [
        with_duplicates,
        unsorted,
        with_long_indices,
        with_stored_zeros,
        sparse.csr_matrix,
        sparse.lil_array,
        lambda x: sparse.csc_array(x.astype(np.int8)),
    ],
)
def test_any_way_of_storing_a_sparse_matrix_gives_the_dense_fit(family, stored):
    rows = simulated(family, 60, 9, density=0.4)
    x = np.round(5 * rows.x.toarray())
    x[:, 3], x[:, 8], x[:, 5] = 0, 0, 7
    odd = stored(x)
    ours, dense = (penreg.Lasso(rows.y, v, family=family.name, lam=0.02).fit() for v in (odd, x))
    assert ours.params.to_numpy() == pytest.approx(dense.params.to_numpy(), abs=1e-7)
    assert np.array_equal(odd.toarray(), x)


def test_sparse_columns_are_never_made_dense():
    rng = np.random.default_rng(0)
    x = sparse.csc_array((rng.normal(size=30_000), rng.integers(10_000, size=(2, 30_000))))
    rows, grid = Rows(x, (rng.random(x.shape[0]) < 0.5) * 1.0), Grid(count=5, min_ratio=0.3)
    solve_path(rows, BINOMIAL, Penalty(), grid)
    tracemalloc.start()
    path = solve_path(rows, BINOMIAL, Penalty(), grid)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert path.nonzero.max() > 1000
    assert peak < 8 * np.prod(x.shape) / 20


@pytest.mark.parametrize("family", FAMILIES, ids=named)
@pytest.mark.parametrize("stored", [np.asarray, sparse.csc_array])
def test_a_huge_mean_or_scale_changes_no_prediction(family, stored):
    rows = simulated(family, 80, 10)
    rows.x[:, 0] = np.round(100 * rows.x[:, 0])
    wild = rows.x * np.append([1, 1e-12, 1e15], np.ones(7))
    wild[:, 0] += 1e9
    tame = solve_path(rows, family, Penalty(), Grid(count=20))
    path = solve_path(replace(rows, x=stored(wild)), family, Penalty(), Grid(count=20))
    assert family.mean(path.link(wild)) == pytest.approx(family.mean(tame.link(rows.x)), abs=1e-5)


@pytest.mark.parametrize("size", [1e-9, 1e6, 1e15, 1e100])
def test_multiplying_the_counts_moves_only_the_intercept(size):
    rows = simulated(POISSON, 100, 8)
    plain = solve_path(rows, POISSON, Penalty(), Grid())
    path = solve_path(replace(rows, y=rows.y * size), POISSON, Penalty(), Grid())
    assert path.tuning == pytest.approx(plain.tuning * size)
    assert path.dense() == pytest.approx(plain.dense(), abs=1e-7)
    assert path.intercepts == pytest.approx(plain.intercepts + np.log(size), abs=1e-7)


@pytest.mark.parametrize("mix", [1, 0])
def test_counts_from_zero_to_billions_reach_the_optimum(mix):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 5))
    rows = Rows(x, rng.poisson(np.exp(5 + 6 * x[:, 0] + x[:, 1])).astype(float))
    assert rows.y.min() == 0
    assert rows.y.max() > 1e8
    assert_optimal(rows, POISSON, Penalty(mix), solve_path(rows, POISSON, Penalty(mix), Grid()))
    free = solve_path(rows, POISSON, Penalty(mix), Grid(np.zeros(1)))
    assert free.dense()[:, 0] == pytest.approx([6, 1, 0, 0, 0], abs=2e-3)


@pytest.mark.parametrize(
    ("shape", "density"), [((30_000, 60), 1), ((100, 9000), 1), ((2000, 2000), 0.02)]
)
def test_the_thread_count_changes_no_bit(shape, density):
    rows, paths = simulated(BINOMIAL, *shape, density=density), []
    for threads in (1, 3):
        with working(threads):
            paths.append(solve_path(rows, BINOMIAL, Penalty(), Grid(count=20, min_ratio=0.1)))
    assert np.array_equal(paths[0].coefs, paths[1].coefs)
