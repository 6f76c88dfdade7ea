"""Seeded problems in every family, and their optimality conditions in plain numpy."""

import numpy as np
import pytest
from scipy import sparse

from penreg.core.families import BINOMIAL, GAUSSIAN, MULTINOMIAL, POISSON
from penreg.core.rows import Rows
from penreg.solvers.elastic_net import solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty

FAMILIES = GAUSSIAN, BINOMIAL, POISSON, MULTINOMIAL


def named(value):
    return getattr(value, "name", None)


def simulated(family, n, p, rho=0.5, density=1.0, seed=0):
    rng = np.random.default_rng(seed)
    x = np.sqrt(1 - rho) * rng.normal(size=(n, p)) + np.sqrt(rho) * rng.normal(size=(n, 1))
    x *= rng.random((n, p)) < density
    eta = x[:, :5] @ rng.normal(size=(min(p, 5), 3)) / 2
    if family == MULTINOMIAL:
        y = np.eye(3)[np.append([0, 1, 2], (eta + rng.gumbel(size=(n, 3))).argmax(axis=1)[3:])]
    elif family == BINOMIAL:
        y = np.append([0.0, 1.0], (eta[:, 0] + rng.logistic(size=n) > 0)[2:])
    elif family == POISSON:
        y = np.append([0.0, 1.0], rng.poisson(np.exp(eta[2:, 0])))
    else:
        y = eta[:, 0] + rng.normal(size=n)
    return Rows(x if density == 1 else sparse.csc_array(x), y)


def assert_optimal(rows, family, penalty, path):
    """The conditions over every column and lambda, to 1e-6 of the steepest gradient at zero."""
    kept = rows.take(np.flatnonzero(rows.w))
    x = kept.x.toarray() if sparse.issparse(kept.x) else kept.x
    p, y, w = x.shape[1], kept.y, kept.w / kept.w.sum()
    centred = x - x[w.argmax()]
    centred -= w @ centred
    deviation = np.sqrt(w @ centred**2)
    factors = np.ones(p) if penalty.factors is None else penalty.factors
    usable = (deviation > 0) & np.isfinite(factors)
    factors = np.where(np.isfinite(factors), factors, 1)
    factors = factors[:, None, None] * p / (factors.sum() or p)
    scale = np.where(usable & penalty.standardize, deviation, 1)
    z = (centred if penalty.intercept else x) / scale

    def pulls(eta):
        residuals = np.atleast_3d(y[:, None] - family.mean(eta)) * w[:, None, None]
        return np.tensordot(z.T, residuals, 1), residuals.sum(axis=0)

    nothing = Penalty(1, np.full(p, np.inf), intercept=penalty.intercept)
    null = solve_path(rows, family, nothing, Grid(np.ones(1)))
    steepest = np.abs(pulls(null.link(x, kept.offset))[0][usable]).max(initial=0)
    eta = path.link(x, kept.offset)
    pull, level = pulls(eta)
    slopes = path.dense().reshape(pull.shape)
    b, strength = slopes * scale[:, None, None], path.tuning[:, None] * factors
    spread = np.sqrt(null.null_deviance / rows.w.sum()) if family == GAUSSIAN else 1
    pull -= strength * (1 - penalty.mix) * b / spread
    kink = strength * penalty.mix
    lower = (np.full(p, -np.inf) if penalty.lower is None else penalty.lower)[:, None, None]
    upper = (np.full(p, np.inf) if penalty.upper is None else penalty.upper)[:, None, None]
    up = np.where(slopes < upper * (1 - 1e-12), pull - np.where(b >= 0, kink, -kink), 0)
    down = np.where(slopes > lower * (1 - 1e-12), -pull - np.where(b <= 0, kink, -kink), 0)
    bound = 1e-6 * steepest + 1e-13 * np.abs(rows.y).max()

    assert np.maximum(up, down)[usable].max(initial=0) <= bound
    assert (
        not penalty.intercept
        or np.abs(level).max() * np.sqrt(w @ z**2)[usable].max(initial=0) <= bound
    )
    assert ((lower * (1 + 1e-12) <= slopes) & (slopes <= upper * (1 + 1e-12))).all()
    assert not slopes[~usable].any()
    assert not path.unsolved
    deviance = kept.w @ family.deviance(y, eta)
    assert path.deviance == pytest.approx(deviance, abs=1e-8 * path.null_deviance)


def awkward(seed, heights=(12, 30, 60, 150), widths=(1, 5, 20, 60, 140, 400)):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    family, n, p = pick(*FAMILIES), pick(*heights), pick(*widths)
    density = 0.3 if family == GAUSSIAN else pick(1, 1, 0.3)
    rows = simulated(family, n, p, pick(0, 0.5, 0.99), density, seed)
    x, y = rows.x if density == 1 else rows.x.toarray(), rows.y
    kind = pick("plain", "binary", "dependent", "scales")
    if kind == "binary":
        x = (x > 0).astype(float)
    if kind == "dependent" and p > 4:
        x[:, 1], x[:, 2], x[:, 4] = x[:, 0], 0.1, x[:, 0] - 2 * x[:, 3]
    if kind == "scales":
        x *= 10.0 ** rng.integers(-2, 3, p)
    size = pick(1, 1e-6, 1e8) if family in (GAUSSIAN, POISSON) else 1
    weights = pick(None, rng.random(n) + 0.01, np.append([1.0, 1, 1], rng.integers(0, 3, n - 3)))
    some = np.where(rng.random(p) < 0.1, np.inf, 1)
    some[0] = 0 if n > 50 and kind != "binary" else 1
    limit = size if family == GAUSSIAN else 1
    penalty = Penalty(
        mix=pick(1, 1, 0.9, 0.5, 0.05, 0),
        factors=pick(None, None, rng.random(p) + 0.01, some),
        lower=pick(None, None, None, np.zeros(p), -0.3 * rng.random(p) * limit),
        upper=pick(None, None, None, 0.3 * rng.random(p) * limit),
        standardize=pick(True, True, False),
        intercept=pick(True, True, False),
    )
    grid = pick(Grid(count=40), Grid(count=8), Grid(np.array([0.02 * size])))
    x = np.asarray(x, order=pick("C", "F")) if density == 1 else sparse.csc_array(x)
    offset = pick(None, rng.normal(size=y.shape) * limit / 2)
    return Rows(x, y * size, weights, offset), family, penalty, grid
