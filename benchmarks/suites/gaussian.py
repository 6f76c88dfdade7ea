"""The lasso, ridge and the elastic net: two course examples, four shapes and one hard case."""

from dataclasses import replace
from functools import partial

from benchmarks import data
from benchmarks.harness import workload
from benchmarks.penalized import cv_cases, draw_folds, formula_cases, glmnet_peer, path_cases
from benchmarks.problem import Problem
from penreg import datasets, model_matrix

#: Rows, columns, correlation, and the lasso's targets against glmnet and cv.glmnet.
SHAPES = (
    (100_000, 200, 0.5, (8, 50)),
    (5_000, 1_000, 0.5, (4, 10)),
    (200, 20_000, 0.5, (4, 5)),
    (1_000, 10_000, 0.2, (3, 4)),
)


def from_formula(name, formula, ratio):
    frame = datasets.load(name).dropna()
    x = model_matrix(formula, frame).drop(columns="(Intercept)", errors="ignore")
    problem = Problem(x.to_numpy(), frame[formula.split()[0]].to_numpy())
    yield from formula_cases(problem, formula, frame, ratio)


def synthetic(n, p, rho, mix, ratios):
    problem = Problem(*data.regression(n, p, rho), mix=mix)
    yield from path_cases(problem, ratios[0])
    yield from cv_cases(problem, ratios[1])


workload("lasso Hitters, from the formula")(partial(from_formula, "Hitters", "Salary ~ .", 5))
workload("lasso CPS85 five-way, from the formula")(
    partial(from_formula, "CPS85", "wage ~ age*educ*sex*union*married", 15)
)
for method, mix, ratios in (("lasso", 1, None), ("ridge", 0, (4, 5)), ("elastic net", 0.5, (2, 3))):
    for n, p, rho, own in SHAPES:
        workload(f"{method} {n:,} x {p:,}")(partial(synthetic, n, p, rho, mix, ratios or own))


@workload("elastic net (0.8) 900 x 800, five folds")
def hard():
    """With n near p, descent stops far from the optimum. So glmnet runs at both tolerances."""
    problem = Problem(*data.regression(900, 800), mix=0.8)
    exact, r_style = cv_cases(problem, cv=5)
    tight = glmnet_peer(problem, "cv.glmnet", foldid=draw_folds(900, 5), thresh=1e-20, maxit=1e9)
    tight = replace(tight, name="cv.glmnet at thresh 1e-20", cap=10)
    targets = {"cv.glmnet": 1 / 3, tight.name: 2}
    yield replace(exact, peers=[*exact.peers, tight], targets=targets)
    yield r_style
