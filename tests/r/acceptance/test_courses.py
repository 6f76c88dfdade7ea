"""Two sets of R course notes port line by line.

`expect` compares with today's R, through reference/courses.R. Literal numbers are those that the
notes themselves print. The first set predates R 3.6; its tests come first, in the notes' order.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from penreg import datasets
from penreg.r import (
    coef,
    complement,
    cv_glmnet,
    glmnet,
    lm,
    model_matrix,
    options,
    pcr,
    plot,
    predict,
    rankMatrix,
    rep,
    rnorm,
    rsquared,
    sample,
    seq,
    set_seed,
    summary,
    svd,
    validationplot,
)


def printed(number, digits=7):
    return float(f"{number:.{digits}g}")


def test_a_model_matrix_of_five_sampled_rows_has_every_column(expect):
    set_seed(3, sample_kind="Rounding")
    few = sample(datasets.load("KidsFeet"), size=5)
    matrix = model_matrix("width ~ length*domhand*sex + sex*biggerfoot", data=few)
    expect("columns of five rows", matrix.T)


def test_the_ridge_path_of_wages_keeps_a_row_of_zeros_for_the_constant_column(expect):
    wages = datasets.load("CPS85")
    x = model_matrix("wage ~ age + educ + sex + union + married", data=wages)
    path = predict(glmnet(x, wages.wage, alpha=0), s=None, exact=True, type="coefficients")
    expect("ridge path", path)
    assert printed(path.loc["age", "s0"]) == 7.833801e-38


def test_the_five_way_lasso(expect):
    wages = datasets.load("CPS85")
    set_seed(2)
    x = model_matrix("wage ~ age * educ * sex * union * married", data=wages)
    cv = cv_glmnet(x, wages.wage, alpha=1)
    chosen = predict(cv, s=cv.lambda_min, exact=True, type="coefficients")
    expect("five-way lasso", chosen)
    assert printed(cv.lambda_min) == 0.1263735
    assert_allclose(chosen.iloc[[0, 3]], [-1.9708098459, 0.5482123152], rtol=1e-9)


def test_an_exact_prediction_at_zero_needs_no_second_copy_of_the_data(expect, players):
    set_seed(1, sample_kind="Rounding")
    rows = sample(range(len(players)), size=len(players) / 2)
    train, test = players.iloc[rows], players.iloc[complement(rows, len(players))]
    x_all, x_train, x_test = (model_matrix("Salary ~ .", data) for data in (players, train, test))
    for alpha in (0, 1):
        cv = cv_glmnet(x_train, train.Salary, alpha=alpha)
        predicted = predict(cv, s=0, newx=x_test, exact=True)
        expect(f"unpenalised error {alpha}", np.mean((predicted - test.Salary) ** 2))
        final = glmnet(x_all, players.Salary, alpha=alpha)
        expect(f"refit {alpha}", predict(final, type="coefficients", s=cv.lambda_min))


def test_the_sat_tables(expect):
    sat = datasets.load("SAT")
    for formula in ("sat ~ expend", "sat ~ expend + ratio", "sat ~ expend + ratio + salary"):
        expect(formula, summary(lm(formula, data=sat)).coef)
    assert printed(rsquared(lm("expend ~ ratio + salary", data=sat))) == 0.893476


def test_the_rank_and_low_rank_approximations_of_a_picture():
    down, across = np.ogrid[-1:1:90j, -1:1:60j]
    picture = 1.0 * (down**2 + across**2 < 0.8)
    # Rows of a disc are nested runs of ones, so each distinct width adds one to the rank.
    rank = len(set(picture.sum(axis=1)) - {0})
    assert rankMatrix(picture) == rank
    columns = {"one": picture[:, 20], "rest": np.delete(picture, 20, axis=1)[:, 5:-5]}
    assert rsquared(lm("one ~ rest", columns)) == pytest.approx(1)
    parts = svd(picture)
    ten = sum(np.outer(parts.u[:, i], parts.v[:, i]) * parts.d[i] for i in range(10))
    assert np.sum((picture - ten) ** 2) == pytest.approx(np.sum(parts.d[10:] ** 2))


def test_the_factors_of_svd_carry_a_circle_to_the_same_ellipse():
    angle = seq(0, 2 * np.pi, length=30)
    circles = np.array([rep(np.cos(angle), 2), rep(np.sin(angle), 2)]) * rep([1, 2], each=30)
    matrix = np.array([[1, 2], [-3, -1]])
    parts = svd(matrix)
    assert_allclose(parts.u @ np.diag(parts.d) @ parts.v.T @ circles, matrix @ circles)


def test_one_random_stream_runs_through_lm_the_lasso_ridge_and_pcr(expect):
    set_seed(101, sample_kind="Rounding")
    one, two, _ = (np.outer(rnorm(100), rnorm(10)) for _ in range(3))
    y = rnorm(100) + 7 * one[:, 0] - 2 * two[:, 0]
    x = one + two
    expect("lm of rank two", lm("y ~ x", {"x": x, "y": y}))

    lasso = cv_glmnet(x, y, alpha=1)
    expect("lasso of rank two", predict(lasso, type="coefficients", s="lambda.min"))
    # The glmnet of the notes' day chose one lambda earlier.
    assert list(map(printed, lasso.lambda_[53:55])) == [0.02322399, 0.02116083]
    earlier = coef(lasso, s=lasso.lambda_[53])
    assert_allclose(earlier[earlier != 0], [-0.06467677, -3.00961477, -2.19570742], atol=5e-9)

    ridge = cv_glmnet(one, y, alpha=0)
    expect("ridge of rank one", predict(ridge, type="coefficients", s="lambda.min"))
    assert printed(ridge.lambda_min) == 2.046288

    options(width=75)
    fit = pcr("Salary ~ .", data=datasets.load("Hitters"), scale=True, validation="CV")
    expect("pcr", summary(fit))
    assert "CV             452    354.3    353.2    353.7    351.6" in str(summary(fit))
    assert validationplot(fit, val_type="MSEP").lines


def test_least_squares_and_both_choices_of_lambda_on_salaries(expect, players):
    x = model_matrix("Salary ~ .", players).iloc[:, 1:]
    expect("lm of salaries", coef(lm("Salary ~ .", players)))
    set_seed(7)
    # The notes set no seed here, so their choices are found by place on the grid.
    for alpha, places, intercepts in (
        (0, [51, 79], [185.946732481, 11.089425330]),
        (1, [11, 52], [193.74263886, 139.5005]),
    ):
        cv = cv_glmnet(x, players.Salary, alpha=alpha)
        expect(f"at 1se {alpha}", coef(cv))
        expect(f"at min {alpha}", coef(cv, cv.lambda_min))
        assert_allclose(coef(cv, cv.lambda_[places]).iloc[0], intercepts, rtol=4e-7)
        assert plot(cv).lines


def test_the_lasso_wins_among_four_mixes_on_shared_folds(players):
    x = model_matrix("Salary ~ .", players).iloc[:, 1:]
    set_seed(2020)
    folds = sample(rep(seq(1, 10), length_out=len(x)))
    lowest = [
        min(cv_glmnet(x, players.Salary, foldid=folds, alpha=a).cvm) for a in (0.25, 0.5, 0, 1)
    ]
    assert_allclose(lowest, [112058.6663, 112142.2457, 113193.9849, 111875.7461], atol=5e-5)
