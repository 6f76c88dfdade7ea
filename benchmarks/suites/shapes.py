"""Inputs away from the main workloads, to show whether speed carries over to them."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks import data
from benchmarks.harness import workload
from benchmarks.penalized import cv_cases, formula_cases, path_cases
from benchmarks.problem import Problem


def shape(n, p, rho=0.5, *, chain=False, true=20, layout=np.asarray, cv=10, **options):
    x = layout(data.predictors(n, p, rho, chain=chain, seed=7))
    problem = Problem(x, data.response(x, true=true, seed=7), **options)
    if cv != "loo":
        yield from path_cases(problem)
    yield from cv_cases(problem, cv=cv)


def add(name, n, p, *args, **kwargs):
    workload(f"{name} {n:,} x {p:,}")(partial(shape, n, p, *args, **kwargs))


rng = np.random.default_rng(7)
add("lasso, uncorrelated, 200 true,", 400, 2_000, 0, true=200)
add("lasso, correlation 0.95,", 2_000, 150, 0.95)
add("lasso, neighbours correlated 0.9,", 300, 3_000, 0.9, chain=True)
add("lasso, n near p,", 320, 300)
add("elastic net (0.02)", 150, 2_000, mix=0.02)
add("lasso, weights,", 10_000, 120, weights=rng.exponential(size=10_000))
add("lasso, penalty factors,", 250, 2_500, penalty_factor=np.r_[0, 0, rng.uniform(0.5, 2, 2_498)])
add("lasso, row-major,", 30_000, 60, layout=np.ascontiguousarray)
add("lasso, row-major,", 150, 6_000, layout=np.ascontiguousarray)
add("lasso, float32,", 30_000, 60, layout=np.float32)
add("lasso, leave-one-out,", 250, 40, cv="loo")


@workload("lasso, a factor of 1,000 levels, 20,000 rows, from the formula")
def many_levels():
    x, y = data.regression(20_000, 5, seed=7)
    rng = np.random.default_rng(7)
    codes = rng.permutation(np.arange(20_000) % 1_000)
    y += rng.standard_normal(1_000)[codes]
    frame = data.frame(x, y).assign(g=pd.Categorical([f"g{code:03}" for code in codes]))
    dummies = sparse.identity(1_000, format="csr")[codes, 1:]
    yield from formula_cases(Problem(sparse.hstack([x, dummies], format="csc"), y), "y ~ .", frame)
