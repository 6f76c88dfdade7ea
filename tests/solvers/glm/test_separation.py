"""Data whose unpenalised fit is infinite, and data that only come near it."""

import numpy as np
import pytest
from scipy import sparse

from penreg.core.families import BINOMIAL, MULTINOMIAL, POISSON
from penreg.core.rows import Rows
from penreg.solvers.elastic_net import solve_path
from penreg.solvers.glm.separation import SeparationError
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from tests.solvers.glm.likelihoods import assert_optimal, simulated

ZERO = Grid(np.zeros(1))


def complete():
    x = simulated(BINOMIAL, 100, 4).x
    return Rows(x, (x[:, 0] + x[:, 1] > 0) * 1.0), BINOMIAL


def in_one_group(family):
    """A dummy in the first column marks five rows that all have the same response."""
    rows = simulated(family, 200, 4)
    rows.x[:, 0] = np.arange(200) >= 195
    rows.y[195:] = rows.y[0]
    return rows, family


SEPARATED = {
    "complete": complete(),
    "one group of a class": in_one_group(BINOMIAL),
    "one group of zero counts": in_one_group(POISSON),
    "one group among three classes": in_one_group(MULTINOMIAL),
    "more columns than rows": (simulated(BINOMIAL, 30, 500), BINOMIAL),
    "rare sparse columns": (simulated(BINOMIAL, 900, 310, density=0.006), BINOMIAL),
}


@pytest.mark.parametrize("name", SEPARATED)
def test_lambda_zero_is_refused(name):
    with pytest.raises(SeparationError, match="no finite estimate exists at lambda 0"):
        solve_path(*SEPARATED[name], Penalty(), ZERO)


@pytest.mark.parametrize("name", SEPARATED)
@pytest.mark.parametrize("mix", [1, 0])
def test_tiny_lambdas_reach_the_optimum(name, mix):
    rows, family = SEPARATED[name]
    path = solve_path(rows, family, Penalty(mix), Grid(np.array([1e-3, 1e-6, 1e-9])))
    assert_optimal(rows, family, Penalty(mix), path)
    assert (np.diff(path.deviance) < 0).all()


def test_unpenalised_columns_that_separate_are_refused_at_any_lambda():
    with pytest.raises(SeparationError, match="penalty factor of 0"):
        solve_path(*complete(), Penalty(factors=np.array([0, 0, 1, 1.0])), Grid())


def test_limits_keep_a_separated_fit_finite():
    rows, family = complete()
    penalty = Penalty(lower=np.full(4, -3.0), upper=np.full(4, 3.0))
    path = solve_path(rows, family, penalty, ZERO)
    assert path.dense().max() == pytest.approx(3)
    assert_optimal(rows, family, penalty, path)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csc_array])
def test_one_overlapping_pair_makes_the_fit_finite(stored):
    x, y = np.linspace(-1, 1, 400)[:, None], np.repeat([0.0, 1.0], 200)
    y[199], y[200] = 1, 0
    rows = Rows(stored(x), y)
    path = solve_path(rows, BINOMIAL, Penalty(), ZERO)
    assert path.dense()[0, 0] > 200
    assert_optimal(rows, BINOMIAL, Penalty(), path)


def test_a_row_without_weight_cannot_undo_separation():
    rows, family = complete()
    rows.y[:10] = 1 - rows.y[:10]
    with pytest.raises(SeparationError):
        solve_path(rows.only(np.arange(10, 100)), family, Penalty(), ZERO)
