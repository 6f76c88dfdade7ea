"""With any splitter, the validation curve is that of fitting each training set by itself."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)

import penreg
from penreg import PenregError

N, FORMULA, LAMBDAS = 90, "y ~ a + b + c + d", [0.3, 0.1, 0.01]


def drifting(seed=0):
    """Rows in time order, whose mean and spread drift so that no two training sets are alike."""
    rng, time = np.random.default_rng(seed), np.linspace(0, 1, N)
    data = pd.DataFrame(rng.normal(size=(N, 4)) * (1 + time[:, None]), columns=list("abcd"))
    y = data.a * (1 + time) - data.b + 3 * time + rng.normal(size=N)
    return data.assign(y=y, w=rng.uniform(0.5, 2, N))


DATA = drifting()
SPLITTERS = {
    "expanding": TimeSeriesSplit(3),
    "rolling with a gap": TimeSeriesSplit(3, max_train_size=25, gap=4, test_size=15),
    "k-fold": KFold(3, shuffle=True, random_state=0),
    "repeated": RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
    "shuffled": ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0),
    "predefined": PredefinedSplit(np.arange(N) % 3 - 1),
}
MODELS = {
    "lasso": partial(penreg.lasso, lam=LAMBDAS),
    "ridge": partial(penreg.ridge, lam=LAMBDAS),
    "elastic_net": partial(penreg.elastic_net, lam=LAMBDAS),
    "best_subset": penreg.best_subset,
    "pcr": partial(penreg.pcr, scale=True),
    "plsr": partial(penreg.plsr, scale=True),
}


def refitted(model, data, pairs, tuning, loss=lambda y, fitted: (y - fitted) ** 2):
    """The weighted mean of the held-out losses, with each training set fitted apart."""
    total, weight = np.zeros(len(tuning)), 0
    for train, test in pairs:
        fit, rows = model(FORMULA, data.iloc[train], weights="w", cv=None), data.iloc[test].dropna()
        total += [rows.w @ loss(rows.y, fit.at(value).predict(rows)) for value in tuning]
        weight += rows.w.sum()
    return total / weight


@pytest.mark.parametrize("splitter", SPLITTERS)
@pytest.mark.parametrize("model", MODELS)
def test_each_model_validates_on_the_splitters_own_sets(model, splitter):
    splitter, call = SPLITTERS[splitter], MODELS[model]
    pairs = list(splitter.split(DATA))
    curve = call(FORMULA, DATA, weights="w", cv=splitter).cv["mean"]
    # For folds that divide the rows, pls reports the leave-one-out error at 0 components.
    curve = curve[1:] if model in ("pcr", "plsr") and isinstance(splitter, KFold) else curve
    assert_allclose(curve, refitted(call, DATA, pairs, curve.index), rtol=1e-7)
    listed = call(FORMULA, DATA, weights="w", cv=pairs).cv["mean"]
    assert_allclose(listed[curve.index], curve, rtol=1e-12)


@pytest.mark.parametrize("model", MODELS)
def test_listed_positions_count_the_callers_rows_even_when_some_are_dropped(model):
    data = DATA.assign(b=DATA.b.mask(np.arange(N) % 7 == 0))
    pairs = list(TimeSeriesSplit(3).split(data))
    curve = MODELS[model](FORMULA, data, weights="w", cv=pairs).cv["mean"]
    assert_allclose(curve, refitted(MODELS[model], data, pairs, curve.index), rtol=1e-7)


def test_a_predefined_split_too_counts_the_callers_rows():
    data, labels = DATA.assign(b=DATA.b.mask(np.arange(N) % 7 == 0)), np.arange(N) % 3
    curves = [penreg.lasso(FORMULA, data, cv=cv).cv for cv in (PredefinedSplit(labels), labels)]
    assert_allclose(*curves)


@pytest.mark.parametrize("model", MODELS)
def test_a_row_that_a_training_set_repeats_counts_that_often(model):
    draws = np.random.default_rng(1).integers(N, size=(3, N))
    pairs = [(train, np.setdiff1d(np.arange(N), train)) for train in draws]
    curve = MODELS[model](FORMULA, DATA, weights="w", cv=pairs).cv["mean"]
    assert_allclose(curve, refitted(MODELS[model], DATA, pairs, curve.index), rtol=1e-7)


@pytest.mark.parametrize("model", MODELS)
def test_wide_data_follows_a_time_series_split_too(model):
    rng = np.random.default_rng(2)
    data = DATA.join(pd.DataFrame(rng.normal(size=(N, 100))).add_prefix("z"))
    options = {"best_subset": {"method": "forward", "max_size": 3}}.get(model, {})
    options = {"ncomp": 3} if model in ("pcr", "plsr") else options

    def call(_, rows, **more):
        return MODELS[model]("y ~ .", rows, **options, **more)

    pairs = list(TimeSeriesSplit(2).split(data))
    with warnings.catch_warnings(action="ignore", category=penreg.PenregWarning):
        curve = call(FORMULA, data, weights="w", cv=pairs).cv["mean"]
    assert_allclose(curve, refitted(call, data, pairs, curve.index), rtol=1e-6)


@pytest.mark.parametrize(
    ("family", "y", "loss"),
    [
        ("poisson", DATA.y.abs().round(), lambda y, mean: abs(y - mean)),
        ("binomial", (DATA.y > 1) * 1, lambda y, share: 2 * abs(y - share)),
        (
            "multinomial",
            np.digitize(DATA.y, [0, 2]),
            lambda y, shares: abs(np.eye(3)[y] - shares).sum(axis=1),
        ),
    ],
    ids=["poisson", "binomial", "multinomial"],
)
def test_each_family_follows_a_time_series_split(family, y, loss):
    call, data = partial(MODELS["lasso"], family=family, measure="mae"), DATA.assign(y=y)
    curve = call(FORMULA, data, weights="w", cv=TimeSeriesSplit(2)).cv["mean"]
    expected = refitted(call, data, TimeSeriesSplit(2).split(data), LAMBDAS, loss)
    assert_allclose(curve, expected, rtol=1e-4)


def test_a_relaxed_fit_follows_a_time_series_split():
    call, splitter = partial(MODELS["lasso"], relax=[0.5]), TimeSeriesSplit(3)
    curve = call(FORMULA, DATA, weights="w", cv=splitter).cv["mean"]
    assert_allclose(curve, refitted(call, DATA, splitter.split(DATA), LAMBDAS), rtol=1e-7)


def test_compare_scores_on_a_time_series_split():
    splitter = TimeSeriesSplit(3)
    errors = penreg.compare(FORMULA, DATA, ["lm"], cv=splitter).fold_errors["lm"]
    for error, (train, test) in zip(errors, splitter.split(DATA), strict=True):
        fit, rows = penreg.lm(FORMULA, DATA.iloc[train]), DATA.iloc[test]
        assert error == pytest.approx(((rows.y - fit.predict(rows)) ** 2).mean())


def test_a_stratified_splitter_sees_the_classes():
    data = DATA.assign(y=np.where(np.arange(N) < 9, "rare", "common"))
    fit = penreg.lasso(FORMULA, data, family="binomial", cv=StratifiedKFold(3))
    assert fit.folds[:9].value_counts().tolist() == [3, 3, 3]


def test_a_splitter_that_needs_groups_is_told_how_to_get_them():
    with pytest.raises(PenregError, match="groups"):
        penreg.lasso(FORMULA, DATA, cv=GroupKFold(3))
