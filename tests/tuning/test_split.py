"""However folds are stored, each is fitted on its own training rows and scored on the rest."""

import numpy as np
import pytest

from penreg import PenregError, PenregWarning, datasets, lasso
from penreg.core.families import GAUSSIAN
from penreg.core.random import RandomStream
from penreg.core.rows import Rows
from penreg.solvers.elastic_net import solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.tuning.folds import Folds
from penreg.tuning.split import Split
from penreg.tuning.validate import cross_validate

N = 75
EVERY = np.arange(N)
FOLDS = {
    "five": Folds.from_codes(EVERY % 5),
    "more than are stored": Folds.from_codes(EVERY % 23),
    "leave one out": Folds.from_codes(EVERY),
    "time series": Folds.from_pairs(
        [(EVERY[:k], EVERY[k : k + 15]) for k in (30, 45, 60)], EVERY, N
    ),
}


@pytest.fixture
def rows():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(N, 4))
    return Rows(x, x[:, 0] + rng.normal(size=N), rng.random(N) + 0.1)


def fit(data):
    return solve_path(data, GAUSSIAN, Penalty(), Grid(np.array([0.5, 0.05])))


@pytest.mark.parametrize("by_moments", [False, True])
@pytest.mark.parametrize("name", FOLDS)
def test_validation_equals_refitting_each_fold(rows, name, by_moments):
    folds, losses, weights = FOLDS[name], [], []
    for k, test in enumerate(folds.tests):
        errors = rows.y[test, None] - fit(rows.take(folds.train(k, N))).link(rows.x[test])
        losses.append(np.average(errors**2, axis=0, weights=rows.w[test]))
        weights.append(rows.w[test].sum())
    mean = np.average(losses, axis=0, weights=weights)
    variance = np.average((losses - mean) ** 2, axis=0, weights=weights)

    split = Split(rows, folds)
    found = cross_validate(split.by_moments() if by_moments else split, fit, seconds=0.01)
    assert found.mean == pytest.approx(mean)
    assert found.se == pytest.approx(np.sqrt(variance / (len(folds) - 1)))


def test_an_outlier_in_one_fold_does_not_blur_its_training_moments(rows):
    rows.x[0, 0] = 1e12
    first = Split(rows, FOLDS["five"]).by_moments().map(lambda fold: fit(fold.train), 0)[0]
    assert first.dense() == pytest.approx(fit(rows.take(EVERY[EVERY % 5 > 0])).dense(), rel=1e-9)


def test_a_fold_without_weight_is_left_out(rows):
    rows.weights[EVERY % 5 == 2] = 0
    found = cross_validate(Split(rows, FOLDS["five"]).by_moments(), fit, seconds=0)
    assert found.n_folds == 4
    assert np.isfinite(found.se).all()


def test_stratified_folds_share_out_each_class():
    strata = (EVERY < 10).astype(float)
    folds = Folds.drawn(N, 5, RandomStream(1), strata=strata)
    assert [strata[test].sum() for test in folds.tests] == [2] * 5
    assert {len(test) for test in folds.tests} == {15}


def test_fewer_rows_than_folds_leaves_one_out():
    with pytest.warns(PenregWarning, match="only 4 rows for 10 folds"):
        assert len(Folds.drawn(4, 10, RandomStream(1))) == 4


def test_pairs_follow_the_rows_that_were_kept():
    folds = Folds.from_pairs([([0, 1, 2], [3, 4]), ([3, 4], [0, 1, 2])], np.array([0, 2, 3, 4]), 5)
    assert [test.tolist() for test in folds.tests] == [[2, 3], [0, 1]]
    assert folds.trains is None


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ([([0, 1], [1, 2])], "also trains on"),
        ([([0], [9])], "positions from 0 to 2"),
        ([([], [1])], "no complete rows to train on"),
        ([([0], [1], [2])], "not a .train, test. pair"),
    ],
)
def test_unsound_pairs_are_refused(pairs, cause):
    with pytest.raises(PenregError, match=cause):
        Folds.from_pairs(pairs, np.arange(3), 3)


@pytest.mark.parametrize("unit", [1e-140, 1e100])
def test_the_standard_error_follows_the_units_of_the_response(unit):
    sat = datasets.load("SAT")
    plain = lasso("sat ~ expend + frac", sat)
    scaled = lasso("sat ~ expend + frac", sat.assign(sat=sat.sat * unit))
    np.testing.assert_allclose(scaled.cv / unit**2, plain.cv, rtol=1e-9)
