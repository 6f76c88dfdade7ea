"""The dense gaussian solver, against the optimality conditions and closed forms."""

import numpy as np
import pytest

from penreg.core.families import GAUSSIAN
from penreg.core.moments import Moments
from penreg.core.rows import Rows
from penreg.core.work import working
from penreg.solvers.elastic_net import prefers_moments, solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty


def simulated(n, p, rho=0.5, seed=0):
    rng = np.random.default_rng(seed)
    x = np.sqrt(1 - rho) * rng.normal(size=(n, p)) + np.sqrt(rho) * rng.normal(size=(n, 1))
    return x, x[:, :5] @ rng.normal(size=min(p, 5)) + rng.normal(size=n)


def solved(rows, penalty, grid=None):
    data = Moments.of(rows) if prefers_moments(rows, GAUSSIAN) else rows
    return solve_path(data, GAUSSIAN, penalty, grid or Grid())


def assert_optimal(rows, penalty, path):
    """The conditions over every column and lambda, to 1e-9 of the steepest gradient at zero."""
    p, w, y = rows.x.shape[1], rows.w / rows.w.sum(), rows.target
    centred = rows.x - rows.x[w.argmax()]
    centred -= w @ centred
    deviation = np.sqrt(w @ centred**2)
    factors = np.ones(p) if penalty.factors is None else penalty.factors
    usable = (deviation > 0) & np.isfinite(factors)
    factors = np.where(np.isfinite(factors), factors, 1)
    factors = factors[:, None] * p / (factors.sum() or p)
    scale = np.where(usable & penalty.standardize, deviation, 1)
    z = (centred if penalty.intercept else rows.x) / scale
    y = y - penalty.intercept * (w @ y)
    slopes = path.dense()
    b = slopes * scale[:, None]
    residuals = y[:, None] - z @ b
    ridge = path.tuning * (1 - penalty.mix) * factors / np.sqrt(w @ y**2)
    pull, kink = z.T @ (w[:, None] * residuals) - ridge * b, path.tuning * penalty.mix * factors
    lower = (np.full(p, -np.inf) if penalty.lower is None else penalty.lower)[:, None]
    upper = (np.full(p, np.inf) if penalty.upper is None else penalty.upper)[:, None]
    up = np.where(slopes < upper * (1 - 1e-12), pull - np.where(b >= 0, kink, -kink), 0)
    down = np.where(slopes > lower * (1 - 1e-12), -pull - np.where(b <= 0, kink, -kink), 0)
    steepest = np.abs(z.T @ (w * y))[usable].max(initial=0)

    assert np.maximum(up, down)[usable].max(initial=0) <= 1e-9 * steepest
    assert ((lower * (1 + 1e-12) <= slopes) & (slopes <= upper * (1 + 1e-12))).all()
    assert not slopes[~usable].any()
    assert not path.unsolved
    assert path.deviance == pytest.approx(rows.w @ residuals**2, abs=1e-9 * path.null_deviance)
    errors = rows.y[:, None] - path.link(rows.x, rows.offset)
    assert errors == pytest.approx(residuals, abs=1e-6 * np.abs(y).max())


