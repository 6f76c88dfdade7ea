from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import penreg
from penreg.core import work


def frame(n, p):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(n, p))
    y = x[:, :3].sum(axis=1) + rng.normal(size=n)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


TALL, WIDE = frame(200, 12), frame(30, 60)
FITS = {
    "tall lasso": partial(penreg.lasso, "y ~ .", TALL),
    "wide lasso": partial(penreg.lasso, "y ~ .", WIDE),
    "relaxed": partial(penreg.lasso, "y ~ .", TALL, relax=True),
    "ridge": partial(penreg.ridge, "y ~ .", WIDE),
    "logistic": partial(penreg.lasso, "I(y > 0) ~ .", TALL, family="binomial"),
    "best subset": partial(penreg.best_subset, "y ~ .", TALL, cv=5),
    "pcr": partial(penreg.pcr, "y ~ .", WIDE),
    "plsr": partial(penreg.plsr, "y ~ .", TALL),
}


@pytest.fixture(autouse=True)
def _threads_even_for_small_work(monkeypatch):
    monkeypatch.setattr(work, "WORTH_THREADS", 0)


def numbers(fit):
    return [*fit.params, *fit.validation.mean]


@pytest.mark.parametrize("name", FITS)
def test_every_digit_is_the_same_on_any_number_of_threads(name):
    assert numbers(FITS[name](n_jobs=1)) == numbers(FITS[name](n_jobs=3))


def test_fits_from_several_threads_at_once_equal_those_made_in_turn():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda fit: numbers(fit()), FITS.values()))
    assert together == [numbers(fit()) for fit in FITS.values()]


def test_blas_is_held_and_given_back_whichever_thread_starts_or_ends_the_fits():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before, theirs = blas_threads(), work.working()
    with ThreadPoolExecutor(1) as other:
        with work.working():
            other.submit(theirs.__enter__).result()
        assert other.submit(blas_threads).result() <= {1}
        other.submit(theirs.__exit__, None, None, None).result()
        assert blas_threads() == before
