"""A new process that imports, fits the README's lasso and prints it."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.harness import Case, Row, workload
from benchmarks.peers import ROOT, RSCRIPT, Peer
from benchmarks.timing import once

PYTHON = """from penreg import datasets, lasso
print(lasso("wage ~ age*educ*sex", datasets.load("CPS85")).summary())"""
R = """library(glmnet); data <- mosaicData::CPS85; set.seed(1)
fit <- cv.glmnet(model.matrix(wage ~ age*educ*sex, data)[, -1], data$wage); fit; coef(fit)"""
FIRST_CALL_SECONDS = 10


def run(*command, **variables):
    env = os.environ | variables
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT, env=env)


def check(process, answers):
    for output in (process.stdout, *(answer.stdout for answer in answers.values())):
        assert "age:educ" in output, "the coefficients were not printed"
    return "printed"


@workload("a new process prints the README's lasso")
def new_process():
    ours, theirs = partial(run, sys.executable, "-c", PYTHON), partial(run, RSCRIPT, "-e", R)
    # Each side gets a run beforehand, for bytecode, compiled kernels and the file cache.
    ours()
    peer = Peer("R", bool(RSCRIPT), lambda cap: theirs() and once(theirs))
    yield Case(ours, check, [peer], {"R": 1 / 1.25})


@workload("the first call ever, which compiles")
def first_call():
    with tempfile.TemporaryDirectory() as empty:
        timing = once(partial(run, sys.executable, "-c", PYTHON, NUMBA_CACHE_DIR=empty))
    goals = [
        (f"under {FIRST_CALL_SECONDS} s", timing.seconds < FIRST_CALL_SECONDS),
        ("one line says why it waits", len(timing.answer.stderr.splitlines()) == 1),
    ]
    yield Row(seconds=timing.seconds, goals=goals, answer=check(timing.answer, {}))
