import numpy as np
import pytest

from penreg import datasets
from penreg.core.random import RandomStream


def simulated(n, p, smooth=False, unit=1.0):
    """The data that reference/pls.R draws."""
    stream = RandomStream(n + p)

    def normal(rows, columns):
        return stream.rnorm(rows * columns).reshape(columns, rows).T

    if smooth:
        gaps = np.arange(1, 13)[:, None] / 13 - np.arange(1, p + 1) / p
        x = normal(n, 12) @ np.exp(-30 * gaps**2) + 1e-5 * normal(n, p)
    else:
        x = normal(n, p) + normal(n, 1)
    return {"y": (x[:, 0] - 2 * x[:, -1] + 0.3 * stream.rnorm(n)) * unit, "x": x}


@pytest.fixture(scope="session")
def sets():
    return {
        "hitters": datasets.load("Hitters"),
        "wide": simulated(24, 60),
        "huge": simulated(24, 60, unit=1e12),
        "tiny": simulated(24, 60, unit=1e-9),
        "square": simulated(21, 19),
        "spectra": simulated(30, 80, smooth=True),
        "collinear": simulated(90, 16, smooth=True),
        "powers": datasets.load("CPS85"),
    }


@pytest.fixture
def hitters():
    return datasets.load("Hitters").dropna()
