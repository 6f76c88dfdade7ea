"""The chapter 6 lab of James, Witten, Hastie and Tibshirani (2021) gives R's numbers and text.

Each test is the port of a part of reference/lab.R.
"""

import numpy as np
import pytest

from penreg import datasets
from penreg.r import (
    coef,
    complement,
    cv_glmnet,
    glmnet,
    lm,
    model_matrix,
    pcr,
    plot,
    plsr,
    predict,
    regsubsets,
    rep,
    sample,
    seq,
    set_seed,
    summary,
    validationplot,
)

GRID = 10 ** seq(10, -2, length=100)


@pytest.fixture
def x(players):
    return model_matrix("Salary ~ .", players).iloc[:, 1:]


@pytest.fixture
def y(players):
    return players.Salary


@pytest.fixture
def halves(players):
    set_seed(1)
    train = sample(range(len(players)), len(players) / 2)
    return train, complement(train, len(players))


@pytest.fixture
def error(y, halves):
    return lambda predicted: np.mean((predicted - y.iloc[halves[1]]) ** 2)


def search(data, **options):
    return regsubsets("Salary ~ .", data, nvmax=19, **options)


def held_out_errors(players, train):
    fit, test = search(players[train]), players[~train]
    return [np.mean((test.Salary - predict(fit, test, id=size)) ** 2) for size in seq(1, 19)]


def test_the_data(expect, x):
    expect("missing salaries", datasets.load("Hitters").Salary.isna().sum())
    expect("shape of x", x.shape)


def test_best_subsets(expect, players):
    expect("subsets up to 8", summary(regsubsets("Salary ~ .", players)))
    best = search(players)
    table = summary(best)
    for field in ("rsq", "rss", "adjr2", "cp", "bic"):
        expect(field, table[field])
    expect("chosen sizes", [table.adjr2.idxmax(), table.cp.idxmin(), table.bic.idxmin()])
    for size in (6, 7, 10):
        expect(f"best {size}", coef(best, size))
    for scale in ("r2", "adjr2", "Cp", "bic"):
        assert len(plot(best, scale=scale).get_xticks()) == 20


@pytest.mark.parametrize("method", ["forward", "backward"])
def test_stepwise_searches(expect, players, method):
    fit = search(players, method=method)
    expect(method, summary(fit))
    expect(f"{method} 7", coef(fit, 7))


def test_the_validation_set(expect, players):
    set_seed(1)
    train = sample([True, False], len(players), replace=True)
    expect("validation errors", held_out_errors(players, train))
    expect("best 7 on the training rows", coef(search(players[train]), 7))


def test_the_validation_loop_can_also_multiply_by_named_coefficients(expect, players):
    set_seed(1)
    train = sample([True, False], len(players), replace=True)
    fit, matrix = search(players[train]), model_matrix("Salary ~ .", players[~train])
    predictions = (matrix[b.index] @ b for b in (coef(fit, id=size) for size in seq(1, 19)))
    expect("validation errors", [np.mean((players.Salary[~train] - p) ** 2) for p in predictions])


def test_the_ten_fold_loop(expect, players):
    set_seed(1)
    folds = sample(rep(seq(1, 10), length=len(players)))
    errors = [held_out_errors(players, folds != k) for k in seq(1, 10)]
    expect("ten-fold errors", np.mean(errors, axis=0))


def test_the_ridge_path(expect, x, y):
    ridge = glmnet(x, y, alpha=0, lambda_=GRID)
    expect("shape of the ridge path", coef(ridge).shape)
    for place in (50, 60):
        column = coef(ridge).iloc[:, place - 1]
        expect(f"ridge lambda {place}", ridge.lambda_[place - 1])
        expect(f"ridge coefficients {place}", column)
        expect(f"ridge norm {place}", np.sqrt(sum(column.iloc[1:] ** 2)))
    expect("ridge at 50", predict(ridge, s=50, type="coefficients"))


def test_ridge_between_the_mean_and_least_squares(expect, x, y, halves, error):
    train, test = halves
    expect("error of the mean", error(y.iloc[train].mean()))
    ridge = glmnet(x.iloc[train], y.iloc[train], alpha=0, lambda_=GRID, thresh=1e-12)
    expect("ridge error at 4", error(predict(ridge, s=4, newx=x.iloc[test])))
    expect("ridge error at 1e10", error(predict(ridge, s=1e10, newx=x.iloc[test])))
    at_zero = {"s": 0, "exact": True, "x": x.iloc[train], "y": y.iloc[train]}
    expect("ridge error at 0", error(predict(ridge, newx=x.iloc[test], **at_zero)))
    expect("ridge at 0", predict(ridge, type="coefficients", **at_zero))
    expect("least squares", lm("y ~ x", {"x": x, "y": y}, subset=train))


@pytest.mark.parametrize(
    ("name", "alpha", "thresh", "final_grid"), [("ridge", 0, 1e-12, None), ("lasso", 1, 1e-7, GRID)]
)
def test_choosing_lambda(expect, x, y, halves, error, name, alpha, thresh, final_grid):
    train, test = halves
    fit = glmnet(x.iloc[train], y.iloc[train], alpha=alpha, lambda_=GRID, thresh=thresh)
    set_seed(1)
    cv = cv_glmnet(x.iloc[train], y.iloc[train], alpha=alpha)
    expect(f"{name} curve", np.column_stack([cv.lambda_, cv.cvm, cv.cvsd]))
    expect(f"{name} choices", cv)
    expect(f"{name} error", error(predict(fit, s=cv.lambda_min, newx=x.iloc[test])))
    final = glmnet(x, y, alpha=alpha, lambda_=final_grid)
    expect(f"{name} final", predict(final, type="coefficients", s=cv.lambda_min))
    assert plot(fit).get_ylabel() == "Coefficients"
    assert plot(cv).get_ylabel() == "Mean-Squared Error"


def test_principal_components_on_all_rows(expect, players, x, y):
    set_seed(2)
    fit = pcr("Salary ~ .", data=players, scale=True, validation="CV")
    expect("pcr", summary(fit))
    assert validationplot(fit, val_type="MSEP").get_ylabel() == "MSEP"
    expect("pcr final", summary(pcr("y ~ x", data={"x": x, "y": y}, scale=True, ncomp=5)))


@pytest.mark.parametrize(("name", "method", "ncomp"), [("pcr", pcr, 5), ("plsr", plsr, 1)])
def test_components_on_the_training_rows(expect, players, x, halves, error, name, method, ncomp):
    train, test = halves
    set_seed(1)
    fit = method("Salary ~ .", data=players, subset=train, scale=True, validation="CV")
    expect(f"{name} on the training rows", summary(fit))
    expect(f"{name} error", error(predict(fit, x.iloc[test], ncomp=ncomp)))


def test_partial_least_squares_on_all_rows(expect, players):
    expect("plsr final", summary(plsr("Salary ~ .", data=players, scale=True, ncomp=1)))