def awkward(seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    n, p = pick(8, 30, 60, 150), pick(1, 5, 20, 60, 140, 400)
    x, y = simulated(n, p, pick(0, 0.5, 0.99), seed)
    kind = pick("plain", "binary", "dependent", "scales")
    if kind == "binary":
        x = (x > 0).astype(float)
    if kind == "dependent" and p > 4:
        x[:, 1], x[:, 2], x[:, 4] = x[:, 0], 0.1, x[:, 0] - 2 * x[:, 3]
    if kind == "scales":
        x *= 10.0 ** rng.integers(-2, 3, p)
    y *= pick(1, 1e-8, 1e8)
    weights = pick(None, rng.random(n) + 0.01, np.append([1.0, 1, 1], rng.integers(0, 3, n - 3)))
    some = np.where(rng.random(p) < 2 / p, 0, np.where(rng.random(p) < 0.1, np.inf, 1))
    penalty = Penalty(
        mix=pick(1, 1, 0.9, 0.5, 0.05, 0),
        factors=pick(None, None, rng.random(p) + 0.01, some),
        lower=pick(None, None, np.zeros(p), -0.3 * rng.random(p) * y.std()),
        upper=pick(None, None, None, 0.3 * rng.random(p) * y.std()),
        standardize=pick(True, True, False),
        intercept=pick(True, True, False),
    )
    grid = pick(Grid(), Grid(count=8), Grid(np.array([0.02 * y.std()])))
    rows = Rows(np.asarray(x, order=pick("C", "F")), y, weights, pick(None, y[::-1] / 3))
    return rows, penalty, grid


@pytest.mark.parametrize("seed", range(150))
def test_awkward_problems_reach_the_optimum(seed):
    rows, penalty, grid = awkward(seed)
    assert_optimal(rows, penalty, solved(rows, penalty, grid))


@pytest.mark.parametrize(
    ("n", "p", "mix"), [(330, 300, 1), (330, 300, 0.8), (100, 3000, 1), (60, 1500, 0.01)]
)
def test_large_active_sets_reach_the_optimum(n, p, mix):
    rows, penalty = Rows(*simulated(n, p)), Penalty(mix)
    path = solved(rows, penalty)
    assert path.nonzero.max() > 0.7 * min(n, p)
    assert_optimal(rows, penalty, path)


@pytest.mark.parametrize("mix", [1, 0.5, 0])
def test_limits_and_lambda_zero_together_reach_the_optimum(mix):
    rows = Rows(*simulated(30, 400))
    penalty = Penalty(mix, lower=np.full(400, -0.01), upper=np.full(400, 0.02))
    assert_optimal(rows, penalty, solved(rows, penalty, Grid(np.array([1, 0.1, 0.001, 0]))))


@pytest.mark.parametrize("shape", [(80, 10), (30, 300)])
def test_ridge_has_its_closed_form_and_degrees_of_freedom(shape):
    x, y = simulated(*shape)
    factors = np.append([0.0, 0.0], np.linspace(1, 2, shape[1] - 2))
    path = solved(Rows(x, y), Penalty(0, factors), Grid(np.array([30, 1, 0.01])))
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    for k, lam in enumerate(path.tuning):
        ridge = np.diag(len(y) * lam * factors / factors.mean() / y.std())
        smoother = np.linalg.solve(z.T @ z + ridge, z.T)
        assert path.dense()[:, k] == pytest.approx(smoother @ y / x.std(axis=0), abs=1e-9)
        assert path.df[k] == pytest.approx(np.trace(z @ smoother))


@pytest.mark.parametrize("mix", [1, 0.5, 0])
@pytest.mark.parametrize("shape", [(80, 10), (30, 300)])
def test_a_huge_mean_or_scale_changes_no_prediction(shape, mix):
    x, y = simulated(*shape)
    x[:, 0] = np.round(100 * x[:, 0])
    wild = x * np.append([1, 1e-12, 1e15], np.ones(shape[1] - 3))
    wild[:, 0] += 1e9
    tame, path = solved(Rows(x, y), Penalty(mix)), solved(Rows(wild, y), Penalty(mix))
    assert path.link(wild) == pytest.approx(tame.link(x), abs=1e-6)


def test_only_the_first_of_two_duplicates_enters_the_lasso():
    x, y = simulated(100, 60)
    x[:, 7] = x[:, 0]
    slopes = solved(Rows(x, y), Penalty()).dense()
    assert slopes[0].any()
    assert not slopes[7].any()


def test_rows_and_moments_give_the_same_path():
    rows = Rows(*simulated(120, 90))
    paths = [solve_path(data, GAUSSIAN, Penalty(0.7), Grid()) for data in (rows, Moments.of(rows))]
    assert paths[0].dense() == pytest.approx(paths[1].dense(), abs=1e-8)


@pytest.mark.parametrize("mix", [1, 0])
@pytest.mark.parametrize("shape", [(20_000, 120), (150, 20_000)])
def test_the_thread_count_changes_no_bit(shape, mix):
    rows, paths = Rows(*simulated(*shape)), []
    for threads in (1, 3):
        with working(threads):
            paths.append(solved(rows, Penalty(mix), Grid(count=20)))
    assert np.array_equal(paths[0].coefs, paths[1].coefs)


def test_a_constant_response_fits_the_intercept():
    x, _ = simulated(20, 3)
    path = solved(Rows(x, np.full(20, 0.1)), Penalty(), Grid(np.array([1.0, 0.0])))
    assert not path.dense().any()
    assert path.intercepts.tolist() == [0.1, 0.1]


def test_a_problem_beyond_double_precision_is_reported_as_unsolved():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 1)) + 3e-7 * rng.normal(size=(40, 20))
    penalty = Penalty(lower=np.full(20, -1e12))
    assert solved(Rows(x, rng.normal(size=40)), penalty, Grid(np.zeros(1))).unsolved == (0.0,)
