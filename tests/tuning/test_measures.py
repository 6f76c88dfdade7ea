"""Held-out measures, against scikit-learn's metrics."""

import numpy as np
import pytest
from sklearn import metrics

from penreg import PenregError
from penreg.core.families import BINOMIAL, MULTINOMIAL, POISSON
from penreg.tuning.measures import measure_for

RNG = np.random.default_rng(0)
CLASSES, ETA = RNG.integers(3, size=50), RNG.normal(size=(50, 3)).round(1)
EVENTS = (CLASSES > 0) * 1.0


def mean_loss(family, name, y, eta):
    return measure_for(family, name).loss(y, eta[:, None]).mean()


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("deviance", lambda y, p: 2 * metrics.log_loss(y, p)),
        ("class", lambda y, p: metrics.zero_one_loss(y, p > 0.5)),
        ("mse", lambda y, p: 2 * metrics.mean_squared_error(y, p)),
        ("mae", lambda y, p: 2 * metrics.mean_absolute_error(y, p)),
    ],
)
def test_two_classes_score_alike_as_binomial_and_as_multinomial(name, metric):
    eta = ETA[:, 0]
    expected = pytest.approx(metric(EVENTS, BINOMIAL.mean(eta)))
    both = np.column_stack([1 - EVENTS, EVENTS]), np.column_stack([-eta, eta]) / 2
    assert mean_loss(BINOMIAL, name, EVENTS, eta) == expected
    assert mean_loss(MULTINOMIAL, name, *both) == expected


def test_the_default_for_counts_and_classes_is_the_deviance():
    assert mean_loss(POISSON, None, CLASSES, ETA[:, 0]) == pytest.approx(
        metrics.mean_poisson_deviance(CLASSES, np.exp(ETA[:, 0]))
    )
    assert mean_loss(MULTINOMIAL, None, np.eye(3)[CLASSES], ETA) == pytest.approx(
        2 * metrics.log_loss(CLASSES, MULTINOMIAL.mean(ETA))
    )


def test_the_area_under_the_curve_allows_for_ties_and_weights():
    weights = np.linspace(0, 2, 50)
    expected = [metrics.roc_auc_score(EVENTS, model, sample_weight=weights) for model in ETA.T]
    assert measure_for(BINOMIAL, "auc").score(EVENTS, ETA, weights) == pytest.approx(expected)


def test_a_fold_of_one_class_has_no_area():
    assert np.isnan(measure_for(BINOMIAL, "auc").score(np.ones(50), ETA, np.ones(50))).all()


def test_one_confident_mistake_costs_a_bounded_deviance():
    loss = mean_loss(BINOMIAL, "deviance", np.ones(1), np.array([-500.0]))
    assert loss == pytest.approx(-2 * np.log(1e-5))


def test_a_measure_of_another_family_is_refused():
    with pytest.raises(PenregError, match=r"poisson family.*'deviance'"):
        measure_for(POISSON, "auc")
