import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "y": rng.normal(size=30),
            "x": rng.integers(4, 400, size=30) / 4,
            "k": 20 + np.arange(30) * 7 % 22,
            "g": list("bac") * 10,
            "flag": np.arange(30) % 4 == 0,
        }
    )
