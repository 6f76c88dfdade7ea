import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def _rows():
    rng, n = np.random.default_rng(8), 600
    data = pd.DataFrame(
        {
            "x": np.sort(rng.normal(size=n)),
            "z": rng.gamma(2.0, size=n),
            "k": rng.integers(1, 6, n),
            "g": rng.choice(["b", "C", "d"], n),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], n), ["S", "M", "L", "XL"], True),
            "flag": rng.random(n) < 0.4,
            "w": rng.uniform(0.5, 2, n),
            "fold": rng.integers(0, 5, n),
        },
        index=np.arange(n) * 2,
    )
    # The first level in order occurs only in the last partition.
    data.loc[data.index[-12:], "g"] = "a"
    data["y"] = 1 + data.x - 0.5 * data.z + (data.g == "d") + rng.normal(size=n)
    return data


@pytest.fixture
def data(_rows):
    return _rows.copy()


@pytest.fixture
def gappy(data):
    data.loc[data.index[5::41], "z"] = np.nan
    data.loc[data.index[7::97], "g"] = None
    data.loc[data.index[3::113], "y"] = np.nan
    data.loc[data.index[9::59], "w"] = 0
    return data


@pytest.fixture
def spread():
    """Cuts a frame into five partitions, which makes a tree of two levels."""
    return lambda frame, npartitions=5: dd.from_pandas(frame, npartitions=npartitions)


@pytest.fixture
def glued():
    """Makes a Dask frame of just these partitions, with the types of the first."""

    def glue(*parts):
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_map(parts.__getitem__, range(len(parts)), meta=parts[0].iloc[:0])

    return glue


@pytest.fixture
def counted(data):
    """The data in three partitions, and the list of those that have been read."""
    reads = []

    def read(number):
        reads.append(number)
        return data.iloc[200 * number : 200 * (number + 1)]

    return dd.from_map(read, range(3), meta=data.iloc[:0]), reads
