import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from penreg import datasets
from penreg.core.random import RandomStream


@pytest.fixture(scope="session")
def glmnet():
    return json.loads((Path(__file__).parent / "reference" / "glmnet.json").read_text())


@pytest.fixture
def cps():
    return datasets.load("CPS85")


@pytest.fixture
def hitters():
    return datasets.load("Hitters").dropna()


@pytest.fixture
def wide():
    """The 40 x 250 problem of the reference script, from the same random stream."""
    stream = RandomStream(7)
    x = stream.rnorm(40 * 250).reshape(250, 40).T + stream.rnorm(40)[:, None]
    y = x[:, :5] @ [3, -2, 2, 1, -1] + stream.rnorm(40)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


@pytest.fixture
def xy():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(90, 6)) + rng.normal(size=(90, 1))
    return x, x[:, :3] @ [2, -1, 0.5] + rng.normal(size=90)


@pytest.fixture
def problem(cps, hitters, wide):
    """The formula and data of a reference case, by the first word of its name."""
    credit = "Balance ~ Income + Limit + Rating + Cards + Age + Student"
    known = {
        "wages": ("wage ~ age*educ*sex", cps),
        "union": ("union ~ wage + educ + age + sex + south", cps),
        "hitters": ("Salary ~ .", hitters),
        "credit": (credit, datasets.load("Credit")),
        "wide": ("y ~ .", wide),
    }
    return lambda name: known[name.partition("_")[0]]
