"""What glmnet and cv_glmnet promise without R at hand, and the faults of R's that they avoid."""

import _thread
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import penreg
from penreg import PenregError, PenregWarning
from penreg.r import coef, cv_glmnet, glmnet, predict, runif, set_seed, summary
from penreg.solvers.descent import kernels

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(90, 5)) * (rng.random((90, 5)) < 0.6), columns=list("abcde"))
SIGNAL = (X.a - X.b).to_numpy()
RESPONSES = {
    "gaussian": SIGNAL + rng.normal(size=90),
    "binomial": np.where(SIGNAL + rng.logistic(size=90) > 0, "Yes", "No"),
    "poisson": rng.poisson(np.exp(SIGNAL / 2)),
    "multinomial": np.digitize(SIGNAL + rng.logistic(size=90), [-0.7, 0.7]),
}
Y, FOLDS = RESPONSES["gaussian"], np.arange(90) % 3
each_family = pytest.mark.parametrize("family", RESPONSES)


def table(fit, **at):
    found = coef(fit, **at)
    return np.array(list(found.values()) if isinstance(found, dict) else found)


@each_family
def test_a_sparse_matrix_gives_the_dense_fit(family):
    y = RESPONSES[family]
    dense, compressed = (glmnet(x, y, family) for x in (X, sparse.csr_array(X.to_numpy())))
    np.testing.assert_allclose(table(compressed), table(dense), atol=1e-9)
    new = sparse.coo_matrix(X.to_numpy()[:4])
    np.testing.assert_allclose(predict(compressed, new), predict(dense, X[:4]), atol=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_very_sparse_matrix_gives_the_dense_fit(intercept):
    x = sparse.random(400, 150, 0.003, "csc", random_state=1)
    y = 2 + x @ np.sin(np.arange(150)) + np.cos(np.arange(400))
    options = {"intercept": intercept, "penalty_factor": np.arange(150) % 9, "alpha": 0.5}
    compressed, dense = glmnet(x, y, **options), glmnet(x.toarray(), y, **options)
    assert compressed.npasses == dense.npasses
    np.testing.assert_allclose(table(compressed), table(dense), atol=1e-9)


@each_family
def test_a_weight_of_two_is_a_repeated_row(family):
    y, times = RESPONSES[family], 1 + FOLDS % 2
    rows = np.repeat(np.arange(90), times)
    repeated = glmnet(X.iloc[rows], y[rows], family)
    np.testing.assert_allclose(table(glmnet(X, y, family, times)), table(repeated), atol=1e-9)


@each_family
def test_a_tight_threshold_reaches_what_exact_gives(family):
    fit = glmnet(X, RESPONSES[family], family, alpha=0.5, nlambda=10, thresh=1e-20)
    exact, lam = fit.exact(), fit.lambda_[3]
    np.testing.assert_array_equal(exact.path.index, fit.lambda_)
    np.testing.assert_allclose(exact.at(lam).params.T, table(fit, s=lam), atol=1e-5)


@pytest.mark.parametrize("relax", [False, True])
def test_exact_validates_on_the_same_grid_and_folds(relax):
    set_seed(4)
    cv = cv_glmnet(X, Y, type_measure="mae", keep=True, relax=relax)
    options = {"lam": cv.lambda_.to_numpy(), "measure": "mae", "relax": relax}
    direct = penreg.Lasso(Y, X, **options).fit(cv=cv.foldid)
    pd.testing.assert_frame_equal(cv.exact().cv, direct.cv)


def test_given_folds_draw_nothing_and_their_labels_do_not_matter():
    set_seed(1)
    numbered = cv_glmnet(X, Y, foldid=FOLDS)
    assert runif(1)[0] == pytest.approx(0.2655086631)
    lettered = cv_glmnet(X, Y, foldid=np.array(list("zyx"))[FOLDS])
    np.testing.assert_allclose(lettered.cvm, numbered.cvm)


def test_columns_are_excluded_by_name_or_by_position():
    named, numbered = glmnet(X, Y, exclude=["a"]), glmnet(X, Y, exclude=[0])
    assert not named.beta.loc["a"].any()
    pd.testing.assert_frame_equal(named.beta, numbered.beta)


def test_new_columns_are_matched_by_name():
    fit = glmnet(X, Y)
    pd.testing.assert_frame_equal(predict(fit, X.iloc[:, ::-1].assign(f=1)), predict(fit, X))
    with pytest.raises(PenregError, match=r"\be\b"):
        predict(fit, X.drop(columns="e"))


def test_a_missing_value_spoils_only_its_own_prediction():
    fit, new = glmnet(X, RESPONSES["binomial"], "binomial"), X[:3].assign(a=[9, np.nan, -9])
    assert predict(fit, new, s=0.01).isna().tolist() == [False, True, False]
    assert predict(fit, new, s=0.01, type="class").dropna().tolist() == ["Yes", "No"]


def test_an_incomplete_row_is_dropped_from_the_folds_too():
    with pytest.warns(PenregWarning, match="missing"):
        cv = cv_glmnet(X, np.r_[np.nan, Y[1:]], foldid=FOLDS)
    np.testing.assert_allclose(cv.cvm, cv_glmnet(X[1:], Y[1:], foldid=FOLDS[1:]).cvm)


def test_a_lambda_below_the_grid_is_solved_for():
    fit = glmnet(X, Y, alpha=0, thresh=1e-20)
    with pytest.warns(PenregWarning, match=f"R would have used lambda={fit.lambda_.min():.7g}"):
        both = coef(fit, s=[fit.lambda_[50], 0])
    least_squares = np.linalg.lstsq(np.c_[np.ones(90), X], Y, rcond=None)[0]
    np.testing.assert_allclose(both.iloc[:, 1], least_squares, atol=1e-8)
    np.testing.assert_allclose(both.iloc[:, 0], coef(fit).iloc[:, 50])


def test_a_lambda_above_a_given_grid_is_solved_for():
    with pytest.warns(PenregWarning, match="above the fitted lambdas"):
        assert not coef(glmnet(X, Y, lambda_=[0.1, 0.01]), s=50).iloc[1:].any()


@each_family
def test_a_large_mean_costs_no_digits(family):
    x = (X * 64).round()
    tame, shifted = (glmnet(v, RESPONSES[family], family) for v in (x, x.assign(a=x.a + 1e9)))
    np.testing.assert_allclose(table(shifted)[..., 1:, :], table(tame)[..., 1:, :], atol=1e-8)


def test_separation_at_lambda_zero_is_pointed_out():
    with pytest.warns(PenregWarning, match="no finite estimate"):
        glmnet(X, SIGNAL > 0, "binomial", lambda_=[0.1, 0])
    assert glmnet(X, RESPONSES["binomial"], "binomial", lambda_=0).df[0] == 5


@each_family
def test_a_result_can_be_pickled(family):
    cv = cv_glmnet(X, RESPONSES[family], family=family, foldid=FOLDS, nlambda=5)
    again = pickle.loads(pickle.dumps(cv))
    assert str(again) == str(cv)
    np.testing.assert_array_equal(table(again), table(cv))


def test_summary_says_what_to_use_instead():
    with pytest.raises(PenregError, match=r"exact\(\).summary"):
        summary(glmnet(X, Y))


def test_a_refit_that_does_not_converge_is_not_taken_for_an_empty_model():
    x = np.c_[X.a, X.a + 0.02 * X.b, X.c]
    with pytest.warns(PenregWarning, match="Some refits ran into maxit"):
        fit = glmnet(x, Y, alpha=0.1, lambda_=[1, 0.9], maxit=60, relax=True)
    assert coef(fit, s=0.9, gamma=0).iloc[1:].any()


def test_one_column_is_enough():
    fit = glmnet(X[["a"]], Y, lambda_=0)
    np.testing.assert_allclose(coef(fit), np.polyfit(X.a, Y, 1)[::-1])


@each_family
def test_rounding_error_does_not_end_a_path_that_a_limit_holds_still(family):
    x = np.c_[-SIGNAL, X.c]
    fit = glmnet(x, RESPONSES[family], family, lower_limits=0, upper_limits=[0, np.inf])
    assert len(fit.lambda_) == 100


def test_a_refit_is_refused_once_the_array_has_been_edited():
    x = X.to_numpy(copy=True)
    fit = glmnet(x, Y)
    x[0] += 1
    with pytest.raises(PenregError, match="edited since the fit"):
        coef(fit, s=0.123, exact=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"family": "cox"}, "does not support family='cox'"),
        ({"family": "binomal"}, "binomial"),
        ({"type_multinomial": "grouped"}, "does not support type_multinomial"),
        ({"type_logistic": "modified.Newton"}, "does not support type_logistic"),
        ({"lamda": 1}, "does not support the argument 'lamda'.*lambda_"),
        ({"control": {"devmax": 0.9}}, "does not support 'devmax'"),
        ({"exclude": len}, "does not support a function"),
        ({"exclude": [5]}, "positions from 0 to 4"),
        ({"exclude": list("abcde")}, "every column"),
        ({"alpha": 2}, "alpha must be a number from 0 to 1"),
        ({"lambda_": [1, -1]}, "lambda_"),
        ({"lower_limits": 1}, "lower_limits"),
        ({"weights": -np.ones(90)}, "negative"),
        ({"x": X.assign(c=np.r_[np.inf, X.c[1:]])}, "infinit"),
        ({"y": np.ones(90)}, "nothing to explain"),
        ({"alpha": 0, "pmax": 2}, "No model was fitted"),
    ],
)
@pytest.mark.parametrize("function", [glmnet, cv_glmnet])
def test_a_bad_or_unsupported_argument_is_named(function, arguments, message):
    with pytest.raises(PenregError, match=message):
        function(**{"x": X, "y": Y} | arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nfolds": 2}, "nfolds must be a whole number of at least 3"),
        ({"foldid": FOLDS % 2}, "at least 3 folds"),
        ({"lambda_": 1}, "more than one value"),
        ({"type_measure": "auc"}, "gaussian family"),
        ({"gamma": [0, 1]}, "only for a fit with relax=True"),
        ({"y": FOLDS == 0, "family": "binomial", "foldid": FOLDS}, "Fold 0 leaves no row of class"),
    ],
)
def test_validation_that_cannot_work_is_refused(arguments, message):
    with pytest.raises(PenregError, match=message):
        cv_glmnet(**{"x": X, "y": Y} | arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs newx"),
        ({"newdata": X}, "does not support the argument 'newdata'"),
        ({"newx": X, "s": "lambda.min"}, "needs the result of cv_glmnet"),
        ({"newx": X, "type": "class"}, "no classes"),
        ({"newx": X, "gamma": 0}, "relax=True"),
        ({"newx": X, "newoffset": Y}, "no offset"),
        ({"newx": X, "y": Y}, "exact=True"),
    ],
)
def test_a_prediction_that_cannot_work_is_refused(arguments, message):
    with pytest.raises(PenregError, match=message):
        predict(glmnet(X, Y), **arguments)


