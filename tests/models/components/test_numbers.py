"""What must hold whatever R says."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from penreg import PCR, PLSR, PenregError, PenregWarning, lm, pcr, plsr

both = pytest.mark.parametrize("model", [PCR, PLSR])
shapes = pytest.mark.parametrize("shape", [(40, 6), (18, 35), (15, 14)], ids=str)
pytestmark = pytest.mark.filterwarnings("ignore:The (validation error is least|chosen model has)")


def drawn(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * rng.uniform(0.5, 4, p) + 3
    return x[:, 0] - x[:, 1] + rng.normal(size=n), x, rng.uniform(0.2, 3, n)


def textbook(partial, y, x, w, count, scale):
    """The intercept and slopes for 1 to `count` components, by deflation."""
    mean, middle = w @ x / w.sum(), w @ y / w.sum()
    unit = np.sqrt(w @ (x - mean) ** 2) if scale else 1
    z, target = (x - mean) / unit * np.sqrt(w)[:, None], (y - middle) * np.sqrt(w)
    rest, axes, fits = z, [], []
    for _ in range(count):
        axis = rest.T @ target if partial else np.linalg.svd(rest, full_matrices=False)[2][0]
        axes.append(axis / np.linalg.norm(axis))
        score = rest @ axis
        rest = rest - np.outer(score, score @ rest) / (score @ score)
        basis = np.transpose(axes)
        slopes = basis @ np.linalg.lstsq(z @ basis, target, rcond=None)[0] / unit
        fits.append([middle - mean @ slopes, *slopes])
    return np.array(fits)


@both
@shapes
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("cv", [4, "loo"])
def test_weighted_validation_equals_refitting_each_fold(model, shape, scale, cv):
    y, x, w = drawn(*shape)
    fit = model(y, x, ncomp=5, scale=scale, weights=w).fit(cv)
    assert_allclose(fit.path.loc[1:], textbook(model.partial, y, x, w, 5, scale), rtol=1e-7)
    total = 0
    for fold in fit.folds.unique():
        out = (fit.folds == fold).to_numpy()
        b = textbook(model.partial, y[~out], x[~out], w[~out], 5, scale)
        total += w[out] @ (y[out, None] - b[:, 0] - x[out] @ b[:, 1:].T) ** 2
    assert_allclose(fit.msep.CV.loc[1:], total / w.sum(), rtol=1e-8)
    assert_allclose(fit.cv["mean"], fit.msep.CV)


@pytest.mark.parametrize("method", [pcr, plsr])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("formula", ["Salary ~ .", "Salary ~ Hits * Years + offset(Runs) - 1"])
def test_all_the_components_give_least_squares(method, scale, formula, hitters):
    fit = method(formula, hitters, scale=scale, weights="AtBat", cv=None)
    fit, wanted = fit.at(len(fit.path) - 1), lm(formula, hitters, weights="AtBat")
    assert_allclose(fit.params, wanted.params, rtol=1e-8)
    assert_allclose(fit.predict(hitters), wanted.fittedvalues, rtol=1e-8)
    assert_allclose([fit.rsquared, fit.aic], [wanted.rsquared, wanted.aic], rtol=1e-9)


@both
@shapes
def test_a_weight_of_two_is_a_repeated_row_and_zero_a_missing_one(model, shape):
    y, x, _ = drawn(*shape)
    times = np.arange(len(y)) % 3
    repeated = model(y.repeat(times), x.repeat(times, axis=0), ncomp=4, scale=True).fit(None)
    weighted = model(y, x, weights=times, ncomp=4, scale=True).fit(None)
    assert_allclose(weighted.path, repeated.path, rtol=1e-8)


@both
@shapes
@pytest.mark.parametrize("change", [lambda v: v + 1e9, lambda v: v * 1e-12, lambda v: v * 1e15])
def test_scaled_fits_ignore_a_columns_origin_and_unit(model, shape, change):
    y, x, _ = drawn(*shape)
    x, wild = x.round(3), x.round(3)
    wild[:, 0] = change(x[:, 0])
    tame, other = (model(y, each, ncomp=4, scale=True).fit(5) for each in (x, wild))
    assert_allclose(other.rmsep, tame.rmsep, rtol=1e-5)
    assert_allclose(other.fittedvalues, tame.fittedvalues, atol=1e-5)


@both
@pytest.mark.parametrize("shape", [(60, 9), (20, 50)], ids=str)
@pytest.mark.parametrize("scale", [False, True])
def test_components_stop_at_the_rank(model, shape, scale):
    y, factors, _ = drawn(shape[0], 3)
    x = factors @ np.random.default_rng(1).normal(size=(3, shape[1]))
    with pytest.warns(PenregWarning, match="stop at 3, the rank"):
        fit = model(y, x, scale=scale).fit()
    wanted = PCR(y, factors).fit()
    assert_allclose(fit.at(3).fittedvalues, wanted.at(3).fittedvalues, atol=1e-9)
    assert_allclose(fit.rmsep.loc[3], wanted.rmsep.loc[3])
    with pytest.raises(PenregError, match="more than the rank of the columns, 3"):
        model(y, x, ncomp=4, scale=scale).fit()


@both
def test_a_column_constant_in_one_training_fold_drops_out_there(model):
    y, x, _ = drawn(30, 3)
    x[:, 2] = np.arange(30) == 0
    fit = model(y, x, scale=True).fit("loo")
    errors = []
    for row in range(30):
        b = np.linalg.pinv(np.delete(np.c_[np.ones(30), x], row, 0)) @ np.delete(y, row)
        errors.append(y[row] - b[0] - x[row] @ b[1:])
    assert_allclose(fit.msep.CV[3], np.mean(np.square(errors)))


@both
@shapes
def test_a_constant_column_gets_zero_and_a_warning(model, shape):
    y, x, w = drawn(*shape)
    with pytest.warns(PenregWarning, match="Constant, so with a coefficient of 0: flat"):
        fit = model(y, pd.DataFrame(x).assign(flat=0.1), ncomp=3, scale=True, weights=w).fit(None)
    assert_allclose(fit.params, [*textbook(model.partial, y, x, w, 3, True)[-1], 0], rtol=1e-8)


@both
def test_nearly_dependent_columns_keep_their_digits(model):
    _, x, _ = drawn(200, 5)
    x[:, 4] = x[:, 3] + 1e-7 * x[:, 4]
    fit = model(x @ np.arange(1.0, 6), x, ncomp=5).fit(None)
    assert_allclose(fit.params[1:], np.arange(1, 6), rtol=1e-6)


def test_pls_goes_on_past_the_component_that_fits_a_balanced_design():
    x = np.array([[a, b, c] for a in (-1, 1) for b in (-1, 1) for c in (-1, 1)] * 2, float)
    fit = PLSR(x @ [1, 2, 3] + x.prod(axis=1), x).fit(None)
    assert_allclose(fit.path.loc[1:], [[0, 1, 2, 3]] * 3, atol=1e-12)


@both
@shapes
def test_scores_are_uncorrelated_and_transform_gives_them_again(model, shape):
    y, x, _ = drawn(*shape)
    fit = model(y, x, scale=True).fit(None)
    count = fit.scores.shape[1]
    assert_allclose(fit.scores.corr(), np.eye(count), atol=1e-8)
    assert_allclose(fit.transform(x), fit.scores)
    assert_allclose(fit.scores @ fit.loadings.T, (x - x.mean(0)) / x.std(0, ddof=1), atol=1e-8)


@both
@pytest.mark.parametrize("shape", [(3000, 90), (60, 5000)], ids=str)
def test_threads_change_no_digit(model, shape):
    y, x, _ = drawn(*shape)
    one, two = (model(y, x, ncomp=20, scale=True).fit(4, n_jobs=jobs) for jobs in (1, 2))
    assert_frame_equal(one.path, two.path, check_exact=True)
    assert_frame_equal(one.msep, two.msep, check_exact=True)


def test_the_layout_of_x_in_memory_does_not_matter():
    y, x, w = drawn(2000, 80)
    rows, columns = (PLSR(y, each, weights=w, ncomp=9).fit() for each in (x, np.asfortranarray(x)))
    assert_allclose(columns.msep, rows.msep, rtol=1e-10)
