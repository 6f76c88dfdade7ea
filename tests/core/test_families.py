"""Families, against scipy's distributions."""

import numpy as np
import pytest
from scipy import special, stats

from penreg.core.families import BINOMIAL, FAMILIES, MULTINOMIAL, POISSON
from penreg.core.rows import Rows


@pytest.mark.parametrize("name", FAMILIES)
def test_the_link_undoes_the_mean_whose_slope_is_the_variance(name):
    family, eta = FAMILIES[name], np.array([[-2.0, 0.5, 1.5]])
    nudge = np.array([1e-6, 0, 0])
    slope = (family.mean(eta + nudge) - family.mean(eta - nudge)) / 2e-6
    assert family.link(family.mean(eta)) == pytest.approx(eta)
    assert family.variance(family.mean(eta))[0, 0] == pytest.approx(slope[0, 0])


def test_the_poisson_deviance_gives_the_log_likelihood():
    y, eta = np.array([0, 1, 7, 30_000.0]), np.array([0.3, -1, 2, 10.3])
    ours = POISSON.saturated(Rows(np.empty((4, 0)), y)) - POISSON.deviance(y, eta).sum() / 2
    assert ours == pytest.approx(stats.poisson.logpmf(y, np.exp(eta)).sum(), rel=1e-10)


@pytest.mark.parametrize("family", [BINOMIAL, MULTINOMIAL])
def test_the_deviance_of_counted_classes_gives_the_log_likelihood(family):
    counts, eta = np.array([[3, 0], [2, 5], [0, 1.0]]), np.array([[0.4, 0], [-1, 0], [2, 0]])
    trials = counts.sum(axis=1)
    taken = np.s_[:, 0] if family == BINOMIAL else np.s_[:]
    deviance = trials @ family.deviance((counts / trials[:, None])[taken], eta[taken])
    expected = stats.binom.logpmf(counts[:, 0], trials, special.expit(eta[:, 0])).sum()
    assert family.saturated(Rows(np.empty((3, 0)), counts)) - deviance / 2 == pytest.approx(
        expected
    )


def test_a_huge_count_keeps_the_digits_of_its_deviance():
    y = np.array([1e15])
    assert POISSON.deviance(y, np.log(y) + 1e-7) == pytest.approx(10, rel=1e-6)


def test_extreme_predictors_overflow_nothing():
    eta = np.array([-1e4, 1e4])
    assert BINOMIAL.mean(eta).tolist() == [0, 1]
    assert BINOMIAL.deviance(np.ones(2), eta).tolist() == [2e4, 0]
    assert MULTINOMIAL.mean(eta).tolist() == [0, 1]
    assert MULTINOMIAL.deviance(np.array([[1.0, 0]]), eta[None]) == 4e4
