"""penreg.sklearn against scikit-learn's own estimators, and the cost of saving and loading."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import penreg
from benchmarks import data
from benchmarks.harness import Case, workload
from benchmarks.peers import in_python
from penreg import datasets
from penreg.sklearn import ElasticNetClassifier, LassoRegressor, PLSRegressor

FOLDS = KFold(5)


def race(ours, theirs, tolerance, label=""):
    """Both calls return numbers, which must agree to `tolerance` times the largest."""

    def check(found, answers):
        for answer in answers.values():
            gap = np.abs(found - answer).max() / np.abs(answer).max()
            assert gap < tolerance, f"the answers differ by {gap:.1e}"

    ours()  # Loading the compiled solvers can take long enough to pass for the one timed run.
    return Case(ours, check, [in_python("scikit-learn", theirs, needs="sklearn")], label=label)


def tuned_lasso(n, p):
    x, y = data.regression(n, p)
    ours = LassoRegressor(choice="min", standardize=False, lambda_min_ratio=0.01, cv=FOLDS)
    theirs = LassoCV(eps=0.01, cv=FOLDS, n_jobs=-1)
    calls = (lambda model=model: model.fit(x, y).predict(x) for model in (ours, theirs))
    return race(*calls, 0.05, f"{n:,} x {p:,}")


@workload("LassoCV")
def lasso_cv():
    for shape in (300, 20), (50_000, 100), (200, 2_000):
        yield tuned_lasso(*shape)


def scored_lasso(n, p):
    x, y = data.regression(n, p)
    models = LassoRegressor(0.02, standardize=False), Lasso(0.02)
    calls = (lambda model=model: cross_val_score(model, x, y, cv=FOLDS) for model in models)
    return race(*calls, 1e-3, f"{n:,} x {p:,}")


@workload("cross_val_score of one lambda")
def one_lambda():
    for shape in (300, 20), (20_000, 100):
        yield scored_lasso(*shape)


@workload("L1 LogisticRegression 5,000 x 100")
def logistic():
    x, y = data.regression(5_000, 100, family="binomial")
    ours = ElasticNetClassifier(0.005, l1_ratio=1, standardize=False)
    theirs = LogisticRegression(C=1 / (0.005 * len(y)), l1_ratio=1, solver="saga")
    yield race(*(lambda m=m: m.fit(x, y).predict_proba(x) for m in (ours, theirs)), 0.01)


@workload("tuned PLSRegression 5,000 x 100")
def partial_least_squares():
    x, y = data.regression(5_000, 100)
    ours = PLSRegressor(ncomp=10, scale=True, cv=FOLDS)
    grid = {"n_components": range(1, 11)}
    theirs = GridSearchCV(PLSRegression(), grid, scoring="neg_mean_squared_error", cv=FOLDS)
    yield race(*(lambda m=m: m.fit(x, y).predict(x) for m in (ours, theirs)), 1e-6)


def round_trip(fit, path, label):
    def call():
        fit.save(path)
        return penreg.load(path)

    def check(loaded, _):
        assert loaded.params.equals(fit.params), "the coefficients differ"
        return f"right; {path.stat().st_size / 1e3:,.0f} kB"

    return Case(call, check, targets={}, label=label)


@workload("save and load")
def saving():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fit.penreg")
        fit = penreg.lasso("wage ~ age * educ * sex", datasets.load("CPS85"))
        yield round_trip(fit, path, "lasso, CPS85")
        wide, tall = (data.frame(*data.regression(*s)) for s in [(200, 5_000), (100_000, 100)])
        yield round_trip(penreg.lasso("y ~ .", wide), path, "lasso, 200 x 5,000")
        yield round_trip(penreg.elastic_net("y ~ .", tall), path, "elastic net, 100,000 x 100")
        yield round_trip(penreg.lm("y ~ .", tall), path, "lm, 100,000 x 100")
