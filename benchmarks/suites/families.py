"""The lasso for classes, counts and sparse columns."""

from functools import partial

from benchmarks import data
from benchmarks.harness import workload
from benchmarks.penalized import cv_cases, path_cases
from benchmarks.problem import Problem


def dense(family, n, p, path_ratio, cv_ratio):
    problem = Problem(*data.regression(n, p, family=family), family)
    yield from path_cases(problem, path_ratio)
    yield from cv_cases(problem, cv_ratio)


for name, family, n, p, *ratios in (
    ("logistic", "binomial", 20_000, 200, 3, 4),
    ("logistic", "binomial", 200, 10_000, 2, 3),
    ("poisson", "poisson", 10_000, 100, 2, 3),
    ("multinomial, 4 classes,", "multinomial", 3_000, 50, 2, 3),
):
    workload(f"{name} {n:,} x {p:,}")(partial(dense, family, n, p, *ratios))


@workload("logistic ridge 200 x 10,000")
def wide_ridge():
    yield from path_cases(Problem(*data.regression(200, 10_000, family="binomial"), "binomial", 0))


@workload("sparse lasso 20,000 x 20,000 at 0.2%")
def sparse():
    x = data.sparse_predictors(20_000, 20_000, 0.002)
    problem = Problem(x, data.response(x))
    yield from path_cases(problem, 2)
    yield from cv_cases(problem, 3)