def test_small_folds_fall_back_as_in_r():
    with pytest.warns(PenregWarning, match="grouped=False is used"):
        cv_glmnet(X, Y, nfolds=45)
    with pytest.warns(PenregWarning, match="the deviance is used"):
        cv = cv_glmnet(X, RESPONSES["binomial"], family="binomial", type_measure="auc")
    assert cv.name == "Binomial Deviance"


@pytest.mark.parametrize("function", [glmnet, cv_glmnet])
def test_ctrl_c_stops_a_descent_that_would_never_end(function, monkeypatch):
    kernel, ended = kernels.least_squares, threading.Event()

    def interrupted(*arguments):
        assert threading.current_thread() is not threading.main_thread()
        _thread.interrupt_main()
        done = kernel(*arguments)
        ended.set()
        return done

    monkeypatch.setattr(kernels, "least_squares", interrupted)
    with pytest.raises(KeyboardInterrupt):
        function(X, Y, thresh=0, maxit=10**15)
    assert ended.wait(120)


def test_a_model_too_large_to_refit_prints_a_blank_as_in_r():
    wide = np.random.default_rng(1).normal(size=(8, 20))
    last = repr(glmnet(wide, Y[:8], relax=True, nlambda=6)).splitlines()[-1]
    assert "NA" not in last
    assert len(last.split()) == 4
