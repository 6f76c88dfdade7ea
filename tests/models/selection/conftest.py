import numpy as np
import pandas as pd
import pytest

from penreg import datasets


@pytest.fixture
def sat():
    return datasets.load("SAT")


@pytest.fixture
def wages():
    return datasets.load("CPS85")


@pytest.fixture
def players():
    return datasets.load("Hitters").dropna()


@pytest.fixture
def simulate():
    """Correlated columns x0, x1, ... and a response y that depends on the first three."""

    def frame(n, p, seed=0):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
        y = x[:, :3] @ [2, -1.5, 1] + rng.normal(size=n)
        return pd.DataFrame(x).add_prefix("x").assign(y=y)

    return frame
